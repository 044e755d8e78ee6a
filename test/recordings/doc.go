// Package recordings plays traffic that was recorded from real providers to the
// adapters, the runtime and the command line. LEGION_TEST_RECORDINGS names the
// folder of recordings, which are go-vcr cassettes. Without it the tests skip.
package recordings
