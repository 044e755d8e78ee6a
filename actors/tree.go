package actors

import (
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/panics"
)

// Tree is one runtime's actor system. Its root restarts any child that panics.
type Tree struct {
	system *actor.ActorSystem
	root   *actor.PID
	log    *slog.Logger
	done   chan struct{}

	mu       sync.Mutex
	children map[string]child
	spawned  int
}

// NewTree starts a tree.
func NewTree(log *slog.Logger) *Tree {
	// The library's own log would print whole messages, and they hold users' text.
	quiet := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	t := &Tree{system: actor.NewActorSystem(quiet), log: log, done: make(chan struct{}), children: map[string]child{}}
	// Its dead-letter subscriber starts a goroutine that would outlive Close. Nothing here watches an actor or needs it.
	t.system.EventStream = eventstream.NewEventStream()
	// Its registry is 32,768 maps, each of which grows when an actor first lands in it and never shrinks. Keep 32.
	buckets := t.system.ProcessRegistry.LocalPIDs.LocalPIDs
	for i := range buckets {
		buckets[i] = buckets[0]
	}
	t.root = t.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return (*rootActor)(t) }))
	return t
}

// Send posts a message to an actor. It never blocks, and a stopped actor drops the message.
func (t *Tree) Send(to *actor.PID, message any) { t.system.Root.Send(to, message) }

// Spawn starts a child of the root. It must not be called after [Tree.Close].
// Below, if set, describes the child's own children, and counts those that it leaves out.
func (t *Tree) Spawn(name string, produce actor.Producer, below func() ([]Node, int)) *actor.PID {
	request := spawn{name, produce, make(chan *actor.PID, 1)}
	t.Send(t.root, request)
	pid := <-request.pid
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spawned++
	t.children[pid.Id] = child{order: t.spawned, name: name, below: below}
	return pid
}

// Stop stops an actor and its children, without waiting.
func (t *Tree) Stop(pid *actor.PID) {
	t.mu.Lock()
	delete(t.children, pid.Id)
	t.mu.Unlock()
	t.system.Root.Stop(pid)
}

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
	p := panics.AsPanic(reason)
	r.log.Error("restarting a part of the runtime after a panic", "actor", child.Id, "error", p.Value, "stack", p.Stack)
	r.mu.Lock()
	if c, known := r.children[child.Id]; known {
		c.restarts++
		r.children[child.Id] = c
	}
	r.mu.Unlock()
	stats.Fail()
	time.AfterFunc(pace.Backoff(stats.NumberOfFailures(time.Minute)), func() { supervisor.RestartChildren(child) })
}
