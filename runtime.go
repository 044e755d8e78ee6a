package legion

import (
	"context"
	"errors"
	"sync"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
)

// Runtime runs agents. It is safe for concurrent use, and shares nothing with
// other runtimes but what is in the store.
type Runtime struct {
	settings  settings
	tree      *actors.Tree
	telemetry *telemetry.Telemetry
	trouble   *trouble.Reporter
	// stores has the runtime's own store first, and then those that recovery also sweeps.
	stores []*joinedStore
	// capacity is shared by the hosts of those stores.
	capacity  *actors.Capacity
	sweeper   *recovery.Sweeper
	scheduler *scheduler.Scheduler

	// These end what boot has started. They do nothing until then.
	stopSweeps     func()
	stopSchedules  func()
	stopLateAgents func()
	stopGauges     func() error
	stopCollector  func()

	// done is closed when Close begins.
	done  chan struct{}
	close func() error
}

// Start checks the configuration, opens the store and migrates its schema, and
// starts the runtime. It reports every mistake in the configuration at once, as
// [ErrInvalid]. Recovery begins in the background. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Runtime, error) {
	s, err := config.resolve()
	if err != nil {
		return nil, err
	}
	measures, err := telemetry.New(s.Telemetry.TracerProvider, s.Telemetry.MeterProvider, s.Telemetry.RecordContent)
	if err != nil {
		return nil, err
	}
	rt := &Runtime{
		settings:       s,
		tree:           actors.NewTree(s.Logger),
		telemetry:      measures,
		trouble:        trouble.NewReporter(s.Logger, measures.Fault),
		capacity:       s.capacity(),
		stopSweeps:     func() {},
		stopSchedules:  func() {},
		stopLateAgents: func() {},
		stopGauges:     func() error { return nil },
		done:           make(chan struct{}),
	}
	rt.stopCollector = rt.tree.Go("collector", rt.capacity.Memory.CollectSooner)
	rt.close = sync.OnceValue(rt.shutDown)
	for _, each := range append([]store.Store{s.Store}, s.recovery.Stores...) {
		rt.stores = append(rt.stores, newJoinedStore(rt, each))
	}
	rt.sweeper = recovery.NewSweeper(rt.tree, rt.sweeperConfig())
	rt.scheduler = scheduler.New(rt.schedulerConfig())
	if err := rt.boot(ctx); err != nil {
		return nil, errors.Join(err, rt.Close())
	}
	rt.stopLateAgents = rt.defineLate()
	return rt, nil
}

// boot opens the runtime's own store and, unless the runtime works on demand, joins it,
// and starts to sweep and to fire schedules.
func (rt *Runtime) boot(ctx context.Context) error {
	if err := rt.ownStore().open(ctx); err != nil {
		return err
	}
	if rt.settings.OnDemand {
		return nil
	}
	host, err := rt.host(ctx)
	if err != nil {
		return err
	}
	rt.logUnstated(rt.settings.Agents...)
	for _, w := range rt.settings.Workflows {
		rt.logUnstated(w.Program().Agents...)
	}
	stopTotals, err := rt.telemetry.Watch(rt.settings.Store, host.StoreFailed)
	if err != nil {
		return err
	}
	stopLimits, err := rt.telemetry.WatchLimits(rt.loadForMetrics)
	if err != nil {
		return errors.Join(err, stopTotals())
	}
	rt.stopGauges = func() error { return errors.Join(stopTotals(), stopLimits()) }
	if rt.settings.sweeps {
		rt.stopSweeps = rt.tree.Go("sweep timer", rt.sweeper.Repeat)
	}
	if err := rt.scheduler.StoreConfigured(ctx); err != nil {
		return err
	}
	rt.stopSchedules = rt.tree.Go("scheduler", rt.scheduler.Serve)
	return nil
}

func (rt *Runtime) ownStore() *joinedStore { return rt.stores[0] }

// logUnstated lists the tools that state no guarantee. After a crash, a person would have to settle their calls.
func (rt *Runtime) logUnstated(agents ...*agent.Agent) {
	if tools := step.Unstated(agents); len(tools) > 0 {
		rt.settings.Logger.Info("these tools state no guarantee, so a call with no answer is in doubt",
			"tools", tools, "remedy", "declare those that are safe to repeat read_only or at_least_once")
	}
}

func (rt *Runtime) sweeperConfig() recovery.SweeperConfig {
	config := recovery.SweeperConfig{
		Config:     rt.settings.recovery,
		MaxRunning: rt.settings.Limits.RunningTurns,
		Log:        rt.settings.Logger,
		Telemetry:  rt.telemetry,
		Trouble:    rt.trouble,
	}
	for _, s := range rt.stores {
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
	close(rt.done)
	rt.stopSweeps()
	rt.stopSchedules()
	rt.scheduler.Close()
	rt.stopLateAgents()
	gaugesErr := rt.stopGauges()
	errs := make([]error, len(rt.stores))
	var wg sync.WaitGroup
	for i, s := range rt.stores {
		wg.Go(func() { errs[i] = s.close() })
	}
	wg.Wait()
	rt.sweeper.Close()
	rt.stopCollector()
	rt.tree.Close()
	return errors.Join(append(errs, gaugesErr)...)
}

// Limits returns the limits in force, with their defaults filled in.
func (rt *Runtime) Limits() Limits { return rt.settings.Limits }

// host returns the host of the runtime's own store.
func (rt *Runtime) host(ctx context.Context) (*actors.Host, error) { return rt.ownStore().join(ctx) }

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
	if checkStoredID(load.ID, mostIDLength) != nil {
		return store.Loaded{}, checkStoredID(load.ID, rt.settings.Limits.IDLength)
	}
	loaded, err := actors.LoadOne(ctx, s, load)
	if errors.Is(err, store.ErrNotFound) {
		err = errNotFound(load.ID)
	}
	return loaded, err
}
