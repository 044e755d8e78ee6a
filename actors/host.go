// Package actors performs what package step decides. A [Host] runs the agents
// of one store: it keeps the process's lease, gives each live run an actor,
// commits their steps in groups, and wakes the runs that are due.
package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/store"
)

// The host's own refusals. Those of the store pass through as they are.
var (
	ErrClosed      = errors.New("the runtime is closed")
	ErrUnavailable = errors.New("the store is unavailable")
	ErrUndefined   = errors.New("this program does not define the agent")
	ErrFull        = errors.New("this process is running as many turns as it may")
	// ErrElsewhere tells a watcher that this process does not, or no longer, run the turn.
	ErrElsewhere = errors.New("another process has taken the run over")
)

// Config is what a host runs with. Every field is required but the callbacks.
type Config struct {
	Store     store.Store
	Catalog   *step.Catalog
	Limits    step.Limits
	Log       *slog.Logger
	Telemetry *telemetry.Telemetry

	Lease, IdleTimeout, Grace time.Duration
	// GraceBeforeDoubt is Grace, or longer, for the calls that would be in doubt if they were cut short.
	GraceBeforeDoubt        time.Duration
	MaxAttempts, MaxRunning int
	// Trial has room for one token, and is shared by the hosts of a process. See [Host.Suspect].
	Trial chan struct{}
	// OnDemand turns the waker off for runs that nobody here asked for.
	OnDemand bool

	// OnEvent sees each entry once it is committed, and each piece of a model's text.
	OnEvent func(Event)
	// OnPeerGone is called when another process has died or left.
	OnPeerGone func()
	// OnDelivery is called when a commit has added to a root's outbox.
	OnDelivery func(rootID string)
}

// Event is a journal entry or, with no Seq, a piece of a model's text.
type Event struct {
	AgentID string
	Seq     int64
	journal.Record
}

// Host runs the agents of one store.
type Host struct {
	Config
	tree   *Tree
	agents *actor.PID
	lease  *lease
	hub    *hub
	waker  *waker

	posts   *batcher[store.Post, store.Posted]
	claims  *batcher[store.Claim, store.Claimed]
	loads   *batcher[store.Load, store.Loaded]
	commits *batcher[store.Write, store.Committed]

	// slots has a token for each run that is owned; cached counts idle actors.
	slots  chan struct{}
	cached atomic.Int64
	// handedOver reports that a shutdown has let a run go since the peers were last told.
	handedOver atomic.Bool
	// risksDoubt reports that a shutdown found a call that would be in doubt if it were cut short.
	risksDoubt atomic.Bool

	// closing ends when intake stops, and alive when nothing more may be written.
	closing, alive context.Context
	refuse, kill   context.CancelFunc
	stops          []func()
}

// Join registers the process with an open store, and starts its part of the tree.
func Join(ctx context.Context, tree *Tree, config Config) (*Host, error) {
	h := &Host{Config: config, tree: tree, slots: make(chan struct{}, config.MaxRunning)}
	var err error
	if h.lease, err = newLease(ctx, h); err != nil {
		return nil, err
	}
	h.closing, h.refuse = context.WithCancel(context.Background())
	h.alive, h.kill = context.WithCancel(context.Background())
	h.hub, h.waker = newHub(h), newWaker(h)
	h.posts = newBatcher(h.Store.Post, func(p store.Post) int { return len(p.Body) })
	h.claims = newBatcher(h.Store.Claim, nil)
	h.loads = newBatcher(h.Store.Load, func(store.Load) int { return loadWeight })
	h.commits = newBatcher(h.commit, writeSize)
	supervisor := &supervisor{host: h, runs: map[string]*run{}}
	h.agents = tree.Spawn("agents", func() actor.Actor { return supervisor }, h.describeRuns)

	for _, s := range []struct {
		name string
		run  func(context.Context)
	}{
		{"lease", h.lease.keep}, {"reaper", h.lease.watchPeers},
		{"committer", h.commits.serve}, {"second committer", h.commits.assist}, {"poster", h.posts.serve}, {"claimer", h.claims.serve}, {"loader", h.loads.serve},
		{"waker", h.waker.serve}, {"listener", h.hub.listen}, {"publisher", h.hub.publish}, {"poller", h.hub.poll},
	} {
		h.stops = append(h.stops, tree.Permanent(s.name, s.run))
	}
	return h, nil
}

// Process returns the id under which the host owns runs.
func (h *Host) Process() uuid.UUID { return h.lease.process.ID }

// Now reads the store's clock, without asking the store.
func (h *Host) Now() time.Time { return h.lease.now() }

// Leased reports that the process has held its lease without a break since a time on its own clock.
func (h *Host) Leased(since time.Time) bool { return h.lease.heldSince(since) }

// Closing is closed when the host begins to shut down.
func (h *Host) Closing() <-chan struct{} { return h.closing.Done() }

// Leave, after [Host.Drain], ends the host's goroutines and unregisters the process.
func (h *Host) Leave() error {
	h.kill()
	h.tree.Stop(h.agents)
	for _, stop := range h.stops {
		stop()
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseWait)
	defer cancel()
	return h.lease.leave(ctx, h.hub.takeNotices())
}
