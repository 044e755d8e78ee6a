package legion

import (
	"context"
	"errors"
	"sync"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
)

// Runtime runs agents. It is safe for concurrent use, and shares nothing with
// other runtimes but what is in the store.
type Runtime struct {
	settings  settings
	tree      *actors.Tree
	telemetry *telemetry.Telemetry
	// sites has the runtime's own store first, then those that recovery also sweeps.
	sites []*site
	trial chan struct{}

	sweeper    *recovery.Sweeper
	stopSweeps func()
	stopGauges func() error
	stopLate   func()

	// done is closed under mu, which is held to add to the tree.
	mu    sync.RWMutex
	done  chan struct{}
	close func() error
}

// Start checks the configuration, opens the store and migrates its schema, and
// starts the runtime. It reports every mistake in the configuration at once, as
// [ErrInvalid]. Recovery begins in the background. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Runtime, error) {
	s, err := config.settle()
	if err != nil {
		return nil, err
	}
	rt := &Runtime{settings: s, stopSweeps: func() {}, stopLate: func() {},
		stopGauges: func() error { return nil }, done: make(chan struct{}), trial: make(chan struct{}, 1)}
	if rt.telemetry, err = telemetry.New(s.Telemetry.TracerProvider, s.Telemetry.MeterProvider, s.Telemetry.RecordContent); err != nil {
		return nil, err
	}
	rt.tree = actors.NewTree(s.Logger)
	rt.close = sync.OnceValue(rt.shutDown)
	for _, each := range append([]store.Store{s.Store}, s.recovery.Stores...) {
		rt.sites = append(rt.sites, newSite(rt, each))
	}
	rt.sweeper = recovery.NewSweeper(rt.tree, rt.sweepConfig())
	if err := rt.boot(ctx); err != nil {
		return nil, errors.Join(err, rt.Close())
	}
	rt.stopLate = rt.defineLate()
	return rt, nil
}

func (rt *Runtime) boot(ctx context.Context) error {
	if err := rt.sites[0].open(ctx); err != nil || rt.settings.OnDemand {
		return err
	}
	if _, err := rt.host(ctx); err != nil {
		return err
	}
	rt.logUnstated(rt.settings.Agents...)
	stop, err := rt.telemetry.Watch(rt.settings.Store)
	if err != nil {
		return err
	}
	if rt.stopGauges = stop; rt.settings.sweeps {
		rt.stopSweeps = rt.tree.Permanent("sweep timer", rt.sweeper.Repeat)
	}
	return nil
}

// logUnstated lists the tools for which one word would spare a person, before a crash shows it.
func (rt *Runtime) logUnstated(agents ...*agent.Agent) {
	if tools := step.Unstated(agents); len(tools) > 0 {
		rt.settings.Logger.Info("these tools state no guarantee, so a call with no answer is in doubt", "tools", tools,
			"remedy", "declare those that are safe to repeat read_only or at_least_once")
	}
}

func (rt *Runtime) sweepConfig() recovery.SweeperConfig {
	config := recovery.SweeperConfig{Config: rt.settings.recovery, Log: rt.settings.Logger, Telemetry: rt.telemetry}
	for _, s := range rt.sites {
		config.Sources = append(config.Sources, recovery.Source{Name: s.store.String(), Host: s.join})
	}
	return config
}

// Close stops taking messages, gives the steps in flight [Config.ShutdownGrace]
// to finish, interrupts the rest and lets every run go. A shutdown is not a
// cancel: a run that was under way stays running, for a peer or the next boot
// to recover. Close may be called again.
func (rt *Runtime) Close() error { return rt.close() }

// Done is closed when [Runtime.Close] begins.
func (rt *Runtime) Done() <-chan struct{} { return rt.done }

func (rt *Runtime) closed() bool {
	select {
	case <-rt.done:
		return true
	default:
		return false
	}
}

func (rt *Runtime) shutDown() error {
	rt.mu.Lock()
	close(rt.done)
	rt.mu.Unlock()
	rt.stopSweeps()
	rt.stopLate()
	errs := append(make([]error, len(rt.sites)), rt.stopGauges())
	var wg sync.WaitGroup
	for i, s := range rt.sites {
		wg.Go(func() { errs[i] = s.close() })
	}
	wg.Wait()
	rt.sweeper.Close()
	rt.tree.Close()
	return errors.Join(errs...)
}

// Ready returns nil if the runtime can take messages: it is not closing, and its store answers.
func (rt *Runtime) Ready(ctx context.Context) error {
	_, err := rt.find(ctx, "ready")
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// Agents returns the names of the agents that can be sent messages, in order.
func (rt *Runtime) Agents() []string { return rt.settings.catalog.Names() }

// Limits returns the limits in force, with their defaults filled in.
func (rt *Runtime) Limits() Limits { return rt.settings.Limits }

// host returns the host of the runtime's own store.
func (rt *Runtime) host(ctx context.Context) (*actors.Host, error) { return rt.sites[0].join(ctx) }

// store returns the runtime's own store, to read from.
func (rt *Runtime) store() (store.Store, error) {
	if rt.closed() {
		return nil, ErrClosed
	}
	return rt.settings.Store, nil
}

// find returns an agent's head.
func (rt *Runtime) find(ctx context.Context, id string) (store.Head, error) {
	loaded, err := rt.load(ctx, store.Load{ID: id})
	return loaded.Head, err
}

func (rt *Runtime) findRoot(ctx context.Context, id string) (store.Head, error) {
	head, err := rt.find(ctx, id)
	if err == nil && head.Parent != "" {
		err = errSubAgent(head)
	}
	return head, err
}

func (rt *Runtime) load(ctx context.Context, load store.Load) (store.Loaded, error) {
	s, err := rt.store()
	if err != nil {
		return store.Loaded{}, err
	}
	// An id that was made under a wider limit than today's is still looked up.
	if checkID(load.ID, mostIDLength) != nil {
		return store.Loaded{}, checkID(load.ID, rt.settings.Limits.IDLength)
	}
	loaded, err := actors.LoadOne(ctx, s, load)
	if errors.Is(err, store.ErrNotFound) {
		err = errNotFound(load.ID)
	}
	return loaded, err
}
