package confine

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// Self confines every thread of this process for good, as far as the kernel allows.
// Of the descriptors that the process inherited, it keeps the standard streams and those in keep.
func Self(keep ...uintptr) error {
	if err := closeInherited(keep); err != nil {
		return fmt.Errorf("closing inherited files: %w", err)
	}
	if err := denyAccess(); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	if err := filterSystemCalls(); err != nil {
		return fmt.Errorf("applying seccomp: %w", err)
	}
	return nil
}

// denyAccess allows nothing that the kernel's version of Landlock can deny.
func denyAccess() error { return landlock.V11.BestEffort().Restrict() }

// closeInherited closes what the parent left open by accident, such as a file that its shell
// gave it. Go marks all that it opens itself as close-on-exec, so those stay.
func closeInherited(keep []uintptr) error {
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range open {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || fd <= unix.Stderr || slices.Contains(keep, uintptr(fd)) {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd) // Linux frees the descriptor even when this fails.
		}
	}
	return nil
}
