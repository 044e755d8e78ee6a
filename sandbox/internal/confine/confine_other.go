//go:build !linux

package confine

// Self does nothing: workers are confined only on Linux.
func Self(...uintptr) error { return nil }
