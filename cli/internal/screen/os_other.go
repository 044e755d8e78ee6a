//go:build !windows

package screen

import (
	"errors"
	"os"
	"syscall"
)

func enableColour(*os.File) bool { return true }

// ReaderLeft reports that a write failed because the other end of its pipe is closed.
func ReaderLeft(err error) bool { return errors.Is(err, syscall.EPIPE) }
