package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/panics"
)

const (
	probeInterval = time.Second
	probeTimeout  = 3 * time.Second
	// outageProbes is how many probes in a row must fail before requests are told.
	outageProbes = 2
)

// probe returns nil if the runtime can take messages.
func (s *Server) probe(ctx context.Context) error {
	noAnswer := fmt.Errorf("%w: no answer in %v", legion.ErrUnavailable, probeTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, noAnswer)
	defer cancel()
	err := panics.Try(func() error { return s.rt.Ready(ctx) })
	err = withCause(ctx, err)
	if _, panicked := errors.AsType[*panics.Panic](err); panicked {
		return fmt.Errorf("%w: %w", legion.ErrUnavailable, err)
	}
	return err
}

// withCause adds the reason that ctx ended to err, if err is the bare error of ctx.
func withCause(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return errors.Join(context.Cause(ctx), err)
	}
	return err
}

// outageWatch ends the requests in progress when the store goes down. The runtime
// would wait an outage out, but a client is better off trying another process.
// One goroutine probes for all requests, and only while there are any.
type outageWatch struct {
	probe func(context.Context) error

	mu      sync.Mutex
	current *watchRound
}

// watchRound is one spell of probing, which the requests in progress share.
// It lasts until an outage, or until its last request has left.
type watchRound struct {
	// ctx ends with the round. After an outage, its cause is the probe's error.
	ctx      context.Context
	end      context.CancelCauseFunc
	requests int
}

// guard calls fn with a context that an outage ends.
func (w *outageWatch) guard(ctx context.Context, fn func(context.Context) error) error {
	round := w.enter()
	defer w.leave(round)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := context.AfterFunc(round.ctx, func() { cancel(context.Cause(round.ctx)) })
	defer stopWatching()
	return withCause(ctx, fn(ctx))
}

func (w *outageWatch) enter() *watchRound {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil || w.current.ctx.Err() != nil {
		w.current = &watchRound{}
		w.current.ctx, w.current.end = context.WithCancelCause(context.Background())
		go w.run(w.current)
	}
	w.current.requests++
	return w.current
}

func (w *outageWatch) leave(round *watchRound) {
	w.mu.Lock()
	defer w.mu.Unlock()
	round.requests--
	if round.requests == 0 {
		round.end(nil)
	}
}

// run probes the store until the round ends, and ends it if the store is down.
func (w *outageWatch) run(round *watchRound) {
	failures := 0
	for pace.Sleep(round.ctx, probeInterval) {
		err := w.probe(round.ctx)
		// Only an outage counts. A runtime that is closing answers its own requests,
		// some of them with their replies.
		if !errors.Is(err, legion.ErrUnavailable) {
			failures = 0
			continue
		}
		failures++
		if failures == outageProbes {
			round.end(err)
		}
	}
}
