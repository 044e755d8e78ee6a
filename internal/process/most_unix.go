//go:build unix

package process

import "syscall"

// MostAtOnce returns how many programs can run at once within half of this process's limit on open files.
func MostAtOnce() int {
	// A program and its watchdog take so many while they start: both ends of each pipe, and a handle for each.
	const filesEach = 14
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return usualAtOnce
	}
	return int(min(max(limit.Cur/2/filesEach, 1), usualAtOnce))
}
