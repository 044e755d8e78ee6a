package recovery

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/store"
)

// Source is a store to sweep.
type Source struct {
	Name string
	// Host opens and joins the store, if that has not been done.
	Host func(context.Context) (*actors.Host, error)
}

// SweeperConfig is what sweeps run with.
type SweeperConfig struct {
	// Config has its defaults filled in.
	Config
	Sources   []Source
	Log       *slog.Logger
	Telemetry *telemetry.Telemetry
	// OnOutcome, if set, is told of each run that a sweep took up or had to leave.
	OnOutcome func(store.Head, actors.Outcome)
}

// Sweeper starts sweeps, and remembers the last ones.
type Sweeper struct {
	config  SweeperConfig
	address *actors.Child
	// ctx ends at Close.
	ctx     context.Context
	cancel  context.CancelFunc
	history history
	// isRecovering shows other goroutines that there is a Recovery actor.
	isRecovering atomic.Bool

	// Only the sweeper's actor uses these.

	// recovery is the Recovery actor, or nil.
	recovery *recoveryChild
	// waiters get the errors of the stores, once the Recovery actor is done.
	waiters []chan error

	// reportedUndefined holds, for each source, the runs that were logged as not defined here, so that
	// each is logged once. It passes from one Recovery actor to the next, and only they use it.
	reportedUndefined []map[uuid.UUID]bool
}

// recoveryChild is what the sweeper knows of its Recovery actor.
type recoveryChild struct {
	pid *actor.PID
	// sweepsAsked counts the sweeps that it was asked for.
	sweepsAsked int
}

// The sweeper's messages.
type (
	// sweep asks for a sweep. Done, if set, becomes one of the waiters.
	sweep struct{ done chan error }
	// finished is a Recovery actor's word that it has done so many sweeps, and has no run left.
	finished struct {
		sweeps int
		err    error
	}
)

// NewSweeper returns a sweeper that sweeps only when asked.
func NewSweeper(tree *actors.Tree, config SweeperConfig) *Sweeper {
	s := &Sweeper{config: config, reportedUndefined: make([]map[uuid.UUID]bool, len(config.Sources))}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.address = tree.Spawn("sweeper", s.receive, s.describe)
	return s
}

func (s *Sweeper) describe() (below actors.Branches) {
	if s.isRecovering.Load() {
		below.Children = []actors.Node{{Name: "recovery"}}
	}
	return below
}

// Sweep asks for a sweep, without waiting.
func (s *Sweeper) Sweep() { s.address.Send(sweep{}) }

// SweepAndWait sweeps, and returns when every run that it found has an outcome.
func (s *Sweeper) SweepAndWait(ctx context.Context) error {
	done := make(chan error, 1)
	s.address.Send(sweep{done})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ctx.Done():
		return actors.ErrClosed
	}
}

// Repeat sweeps at once and then at every interval, until ctx ends.
func (s *Sweeper) Repeat(ctx context.Context) {
	ticker := time.NewTicker(s.config.Interval)
	defer ticker.Stop()
	for {
		s.Sweep()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Close stops sweeping. Runs that were taken up go on.
func (s *Sweeper) Close() {
	s.cancel()
	s.address.Stop()
}

func (s *Sweeper) receive(ctx actor.Context, message any) {
	switch m := message.(type) {
	case sweep:
		s.passOn(ctx, m)
	case finished:
		// If another sweep is on its way to the Recovery actor, that stays.
		if s.isRecovery(ctx.Sender()) && m.sweeps == s.recovery.sweepsAsked {
			ctx.Stop(s.recovery.pid)
			s.forgetRecovery(m.err)
		}
	case *actor.Terminated:
		if s.isRecovery(m.Who) && s.ctx.Err() == nil {
			s.config.Log.Error("recovery has stopped; the next sweep starts it again")
			s.forgetRecovery(errStopped)
		}
	}
}

var errStopped = errors.New("recovery stopped before every run had an outcome")

// passOn gives a sweep to the Recovery actor, which it starts if there is none. A sweep that
// comes while runs are still being recovered goes to the same actor, so that one limit covers both.
func (s *Sweeper) passOn(ctx actor.Context, m sweep) {
	if s.recovery == nil {
		props := actor.PropsFromProducer(func() actor.Actor { return newRecoveryActor(s) })
		s.recovery = &recoveryChild{pid: ctx.Spawn(props)}
		s.isRecovering.Store(true)
	}
	if m.done != nil {
		s.waiters = append(s.waiters, m.done)
	}
	s.recovery.sweepsAsked++
	ctx.Send(s.recovery.pid, sweep{})
}

func (s *Sweeper) isRecovery(pid *actor.PID) bool {
	return s.recovery != nil && s.recovery.pid.Equal(pid)
}

// forgetRecovery notes that the Recovery actor is over, and gives the waiters err.
func (s *Sweeper) forgetRecovery(err error) {
	s.recovery = nil
	s.isRecovering.Store(false)
	for _, done := range s.waiters {
		done <- err
	}
	s.waiters = nil
}
