package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/actors/internal/effect"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
)

// runActor carries out one run: a root and its sub-agents. Its states are in state.go.
//
// It never blocks. Calls of the store and effects run on other goroutines, and answer by message.
//
// When the actor panics or is stopped, the supervisor starts a new one on this same
// value. That one keeps every part, and loads the run from the store again.
type runActor struct {
	host    *Host
	id      string
	mailbox *Mailbox
	self    *actor.PID

	state    state
	shutdown shutdownStage

	// run makes the decisions. It is nil until it is loaded, and may outlast the claim as a cache.
	run *step.Run
	// planIsCurrent reports that planning again would find nothing to do: the last
	// plan left the run waiting for its effects, and nothing has happened since.
	planIsCurrent bool

	// The parts.
	ownership ownership
	write     *write // It is set while the state is committing.
	storeCall storeCall
	effects   *effect.Set
	waiters   waiters
	cache     cache
	snapshot  snapshot

	// panics counts those since a result was last committed.
	panics int
	// received counts the routed messages that have come. See [retire].
	received int
	timer    *time.Timer
}

func newRunActor(h *Host, id string, shutdown shutdownStage) *runActor {
	box := h.tree.NewMailbox()
	a := &runActor{host: h, id: id, mailbox: box, state: unowned, shutdown: shutdown}
	a.effects = effect.NewSet(&h.forEffects, id, func(finished *effect.Handle) { box.Send(finished) }, a.actWhenGranted)
	return a
}

// routable is a message that reaches a run's actor through the supervisor.
type routable interface{ handle(a *runActor) }

// actAgain has the actor act although nothing has come for it, as when its timer fires.
type actAgain struct{}

// Receive handles one message. If that panics, the actor stops, and the supervisor replaces it.
func (a *runActor) Receive(ctx actor.Context) {
	p := panics.Catch(func() { a.receive(ctx) })
	if p != nil {
		a.notePanic(p)
		ctx.Stop(ctx.Self())
	}
}

func (a *runActor) receive(ctx actor.Context) {
	switch m := a.mailbox.Receive(ctx).(type) {
	case *actor.Started:
		isFirst := a.self == nil
		a.self = ctx.Self()
		if isFirst {
			// Acting now would retire the actor, before the message that it was started for.
			return
		}
		a.restart()
	case *actor.Stopping:
		a.stopTimer()
		a.cache.slot.Release()
		return
	case routable:
		a.received++
		a.planIsCurrent = false
		m.handle(a)
	case storeAnswer:
		a.storeCall.isOut = false
		m()
	case *effect.Handle:
		a.planIsCurrent = false
		// With no run in memory the handle keeps its result, and reports it again after the load.
		if a.run != nil {
			a.effects.Record(a.run, m)
		}
	case actAgain:
		a.planIsCurrent = false
	default:
		return
	}
	a.waiters.releaseReaders(a.write)
	a.act()
}

// abandon frees what a run still holds when its host leaves. It holds something only
// if the shutdown ran out of time. Its actor must have stopped for good.
func (a *runActor) abandon() {
	if a.state.isOwned() {
		a.lose(ErrClosed)
	}
	a.effects.StopScripts()
	a.ownership.slot.Release()
	a.ownership.retryingAlone.Release()
	a.waiters.refusePostsAndClaims(ErrClosed)
}

// actAgainIn sets the actor's one timer, in place of any earlier time.
func (a *runActor) actAgainIn(d time.Duration) {
	if a.timer == nil {
		a.timer = time.AfterFunc(d, func() { a.mailbox.Send(actAgain{}) })
	} else {
		a.timer.Reset(d)
	}
}

func (a *runActor) stopTimer() {
	if a.timer != nil {
		a.timer.Stop()
	}
}
