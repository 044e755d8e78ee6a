// Package integration tests the built binary as real processes, on SQLite and
// PostgreSQL, through the real OpenAI adapter. Effects are recorded outside
// Legion, by the servers that its tools and webhooks call.
package integration
