// Package runtime tests the whole runtime through package legion, in one process,
// on the memory store and a fake clock. It is the quickest suite that crosses packages.
package runtime
