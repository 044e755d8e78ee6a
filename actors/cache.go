package actors

import (
	"time"

	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

const (
	// mostCached bounds the runs that a host keeps in memory without owning them.
	mostCached = 1024
	// manyRequests is how many open requests make a run worth keeping while it waits.
	// People settle those one after another, and each decision would otherwise load them all.
	manyRequests = 100
)

// cache is the part of a run's actor that decides how long it stays once its run is let go, and what that saves.
type cache struct {
	// wanted reports that the last claim expects another turn.
	wanted bool
	// slot counts the run against mostCached and the process's memory, while the state is cached.
	slot *slot.Slot
	// until is when a cached run's actor retires.
	until time.Time
	// behind is a run that was cached while another process added turns to it. The next load reads only those.
	behind *step.Run
	// needsWhole reports that the load must read every entry in its whole form.
	needsWhole bool
}

// cacheOrRetire is what an actor does that owns nothing and has nothing to do.
func (a *runActor) cacheOrRetire() {
	a.ownership.slot.Release()
	a.ownership.retryingAlone.Release()
	// An opening that was not applied may have asked for slots.
	a.effects.ReleasePasses()

	if a.isWorthCaching() {
		if a.state == unowned {
			a.enterCache()
		}
		if left := time.Until(a.cache.until); a.state == cached && left > 0 {
			a.actAgainIn(left)
			return
		}
	}
	a.closeScripts()
	a.host.agents.Send(retire{run: a, received: a.received})
}

// isWorthCaching is false of most runs that wait for a person, since that may take days.
func (a *runActor) isWorthCaching() bool {
	expectsTurn := a.ownership.head.Status == store.Idle && a.cache.wanted
	return a.run != nil && a.shutdown == serving && (expectsTurn || a.expectsDecisions())
}

func (a *runActor) expectsDecisions() bool { return a.ownership.head.Needs.Requests >= manyRequests }

// enterCache makes the state cached, if the host has room.
func (a *runActor) enterCache() {
	a.cache.slot = a.host.cacheSlots.Try(a.ownership.memory)
	if a.cache.slot != nil {
		a.move(keptIdle)
		a.cache.until = time.Now().Add(a.host.config.IdleTimeout)
	}
}

// closeScripts closes those that a run which is not owned has kept open.
func (a *runActor) closeScripts() {
	a.effects.StopScripts()
	if a.run != nil {
		a.run.ForgetScripts()
	}
}

// setRunAside drops a run that another process has had since, and keeps it only if it can catch up with head.
func (a *runActor) setRunAside(head store.Head) {
	a.closeScripts()
	if a.run != nil && a.run.CanCatchUp(head) {
		a.cache.behind = a.run
	}
	a.run = nil
}

// leaveCache has a cached run's actor retire now, because other runs wait for memory.
type leaveCache struct{}

func (leaveCache) handle(a *runActor) { a.cache.until = time.Time{} }
