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
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("%w: no answer in %v", legion.ErrUnavailable, probeTimeout))
	defer cancel()
	err := withCause(ctx, panics.Try(func() error { return s.rt.Ready(ctx) }))
	if _, panicked := errors.AsType[*panics.Panic](err); panicked {
		return fmt.Errorf("%w: %w", legion.ErrUnavailable, err)
	}
	return err
}

// withCause adds to a context's bare error why it ended.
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

// watchRound lasts until an outage, or until its last request has left.
type watchRound struct {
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
	defer context.AfterFunc(round.ctx, func() { cancel(context.Cause(round.ctx)) })()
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
	if round.requests--; round.requests == 0 {
		round.end(nil)
	}
}

func (w *outageWatch) run(round *watchRound) {
	for failures := 0; pace.Sleep(round.ctx, probeInterval); {
		// A runtime that is closing answers its own requests, some of them with their replies.
		if err := w.probe(round.ctx); !errors.Is(err, legion.ErrUnavailable) {
			failures = 0
		} else if failures++; failures == outageProbes {
			round.end(err)
		}
	}
}
