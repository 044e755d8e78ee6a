//go:build unix

package process

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// largestPipe is the most that a pipe can hold, unless an administrator has raised the limit.
const largestPipe = 1 << 20

// output reads a program's pipe. Once its deadline has passed it stops waiting,
// but it still returns what the pipe holds: this process may have been paused.
type output struct {
	pipe *os.File
	// late counts the bytes read past the deadline, since a daemon could write for ever.
	late int
}

func (o *output) stopWaitingAt(deadline time.Time) { _ = o.pipe.SetReadDeadline(deadline) }

func (o *output) Read(p []byte) (int, error) {
	n, err := o.pipe.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	// A pipe that has deadlines does not block.
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) }); err != nil {
		return 0, err
	}
	if n <= 0 || o.late >= largestPipe {
		return 0, io.EOF
	}
	o.late += n
	return n, nil
}
