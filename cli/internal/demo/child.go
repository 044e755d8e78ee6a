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

// killName is what [worker.kill] does.
var killName = func() string {
	if runtime.GOOS == "windows" {
		return "terminate"
	}
	return "SIGKILL"
}()

// worker is a child process, as the demo sees it. It ends with the demo, however that ends.
type worker struct {
	ctx     context.Context
	process *process.Process
	signals *json.Decoder
}

func startWorker(ctx context.Context, args []string) (*worker, error) {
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
	return &worker{ctx, p, json.NewDecoder(p.Stdout)}, nil
}

// within kills the worker if the demo is interrupted, or patience runs out, before wait returns.
func (w *worker) within(patience time.Duration, wait func()) error {
	ctx, cancel := context.WithTimeoutCause(w.ctx, patience, fmt.Errorf("the child process did nothing for %v", patience))
	defer cancel()
	stop := context.AfterFunc(ctx, w.process.Kill)
	if wait(); stop() {
		return nil
	}
	if w.ctx.Err() != nil {
		return w.ctx.Err()
	}
	return context.Cause(ctx)
}

func (w *worker) next(patience time.Duration) (s signal, err error) {
	if cut := w.within(patience, func() { err = w.signals.Decode(&s) }); cut != nil {
		return s, cut
	}
	if err != nil {
		// What it says on the way out is the cause.
		_ = w.within(time.Second, func() { <-w.process.Exited() })
		return s, fmt.Errorf("the child process ended unasked: %s", w.process.Close())
	}
	return s, nil
}

func (w *worker) approve(request string) error {
	_, err := fmt.Fprintln(w.process.Stdin, request)
	return err
}

// kill ends the worker at once, with its sandbox, and waits until it is gone. It may be called again.
func (w *worker) kill() { w.process.Close() }

// finish waits for a worker whose turn has ended to shut down.
func (w *worker) finish() error {
	if err := w.within(time.Minute, func() { <-w.process.Exited() }); err != nil {
		return err
	}
	if exit := w.process.Close(); !exit.Success() {
		return fmt.Errorf("the child process did not shut down cleanly: %s", exit)
	}
	return nil
}
