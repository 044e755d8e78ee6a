package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/legion-go/legion/internal/process"
)

// child is a process that runs a [worker], as the demo sees it. It ends with the demo, however that ends.
type child struct {
	ctx     context.Context
	process *process.Process
	reports *json.Decoder
	// pid is 0 until the worker has reported it.
	pid int
}

func startChild(ctx context.Context, args []string) (*child, error) {
	// A child inherits no key unless it is given one.
	keys := map[string]string{}
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} {
		if key := os.Getenv(name); key != "" {
			keys[name] = key
		}
	}
	p, err := process.Start(process.Spec{Args: args, Env: keys}, "LEGION_RECOVER_ON_START=1")
	if err != nil {
		return nil, fmt.Errorf("start a child process: %w", err)
	}
	return &child{ctx: ctx, process: p, reports: json.NewDecoder(p.Stdout)}, nil
}

// within calls wait. If the time runs out first, or the demo is interrupted,
// it kills the child, which makes wait return, and gives the reason.
func (c *child) within(timeout time.Duration, wait func()) error {
	silent := fmt.Errorf("the child process did nothing for %v", timeout)
	ctx, cancel := context.WithTimeoutCause(c.ctx, timeout, silent)
	defer cancel()
	preventKill := context.AfterFunc(ctx, c.process.Kill)
	wait()
	if inTime := preventKill(); inTime {
		return nil
	}
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	return context.Cause(ctx)
}

// next waits for the worker's next report.
func (c *child) next(timeout time.Duration) (report, error) {
	var r report
	var readErr error
	if err := c.within(timeout, func() { readErr = c.reports.Decode(&r) }); err != nil {
		return r, err
	}
	if readErr != nil {
		// The child gets a moment to exit by itself, since its last words on stderr give the cause.
		_ = c.within(time.Second, func() { <-c.process.Exited() })
		return r, fmt.Errorf("the child process ended unasked: %s", c.process.Close())
	}
	return r, nil
}

func (c *child) approve(requestID string) error {
	_, err := fmt.Fprintln(c.process.Stdin, requestID)
	return err
}

// kill ends the child at once, with its sandbox, and waits until it is gone. It may be called again.
func (c *child) kill() { c.process.Close() }

// killName returns this system's name for what [child.kill] does.
func killName() string {
	if runtime.GOOS == "windows" {
		return "terminate"
	}
	return "SIGKILL"
}

// awaitExit waits for a child whose turn has ended to shut down.
func (c *child) awaitExit() error {
	if err := c.within(time.Minute, func() { <-c.process.Exited() }); err != nil {
		return err
	}
	if exit := c.process.Close(); !exit.Success() {
		return fmt.Errorf("the child process did not shut down cleanly: %s", exit)
	}
	return nil
}
