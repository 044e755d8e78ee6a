package actors

import (
	"fmt"
	"time"
)

// state is what a run's actor is doing with its run. It is not the state of the run
// itself, which is in package step and changes only when an entry is applied.
type state string

const (
	// unowned is a run that this process has no claim on. The actor stores the posts
	// that come for it and claims it when asked to. With nothing to do, it retires.
	unowned state = "unowned"
	// cached is unowned, except that the actor stays for a while with the run
	// in memory, so that the conversation's next turn needs no load.
	cached state = "cached"
	// loading is a run that is owned, and has yet to be read from the store.
	loading state = "loading"
	// working is a run that is owned and in memory. The actor gives it results
	// and the items of its inbox, and asks it for plans.
	working state = "working"
	// committing is a run with a write that the store has not confirmed. Results are
	// still recorded, for the next write, but no other call of the store is made.
	committing state = "committing"
	// failing is a run that is owned and cannot go on. The actor prepares a write that marks it failed.
	failing state = "failing"
)

// isOwned reports that the store has this process down as the run's owner.
func (s state) isOwned() bool { return s != unowned && s != cached }

// cause is something that moves an actor from one state to another.
type cause string

const (
	claimed   cause = "the store made this process the owner"
	loaded    cause = "the run is in memory"
	planned   cause = "a write is ready"
	committed cause = "a write is durable, and the run is still owned"
	released  cause = "a write is durable, and has let the run go"
	keptIdle  cause = "the run is idle, and worth keeping in memory"
	failed    cause = "the run cannot go on"
	lost      cause = "the run was given up without a write"
	restarted cause = "a new actor took over"
)

// moves is the whole state machine: for each state, the causes that can occur in it and where they lead.
var moves = map[state]map[cause]state{
	unowned: {
		claimed:   loading,
		keptIdle:  cached,
		lost:      unowned,
		restarted: unowned,
	},
	cached: {
		claimed:   loading,
		restarted: unowned,
	},
	loading: {
		loaded:    working,
		planned:   committing, // There is no time or no memory for the load.
		failed:    failing,
		lost:      unowned,
		restarted: loading,
	},
	working: {
		planned:   committing,
		failed:    failing,
		lost:      unowned,
		restarted: loading,
	},
	committing: {
		committed: working,
		released:  unowned,
		failed:    failing,
		lost:      unowned,
		restarted: committing, // The write is kept, and the load follows its answer.
	},
	failing: {
		planned:   committing,
		lost:      unowned,
		restarted: failing,
	},
}

// move is the only place where an actor's state changes. A move that is not in the table is a bug.
func (a *runActor) move(why cause) {
	next, allowed := moves[a.state][why]
	if !allowed {
		panic(fmt.Sprintf("no move from the state %s when %s", a.state, why))
	}
	a.state = next
}

// act does what the actor's state calls for. It follows every message.
func (a *runActor) act() {
	if a.storeCall.isOut {
		return
	}
	if wait := time.Until(a.storeCall.retryAt); wait > 0 {
		a.actAgainIn(wait)
		return
	}
	switch a.state {
	case unowned, cached:
		a.whileUnowned()
	case loading:
		a.alternateWithPosts(a.whileLoading)
	case working:
		a.alternateWithPosts(a.whileWorking)
	case committing:
		a.sendWrite()
	case failing:
		a.alternateWithPosts(a.prepareFailure)
	}
}

func (a *runActor) whileUnowned() {
	switch {
	case len(a.waiters.posts) > 0:
		a.sendPost()
	case len(a.waiters.claims) > 0:
		a.sendClaim()
	default:
		a.cacheOrRetire()
	}
}

func (a *runActor) whileLoading() {
	if a.shutdown == halting || a.ownership.givesWay {
		a.releaseUnloaded()
	} else {
		a.sendLoad()
	}
}

func (a *runActor) whileWorking() {
	a.considerGivingWay()
	switch {
	case a.hasInboxToRead() && a.shutdown != halting:
		a.readInbox()
	case !a.planIsCurrent, a.ownership.hasUnacknowledgedItems(), a.effects.AnyHeldBack():
		a.plan()
	}
}

// alternateWithPosts shares the actor's one call of the store between the run's
// own work and the posts that wait, so that a flood of either cannot starve the other.
func (a *runActor) alternateWithPosts(work func()) {
	postIsNext := len(a.waiters.posts) > 0 && !a.storeCall.lastWasPost
	if !postIsNext {
		a.storeCall.lastWasPost = false
		work()
	}
	if !a.storeCall.isOut && len(a.waiters.posts) > 0 {
		a.sendPost()
	}
}
