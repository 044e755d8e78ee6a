package recovery

import (
	"cmp"
	"errors"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/store"
)

// recoveryActor is the temporary Recovery actor. It lists the interrupted runs, and has a limited
// number of them carried on at a time. It ends when none is left. If it stops before that,
// the sweeper starts a new actor on this same value, so the limit holds and no outcome is lost.
type recoveryActor struct {
	sweeper *Sweeper
	mailbox *actors.Mailbox

	// sweeps counts those that it was asked for.
	sweeps int
	// listings says, for each source, whether it is being read.
	listings []listing
	// sourceErrs has, for each source, the last error with which it could not be read.
	sourceErrs []error
	// lastPanic is that of this actor, if it has had one. The caller's OnOutcome may be the cause.
	lastPanic error

	// runs holds those that are queued or have a slot, by their UID.
	runs map[uuid.UUID]*interruptedRun
	// handedOver holds those that need no slot: no limit is set, and a shutdown let them go.
	handedOver []*interruptedRun
	// queue waits for a slot, in order.
	queue []*interruptedRun
	// suspects wait behind it. See [actors.Host.IsSuspect].
	suspects []*interruptedRun
	// claimed counts the runs that are being carried on.
	claimed int
	// slotsTaken counts those of them that have a slot.
	slotsTaken int
	// retryingAlone is the one suspect that has a slot and has not yet finished
	// a step. More would only fill slots while they waited for that one.
	retryingAlone *interruptedRun
	// watched holds the actors that are watched, by their id.
	watched map[string]hasActor
}

// interruptedRun is a run that a sweep found.
type interruptedRun struct {
	host *actors.Host
	head store.Head
	// foundBy is the record of that sweep.
	foundBy *Record
	// needsSlot reports that it counts against the limit.
	needsSlot bool
}

// crashedAtOnce is the limit if none is set. It is for runs that a crash interrupted, since they may have caused it.
const crashedAtOnce = 256

// The Recovery actor's messages about a run.
type (
	// hasActor names the actor that has taken the run, or has replaced the one that did.
	hasActor struct {
		run   *interruptedRun
		actor *actor.PID
	}
	// actorStopped says that a watched actor has stopped.
	actorStopped struct{ actor *actor.PID }
	// progressed says that the run has finished a step.
	progressed struct{ run *interruptedRun }
	// ended brings the run's outcome.
	ended struct {
		run     *interruptedRun
		outcome actors.Outcome
	}
)

func newRecoveryActor(s *Sweeper) *recoveryActor {
	return &recoveryActor{
		sweeper:    s,
		mailbox:    s.tree.NewMailbox(),
		listings:   make([]listing, len(s.config.Sources)),
		sourceErrs: make([]error, len(s.config.Sources)),
		runs:       map[uuid.UUID]*interruptedRun{},
		watched:    map[string]hasActor{},
	}
}

// Receive handles one message. If that panics, the actor stops, and the sweeper replaces it.
func (r *recoveryActor) Receive(ctx actor.Context) {
	p := panics.Catch(func() { r.receive(ctx) })
	if p != nil {
		r.sweeper.config.Log.Error("recovery panicked", "error", p.Value, "stack", p.Stack)
		r.lastPanic = p
		ctx.Stop(ctx.Self())
	}
}

func (r *recoveryActor) receive(ctx actor.Context) {
	switch m := r.mailbox.Receive(ctx).(type) {
	case *actor.Started:
		// A replacement takes over the watches of the actor before it.
		for _, each := range r.watched {
			ctx.Watch(each.actor)
		}
	case sweep:
		r.sweeps++
		for source := range r.listings {
			r.list(source)
		}
	case listed:
		r.takeListing(m)
	case hasActor:
		r.watched[m.actor.Id] = m
		ctx.Watch(m.actor)
	case *actor.Terminated:
		// Terminated overtakes other messages. Put at the back, it follows any outcome that the actor sent.
		r.mailbox.Send(actorStopped{m.Who})
		return
	case actorStopped:
		r.noteStop(m.actor)
		return
	case progressed:
		r.endRetryAlone(m.run)
	case ended:
		r.end(m.run, m.outcome)
	default:
		return
	}
	r.fillSlots()
	if r.sweeps > 0 && len(r.runs) == 0 && !r.isListing() {
		err := errors.Join(errors.Join(r.sourceErrs...), r.lastPanic)
		r.sweeper.address.Send(finished{from: r, sweeps: r.sweeps, err: err})
	}
}

