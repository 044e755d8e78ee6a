//go:build !linux

package sqlite

import "runtime"

// locksOutliveClose reports that the process may open and close the files of an open database.
// On Windows a lock belongs to a handle. Elsewhere, closing any descriptor of a file drops its locks.
const locksOutliveClose = runtime.GOOS == "windows"
