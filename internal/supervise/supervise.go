// Package supervise holds the root of a runtime's supervision tree, and what
// its actors share: panics that keep their stack, and restarts with backoff.
package supervise

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
)

// Panic is a recovered panic, as an error. Its text leaves the stack out.
type Panic struct {
	Value string
	Stack string
}

func (p *Panic) Error() string { return "panic: " + p.Value }

// AsPanic describes what recover returned. Call it in the deferred function, while the stack still stands.
func AsPanic(recovered any) *Panic {
	if p, ok := recovered.(*Panic); ok {
		return p
	}
	return &Panic{Value: fmt.Sprint(recovered), Stack: string(debug.Stack())}
}

// Try calls fn, and returns its panic as a [Panic].
func Try(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = AsPanic(p)
		}
	}()
	return fn()
}

// KeepStack, deferred in an actor's Receive, passes the stack of a panic on to its supervisor.
func KeepStack() {
	if p := recover(); p != nil {
		panic(AsPanic(p))
	}
}

// Backoff returns how long to wait after so many failures in a row: 20 ms, doubling up to 2 s.
func Backoff(failures int) time.Duration {
	return min(10*time.Millisecond<<min(failures, 10), 2*time.Second)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Bell wakes one goroutine. Rings that come while it is busy count as one.
type Bell chan struct{}

// NewBell returns a bell that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Tree is one runtime's actor system. Its root restarts any child that panics.
type Tree struct {
	system *actor.ActorSystem
	root   *actor.PID
	log    *slog.Logger
	done   chan struct{}
}

// New starts a tree.
func New(log *slog.Logger) *Tree {
	// The library's own log would print whole messages, and they hold users' text.
	quiet := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	t := &Tree{system: actor.NewActorSystem(quiet), log: log, done: make(chan struct{})}
	// Its dead-letter subscriber starts a goroutine that would outlive Close. Nothing here watches an actor or needs it.
	t.system.EventStream = eventstream.NewEventStream()
	t.root = t.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return (*rootActor)(t) }))
	return t
}

// Send posts a message to an actor. It never blocks, and a stopped actor drops the message.
func (t *Tree) Send(to *actor.PID, message any) { t.system.Root.Send(to, message) }

// Spawn starts a child of the root. It must not be called after [Tree.Close].
func (t *Tree) Spawn(name string, produce actor.Producer) *actor.PID {
	request := spawn{name, produce, make(chan *actor.PID, 1)}
	t.Send(t.root, request)
	return <-request.pid
}

// Stop stops an actor and its children, without waiting.
func (t *Tree) Stop(pid *actor.PID) { t.system.Root.Stop(pid) }

// Close stops every actor, and waits until they have stopped.
func (t *Tree) Close() {
	t.Stop(t.root)
	<-t.done
	t.system.Shutdown()
}

type spawn struct {
	name    string
	produce actor.Producer
	pid     chan *actor.PID
}

type rootActor Tree

func (r *rootActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case spawn:
		m.pid <- ctx.SpawnPrefix(actor.PropsFromProducer(m.produce), m.name)
	case *actor.Stopped:
		close(r.done)
	}
}

// HandleFailure makes the root its children's supervisor strategy.
func (r *rootActor) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, child *actor.PID, stats *actor.RestartStatistics, reason, _ any) {
	p := AsPanic(reason)
	r.log.Error("restarting a part of the runtime after a panic", "actor", child.Id, "error", p.Value, "stack", p.Stack)
	stats.Fail()
	time.AfterFunc(Backoff(stats.NumberOfFailures(time.Minute)), func() { supervisor.RestartChildren(child) })
}

// Permanent keeps run running, as a child of the root, until stop is called.
// Run must return when its context ends, and stop waits for that.
func (t *Tree) Permanent(name string, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &service{tree: t, ctx: ctx, run: run, turn: make(chan struct{}, 1)}
	pid := t.Spawn(name, func() actor.Actor { return s })
	return func() {
		cancel()
		s.turn <- struct{}{}
		<-s.turn
		t.Stop(pid)
	}
}

// service is an actor that stands for a goroutine, and fails when that panics.
type service struct {
	tree *Tree
	ctx  context.Context
	run  func(context.Context)
	// turn is held while run runs.
	turn chan struct{}
}

func (s *service) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		go s.serve(ctx.Self())
	case *Panic:
		panic(m)
	}
}

func (s *service) serve(self *actor.PID) {
	s.turn <- struct{}{}
	defer func() {
		<-s.turn
		if p := recover(); p != nil {
			s.tree.Send(self, AsPanic(p))
		}
	}()
	if s.ctx.Err() == nil {
		s.run(s.ctx)
	}
}
