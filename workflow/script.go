package workflow

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/internal/program"
)

// computeLimit is how long a workflow's own code may run without making a call.
const computeLimit = 10 * time.Second

// script runs a workflow's function on a goroutine of its own. That goroutine and the caller of Advance take turns:
// the function runs only while Advance waits for it. Its fields are all that the two share.
type script struct {
	start    program.Start
	fn       function
	overruns *overruns

	hasBegun bool
	// results wakes the function. paused has what it did until it had to wait again, or ended.
	results chan []program.Result
	paused  chan program.Progress
	// closed is closed by Close, and ended when the function's goroutine has ended.
	closed    chan struct{}
	closeOnce sync.Once
	ended     chan struct{}

	// calls counts those that the function has made.
	calls atomic.Int64
	// hold is set once the code has been found unable to go on.
	hold atomic.Pointer[program.Hold]
}

func newScript(start program.Start, fn function, overruns *overruns) *script {
	return &script{
		start:    start,
		fn:       fn,
		overruns: overruns,
		results:  make(chan []program.Result, 1),
		paused:   make(chan program.Progress, 1),
		closed:   make(chan struct{}),
		ended:    make(chan struct{}),
	}
}

func (s *script) Advance(ctx context.Context, results []program.Result) (program.Progress, error) {
	if s.hasBegun {
		s.results <- results
		return s.awaitPause(ctx)
	}
	if hold := s.overruns.holdFor(s.start.AgentID); hold != nil {
		return program.Progress{Hold: hold}, nil
	}
	s.hasBegun = true
	go runWorkflow(&Context{script: s, start: s.start, now: s.start.Now, results: results, changes: map[string]bool{}})
	return s.awaitPause(ctx)
}

func (s *script) awaitPause(ctx context.Context) (program.Progress, error) {
	limit := time.NewTimer(computeLimit)
	defer limit.Stop()
	for {
		callsBefore := s.calls.Load()
		select {
		case progress := <-s.paused:
			if hold := s.hold.Load(); hold != nil {
				return program.Progress{Hold: hold}, nil
			}
			return progress, nil
		case <-ctx.Done():
			return program.Progress{}, ctx.Err()
		case <-limit.C:
		}
		if s.calls.Load() == callsBefore {
			const format = "the code ran for over %v after %d call(s) without making another: put slow work in a step"
			hold := &program.Hold{Reason: fmt.Sprintf(format, computeLimit, callsBefore)}
			s.overruns.add(s, hold)
			return program.Progress{Hold: hold}, nil
		}
		limit.Reset(computeLimit)
	}
}

func (s *script) Close() { s.closeOnce.Do(func() { close(s.closed) }) }

// isOver reports that the function must not go on.
func (s *script) isOver() bool { return isClosed(s.closed) || s.hold.Load() != nil }

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// pause has Advance return, and waits for the next. If the script is closed first, the goroutine ends here.
func (s *script) pause(progress program.Progress) []program.Result {
	s.paused <- progress
	select {
	case results := <-s.results:
		return results
	case <-s.closed:
		runtime.Goexit()
		return nil
	}
}

// runWorkflow is the workflow's goroutine. It is at the bottom of that stack, which is how [whereAmI] knows it.
func runWorkflow(w *Context) {
	s := w.script
	defer close(s.ended)
	var last program.Progress
	defer func() {
		if recovered := recover(); recovered != nil {
			s.holdFor(fmt.Sprintf("the code panicked %s, at %s", w.position(), placeOfPanic()), fmt.Sprint(recovered))
		} else if last.End == nil {
			s.holdFor("the code ended its goroutine "+w.position(), "")
		}
		select {
		case s.paused <- last:
		default:
			// The script was closed before Advance had taken its last pause.
		}
	}()
	end := w.runToEnd(s.fn)
	last = w.takeProgress()
	last.End = &end
}

// holdFor has the script's current or next Advance report a hold. The first reason counts.
func (s *script) holdFor(reason, detail string) {
	s.hold.CompareAndSwap(nil, &program.Hold{Reason: reason, Detail: detail})
}

// hold stops the function where it is, and holds the run. It does not return.
func (w *Context) hold(reason, detail string) {
	if whereAmI().isWorkflow {
		w.script.holdFor(reason, detail)
		runtime.Goexit()
	}
	panic(reason)
}

// position says how far the function has come.
func (w *Context) position() string {
	if len(w.calls) == 0 {
		return "before its first call"
	}
	last := w.calls[len(w.calls)-1]
	return fmt.Sprintf("after call %d, %s", last.index+1, program.Describe(last.made))
}

// mayCall reports whether the code that is running may use w. If the script is over,
// it ends the goroutine instead, so that a deferred function can start nothing.
func (w *Context) mayCall() bool {
	switch place := whereAmI(); {
	case place.isStep:
		panic("a step's function used the workflow's Context: make that call in the workflow's own function")
	case !place.isWorkflow:
		// A panic would end the process, since nothing guards this goroutine.
		w.script.holdFor("the code used its Context on another goroutine: use futures, such as StartStep's", "")
		return false
	case w.script.isOver():
		runtime.Goexit()
	case place.isPanicking:
		// The panic goes on, so that the hold can name it.
		w.isPanicking = true
	}
	return !w.isPanicking
}
