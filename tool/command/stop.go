package command

import (
	"context"
	"time"

	"github.com/legion-go/legion/internal/process"
)

const (
	// longestGrace is the most that a program has between SIGTERM and SIGKILL.
	longestGrace = 5 * time.Second
	// longestWarning is the most by which SIGTERM precedes a deadline that the program must not outlive.
	longestWarning = time.Second
)

// runningTime returns a context that ends when the program is to be asked to stop.
func runningTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if process.MayLinger(ctx) {
		return context.WithCancel(ctx)
	}
	deadline, _ := ctx.Deadline()
	warning := min(longestWarning, time.Until(deadline)/10)
	return context.WithDeadline(ctx, deadline.Add(-warning))
}

// grace returns how long a program that is asked to stop now has to do so.
func grace(ctx context.Context) time.Duration {
	if process.MayLinger(ctx) {
		return longestGrace
	}
	// If Legion dies during the grace, the watchdog grants all of it again.
	deadline, _ := ctx.Deadline()
	return min(longestGrace, max(time.Until(deadline)/2, 0))
}
