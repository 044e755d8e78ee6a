package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/actors/internal/stack"
	"github.com/legion-go/legion/internal/pace"
)

// supervisor is the parent of a host's run actors. It starts one for a run's first message,
// stops one that has retired, and replaces one that stops for any other reason.
// Messages reach a run through it, so that none can go to an actor that is being retired.
//
// If the supervisor itself stops, its children stop with it. The tree starts a new
// one on this same value, which replaces each of them in the same way.
type supervisor struct {
	host *Host
	// runs holds the runs that have an actor, or are about to get a new one, by id.
	runs map[string]*supervised
	// byActor holds those that have an actor, by that actor's id.
	byActor  map[string]*supervised
	shutdown shutdownStage
	// onEmpty, if set, is closed as soon as runs is empty.
	onEmpty chan struct{}
}

// supervised is what the supervisor knows of one run.
type supervised struct {
	run *runActor
	// actor is nil from when one has stopped until its replacement starts.
	actor *actor.PID
	// routed counts the messages that the supervisor has sent it.
	routed   int
	restarts int
}

// The supervisor's messages.
type (
	// toRun is a message for one run.
	toRun struct {
		id      string
		message routable
	}
	// toAllRuns is a message for every run that the supervisor has.
	toAllRuns struct{ message routable }
	// retire is an actor's word that it has nothing to do. If it has received
	// fewer messages than were routed, one is still on its way, and the actor stays.
	retire struct {
		run      *runActor
		received int
	}
	// replaceActor says that the pause after an actor's stop is over.
	replaceActor struct{ of *supervised }
	// notifyWhenEmpty asks for done to be closed once no run is left.
	notifyWhenEmpty struct{ done chan struct{} }
)

func newSupervisor(h *Host) *supervisor {
	return &supervisor{host: h, runs: map[string]*supervised{}, byActor: map[string]*supervised{}}
}

func (h *Host) route(id string, message routable) { h.agents.Send(toRun{id: id, message: message}) }

func (h *Host) broadcast(message routable) { h.agents.Send(toAllRuns{message}) }

func (s *supervisor) receive(ctx actor.Context, message any) {
	switch m := message.(type) {
	case toRun:
		s.findOrStart(ctx, m.id).send(m.message)
	case reader:
		s.sendIfRunning(m)
	case toAllRuns:
		s.sendToAll(m.message)
	case retire:
		s.retire(ctx, m)
	case *actor.Terminated:
		s.actorStopped(m.Who)
	case replaceActor:
		if s.runs[m.of.run.id] == m.of {
			s.startActor(ctx, m.of)
		}
	case describeRuns:
		m.answer <- s.describe()
	case notifyWhenEmpty:
		s.onEmpty = m.done
	}
	if s.onEmpty != nil && len(s.runs) == 0 {
		close(s.onEmpty)
		s.onEmpty = nil
	}
}

func (r *supervised) send(message routable) {
	r.routed++
	r.run.mailbox.Send(message)
}

// sendIfRunning starts no actor for a reader: a run that has none has nothing to publish.
func (s *supervisor) sendIfRunning(m reader) {
	if r := s.runs[m.head.ID]; r != nil {
		r.send(m)
	} else {
		close(m.published)
	}
}

func (s *supervisor) sendToAll(message routable) {
	if stage, ok := message.(shutdownStage); ok {
		s.shutdown = stage
	}
	for _, r := range s.runs {
		r.send(message)
	}
}

func (s *supervisor) findOrStart(ctx actor.Context, id string) *supervised {
	r := s.runs[id]
	if r == nil {
		r = &supervised{run: newRunActor(s.host, id, s.shutdown)}
		s.runs[id] = r
		s.startActor(ctx, r)
	}
	return r
}

func (s *supervisor) startActor(ctx actor.Context, r *supervised) {
	props := actor.PropsFromProducer(func() actor.Actor { return r.run }, actor.WithDispatcher(stack.Dispatcher{}))
	r.actor = ctx.Spawn(props)
	s.byActor[r.actor.Id] = r
}

func (s *supervisor) retire(ctx actor.Context, m retire) {
	r := s.runs[m.run.id]
	if r == nil || r.run != m.run || r.routed != m.received {
		return
	}
	delete(s.runs, m.run.id)
	if r.actor != nil {
		delete(s.byActor, r.actor.Id)
		ctx.Stop(r.actor)
	}
}

// actorStopped has a run's actor replaced after a pause, which grows with its panics.
// Meanwhile the run's calls go on, and its mailbox keeps its messages.
func (s *supervisor) actorStopped(stopped *actor.PID) {
	r := s.byActor[stopped.Id]
	hasRetired := r == nil
	if hasRetired || s.host.alive.Err() != nil {
		return
	}
	delete(s.byActor, stopped.Id)
	r.actor = nil
	r.restarts++
	s.host.config.Log.Warn("an agent's actor has stopped; a new one carries its run on", "agent_id", r.run.id)
	time.AfterFunc(pace.Backoff(r.run.panics), func() { s.host.agents.Send(replaceActor{r}) })
}

// abandonRuns frees what the runs still hold. The supervisor's actor must have stopped for good.
func (s *supervisor) abandonRuns() {
	for _, r := range s.runs {
		r.run.abandon()
	}
}
