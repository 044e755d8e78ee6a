package actors

import (
	"maps"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/internal/pace"
)

// mostRestarts is how often a run's actor is restarted with no result committed
// in between. The next panic fails the run.
const mostRestarts = 3

// supervisor is the parent of a host's run actors. Requests reach a run through
// it, so that it can start an actor for one and stop an idle one without a race.
type supervisor struct {
	host  *Host
	runs  map[string]*run
	stage stage
	empty chan struct{}
}

// The supervisor's messages.
type (
	// routed is a request for one run; toAll, for every run that has an actor.
	routed struct {
		id      string
		message request
	}
	toAll struct{ message request }
	// retire asks to be stopped, unless a request is still on its way.
	retire struct {
		run      *run
		received int
	}
	// notifyEmpty asks for done to be closed once no run has an actor.
	notifyEmpty struct{ done chan struct{} }
)

func (h *Host) route(id string, message request) { h.tree.Send(h.agents, routed{id, message}) }

func (h *Host) broadcast(message request) { h.tree.Send(h.agents, toAll{message}) }

func (s *supervisor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case routed:
		s.forward(ctx, s.runFor(ctx, m.id), m.message)
	case toAll:
		if stage, ok := m.message.(stage); ok {
			s.stage = stage
		}
		for _, r := range s.runs {
			s.forward(ctx, r, m.message)
		}
	case retire:
		if r := m.run; s.runs[r.id] == r && r.routed == m.received {
			delete(s.runs, r.id)
			ctx.Stop(r.pid)
		}
	case listRuns:
		m.runs <- maps.Clone(s.runs)
	case notifyEmpty:
		s.empty = m.done
	}
	if s.empty != nil && len(s.runs) == 0 {
		close(s.empty)
		s.empty = nil
	}
}

func (s *supervisor) runFor(ctx actor.Context, id string) *run {
	r := s.runs[id]
	if r == nil {
		r = newRun(s.host, id, s.stage)
		r.pid = ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return &runActor{run: r} }, actor.WithDispatcher(Dispatcher{})))
		s.runs[id] = r
	}
	return r
}

func (s *supervisor) forward(ctx actor.Context, r *run, message request) {
	r.routed++
	ctx.Send(r.pid, message)
}

// HandleFailure restarts a run's actor after a pause. The new one counts the
// panics, and fails the run when there have been too many.
func (s *supervisor) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	failures := 1
	if c, ok := reason.(crash); ok {
		failures = c.failures
	}
	time.AfterFunc(pace.Backoff(failures), func() { supervisor.RestartChildren(child) })
}

// crash is what a run's actor panics with.
type crash struct{ failures int }
