package scheduler

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

const (
	// mostHeld bounds the schedules that one process works on at once.
	mostHeld = 16
	// closeWait is how long a shutdown waits for them.
	closeWait = 3 * time.Second
)

// holders runs the goroutines that hold the roots of schedules, at most one for each
// name. The store cannot keep those apart, since a claim by the present owner succeeds.
type holders struct {
	trouble *trouble.Reporter
	// alive ends when the holders have had their time to finish.
	alive    context.Context
	endAlive context.CancelFunc
	// places has an item for each holder.
	places  chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	names    map[string]bool
	isClosed bool
}

func newHolders(reporter *trouble.Reporter) *holders {
	h := &holders{trouble: reporter, places: make(chan struct{}, mostHeld), names: map[string]bool{}}
	h.alive, h.endAlive = context.WithCancel(context.Background())
	return h
}

// errPanicked is the result of work that panicked. The fault has the details.
var errPanicked = errors.New("the work on a schedule panicked")

// start waits for a place, and then runs work on a goroutine. ctx bounds only the wait: work that has claimed a root
// must go on until it has let that go. If the name has a holder already, start returns [store.ErrOwned].
func (h *holders) start(ctx context.Context, name string, work func(context.Context) error) (<-chan error, error) {
	select {
	case h.places <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := h.enter(name); err != nil {
		<-h.places
		return nil, err
	}
	result := make(chan error, 1)
	go func() {
		defer h.running.Done()
		err := errPanicked
		if p := panics.Catch(func() { err = work(h.alive) }); p != nil {
			h.trouble.Report(trouble.Fault{Kind: trouble.Panicked, Subject: "scheduler", Cause: p, Stack: p.Stack})
		}
		if err != nil && h.alive.Err() != nil {
			err = actors.ErrClosed
		}
		h.leave(name)
		<-h.places
		result <- err
	}()
	return result, nil
}

func (h *holders) enter(name string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.isClosed:
		return actors.ErrClosed
	case h.names[name]:
		return store.ErrOwned
	}
	h.names[name] = true
	h.running.Add(1)
	return nil
}

func (h *holders) leave(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.names, name)
}

// close returns once every holder has. A root that one still owns then goes to a peer, as after a crash.
func (h *holders) close() {
	h.mu.Lock()
	h.isClosed = true
	h.mu.Unlock()
	timeUp := time.AfterFunc(closeWait, h.endAlive)
	h.running.Wait()
	timeUp.Stop()
	h.endAlive()
}
