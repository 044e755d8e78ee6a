package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/telemetry"
	"github.com/legion-go/legion/store"
)

// run is what outlasts a restart of a run's actor: the claim, the requests, and
// the effects in flight with their uncommitted results. Only that actor touches
// it, but for badge, and for pid and routed, which are the supervisor's.
type run struct {
	host *Host
	id   string
	pid  *actor.PID
	// routed counts the requests that were sent to the actor, received those that have come.
	routed, received int
	stage            stage

	// owned is set from a claim until the run is let go or lost; hasSlot from before the claim.
	owned, hasSlot bool
	// onTrial is set while the run holds the token of [Config.Trial].
	onTrial bool
	// head is the root as of the last write, but for Counts, which are the highest known.
	head store.Head
	// seen is the Counts that the store has been told of.
	seen store.Counts
	// fresh and resume are what the next load does first: mark a takeover, lift a failure.
	fresh, resume bool
	// linger keeps the actor for a while once the run is idle.
	linger bool

	posts    []*post
	drives   []*Drive
	watchers []*watcher

	// busy is set while a call of the store is out. There is one at a time.
	busy, postedLast bool
	retry            retry
	// sent is the write that is out, or is to be sent again.
	sent *commit

	flights map[step.Key]*flight
	scripts map[step.Key]agent.Script
	// recorded are the flights whose results are in no write yet.
	// unstarted are those whose write is committed, but that wait for the lease.
	recorded, unstarted []*flight
	mustWrite           bool

	failures int
	// doom, once set, is why the run is to be failed.
	doom error

	timer *time.Timer
	spans telemetry.Spans
	badge badge
}

func newRun(h *Host, id string, stage stage) *run {
	return &run{host: h, id: id, stage: stage, flights: map[step.Key]*flight{}, scripts: map[step.Key]agent.Script{}}
}

// runActor drives one run: a root and its sub-agents. Its mailbox never blocks.
// Calls of the store and effects run elsewhere, and answer by message.
type runActor struct {
	*run
	self *actor.PID
	// state is nil until it is loaded. After the run is let go, it is a cache.
	state       *step.Run
	signalsRead int64

	// early is a script that is running on results not yet in a write, which waits for it until earlyUntil.
	early      *flight
	earlyUntil time.Time
	// planned is set while nothing has happened since a plan that left the run waiting only for its effects.
	planned bool
	// idleSince is set while the actor is one of the host's cached ones.
	idleSince time.Time
}

// request is a message that comes through the supervisor.
type request interface{ handle(a *runActor) }

// The actor's own messages.
type (
	// answered is the outcome of a call of the store.
	answered func(a *runActor)
	// tick only has the actor look at the time.
	tick struct{}
)

func (a *runActor) Receive(ctx actor.Context) {
	defer a.noteCrash()
	switch m := ctx.Message().(type) {
	case *actor.Started:
		if a.self = ctx.Self(); a.failures == 0 {
			return
		}
		a.restarted()
	case *actor.Restarting:
		a.uncache()
		return
	case *actor.Stopping:
		a.stopped()
		return
	case request:
		a.received++
		a.planned = false
		m.handle(a)
	case answered:
		a.busy = false
		m(a)
	case *flight:
		a.planned = false
		a.land(m)
	case tick:
		a.planned = false
	default:
		return
	}
	a.next()
}

// next does the one thing that is most due. Every message leads here.
func (a *runActor) next() {
	if a.busy {
		return
	}
	if wait := time.Until(a.retry.at); wait > 0 {
		a.after(wait)
		return
	}
	switch {
	case a.sent != nil:
		a.send()
	case len(a.posts) > 0 && (!a.owned || !a.postedLast):
		a.post()
	case !a.owned && len(a.drives) > 0:
		a.claim()
	case !a.owned:
		a.idle()
	default:
		a.postedLast = false
		a.work()
		if !a.busy && len(a.posts) > 0 {
			a.post()
		}
	}
}

// work takes the next step of a run that is owned.
func (a *runActor) work() {
	switch {
	case a.doom != nil:
		a.abort()
	case a.state == nil && a.stage == halting:
		a.letGoUnloaded()
	case a.state == nil:
		a.load()
	case a.behind() && a.stage != halting:
		a.readInbox()
	case !a.planned || a.seen != a.head.Counts || len(a.unstarted) > 0:
		a.step()
	}
}

// reply returns the function with which a batcher answers the actor.
func reply[Res any](a *runActor, handle func(*runActor, Res, error)) func(Res, error) {
	a.busy = true
	tree, self := a.host.tree, a.self
	return func(res Res, err error) {
		tree.Send(self, answered(func(a *runActor) { handle(a, res, err) }))
	}
}

// after has the actor look again in d, in place of any earlier such wish.
func (a *runActor) after(d time.Duration) {
	if a.timer != nil {
		a.timer.Reset(d)
		return
	}
	tree, self := a.host.tree, a.self
	a.timer = time.AfterFunc(d, func() { tree.Send(self, tick{}) })
}

// noteCrash records a panic, and passes it on to the supervisor.
func (a *runActor) noteCrash() {
	recovered := recover()
	if recovered == nil {
		return
	}
	p := panics.AsPanic(recovered)
	a.failures++
	a.badge.update(func() { a.badge.restarts++ })
	a.host.Log.Error("an agent's actor panicked", "agent_id", a.id, "restarts", a.failures-1, "error", p.Value, "stack", p.Stack)
	if a.failures > mostRestarts {
		a.doom = p
	}
	panic(crash{a.failures})
}

// restarted starts again from the store. Tools and model calls go on, and the
// load reattaches to them; scripts are replayed.
func (a *runActor) restarted() {
	if a.failures > 2*mostRestarts {
		// Even failing the run panics. The waker takes it up again later.
		a.failures, a.sent = 0, nil
		a.lose(a.doom)
		return
	}
	for key := range a.scripts {
		a.stop(key)
	}
}

// stopped frees what the actor holds. It has anything left only when a shutdown ran out of time.
func (a *runActor) stopped() {
	if a.timer != nil {
		a.timer.Stop()
	}
	a.uncache()
	a.lose(ErrClosed)
	a.refuseRequests(ErrClosed)
}
