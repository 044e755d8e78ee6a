package recovery

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/store"
)

// Source is a store to sweep.
type Source struct {
	Name string
	// Host opens and joins the store, if that has not been done.
	Host func(context.Context) (*actors.Host, error)
}

// SweeperConfig is what sweeps run with. Its recovery settings have their defaults filled in.
type SweeperConfig struct {
	Config
	Sources   []Source
	Log       *slog.Logger
	Telemetry *telemetry.Telemetry
	// OnOutcome, if set, is told of each run that a sweep took up or had to leave.
	OnOutcome func(store.Head, actors.Outcome)
}

// Sweeper starts sweeps.
type Sweeper struct {
	SweeperConfig
	tree    *actors.Tree
	pid     *actor.PID
	ctx     context.Context
	cancel  context.CancelFunc
	history history
	// recovering is set while there is a Recovery actor.
	recovering atomic.Bool

	// The rest is its actor's, and its one child's.
	recovery *actor.PID
	// asked counts the sweeps that the present child was asked for.
	asked int
	// undefined holds, for each source, the runs that were logged as not defined here.
	undefined []map[uuid.UUID]bool
	waiters   []chan error
}

// The sweeper's messages.
type (
	// sweep asks for a sweep. Done, if set, gets the errors of the stores once no run is left.
	sweep struct{ done chan error }
	// finished is a Recovery actor's word that it has done so many sweeps.
	finished struct {
		sweeps int
		err    error
	}
)

// NewSweeper returns a sweeper that sweeps only when asked.
func NewSweeper(tree *actors.Tree, config SweeperConfig) *Sweeper {
	s := &Sweeper{SweeperConfig: config, tree: tree, undefined: make([]map[uuid.UUID]bool, len(config.Sources))}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.pid = tree.Spawn("sweeper", func() actor.Actor { return s }, s.describe)
	return s
}

func (s *Sweeper) describe() (children []actors.Node, omitted int) {
	if s.recovering.Load() {
		children = []actors.Node{{Name: "recovery"}}
	}
	return children, 0
}

// Sweep asks for a sweep, without waiting.
func (s *Sweeper) Sweep() { s.tree.Send(s.pid, sweep{}) }

// SweepAndWait sweeps, and returns when every run that it found has an outcome.
func (s *Sweeper) SweepAndWait(ctx context.Context) error {
	done := make(chan error, 1)
	s.tree.Send(s.pid, sweep{done})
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
	ticker := time.NewTicker(s.Interval)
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
	s.tree.Stop(s.pid)
}

// Receive makes the sweeper an actor. A sweep that is asked for while runs are
// still being recovered goes to the same Recovery actor, so one limit covers both.
func (s *Sweeper) Receive(ctx actor.Context) {
	defer panics.KeepStack()
	switch m := ctx.Message().(type) {
	case sweep:
		if s.recovery == nil {
			s.recovery, s.asked = ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return newRecovery(s) })), 0
			s.recovering.Store(true)
		}
		if s.asked++; m.done != nil {
			s.waiters = append(s.waiters, m.done)
		}
		ctx.Send(s.recovery, sweep{})
	case finished:
		if s.recovery.Equal(ctx.Sender()) && m.sweeps == s.asked {
			ctx.Stop(s.recovery)
			s.end(m.err)
		}
	case *actor.Restarting:
		s.end(nil)
	}
}

// HandleFailure never restarts a Recovery actor: the next sweep starts a new one.
func (s *Sweeper) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	p := panics.AsPanic(reason)
	s.Log.Error("recovery panicked; the next sweep starts it again", "error", p.Value, "stack", p.Stack)
	supervisor.StopChildren(child)
	s.end(p)
}

func (s *Sweeper) end(err error) {
	for _, done := range s.waiters {
		done <- err
	}
	s.recovery, s.waiters = nil, nil
	s.recovering.Store(false)
}