// fillSlots claims queued runs until the limit is reached.
func (r *recoveryActor) fillSlots() {
	for r.claimed < r.sweeper.config.MaxRunning {
		run := r.takeNext()
		if run == nil {
			return
		}
		r.count(run, 1)
		run.host.Claim(actors.Claim{
			Head:       run.head,
			When:       store.IfInterrupted,
			OnActor:    func(pid *actor.PID) { r.mailbox.Send(hasActor{run: run, actor: pid}) },
			OnProgress: func() { r.mailbox.Send(progressed{run}) },
			OnDone:     func(o actors.Outcome) { r.mailbox.Send(ended{run: run, outcome: o}) },
		})
	}
}

// count adds a run to those that are being carried on (+1), or takes it from them (-1).
func (r *recoveryActor) count(run *interruptedRun, change int) {
	r.claimed += change
	if run.needsSlot {
		r.slotsTaken += change
	}
}

// addToQueue has a run wait for its turn.
func (r *recoveryActor) addToQueue(run *interruptedRun) {
	switch {
	case !run.needsSlot:
		r.handedOver = append(r.handedOver, run)
	case run.host.IsSuspect(run.head):
		r.suspects = append(r.suspects, run)
	default:
		r.queue = append(r.queue, run)
	}
}

// takeNext returns the run that is claimed next, or nil if none may start.
func (r *recoveryActor) takeNext() (run *interruptedRun) {
	switch {
	case len(r.handedOver) > 0:
		run = r.handedOver[0]
		r.handedOver = r.handedOver[1:]
	case r.slotsTaken >= cmp.Or(r.sweeper.config.ConcurrentRequestLimit, crashedAtOnce):
	case len(r.queue) > 0:
		run = r.queue[0]
		r.queue = r.queue[1:]
	case len(r.suspects) > 0 && r.retryingAlone == nil:
		run = r.suspects[0]
		r.suspects = r.suspects[1:]
		r.retryingAlone = run
	}
	return run
}

func (r *recoveryActor) endRetryAlone(run *interruptedRun) {
	if r.retryingAlone == run {
		r.retryingAlone = nil
	}
}

// noteStop reports an actor that stopped before its run had an outcome. Its supervisor replaces
// it, and the run's calls go on meanwhile. So the run keeps its slot, or the limit would be passed.
func (r *recoveryActor) noteStop(stopped *actor.PID) {
	run := r.watched[stopped.Id].run
	delete(r.watched, stopped.Id)
	if run != nil && r.runs[run.head.UID] == run {
		r.sweeper.config.Log.Warn("the actor of a run that is being recovered has stopped",
			"agent_id", run.head.ID, "agent", run.head.Name)
	}
}

// end frees a run's slot, and reports its outcome.
func (r *recoveryActor) end(run *interruptedRun, outcome actors.Outcome) {
	r.count(run, -1)
	r.endRetryAlone(run)
	r.forget(run)
	r.sweeper.report(run, outcome)
	if errors.Is(outcome.Err, actors.ErrClosed) {
		r.leaveQueue()
	}
}

func (r *recoveryActor) forget(run *interruptedRun) {
	delete(r.runs, run.head.UID)
	r.sweeper.history.end(run.foundBy)
}

// leaveQueue leaves the queued runs to the next process, because this one is shutting down.
func (r *recoveryActor) leaveQueue() {
	for _, run := range slices.Concat(r.handedOver, r.queue, r.suspects) {
		r.forget(run)
	}
	r.handedOver = nil
	r.queue = nil
	r.suspects = nil
}
