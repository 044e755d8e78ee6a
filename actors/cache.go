package actors

import (
	"time"

	"github.com/legion-go/legion/store"
)

// mostCached bounds the idle runs that a host keeps in memory.
const mostCached = 1024

// cache is the part of a run's actor that decides how long it stays once its run is let go.
type cache struct {
	// wanted reports that the last claim expects another turn.
	wanted bool
	// slot counts the run against mostCached, while the state is cached.
	slot permit
	// until is when a cached run's actor retires.
	until time.Time
}

// cacheOrRetire is what an actor does that owns nothing and has nothing to do.
func (a *runActor) cacheOrRetire() {
	a.releaseSlot()
	a.ownership.retryingAlone.release()

	// Only an idle run is worth keeping. One that waits for a person may wait for days.
	isIdle := a.run != nil && a.ownership.head.Status == store.Idle
	if isIdle && a.cache.wanted && a.shutdown == serving {
		if a.state == unowned {
			a.enterCache()
		}
		if left := time.Until(a.cache.until); a.state == cached && left > 0 {
			a.actAgainIn(left)
			return
		}
	}
	a.host.agents.Send(retire{run: a, received: a.received})
}

// enterCache makes the state cached, if the host has room.
func (a *runActor) enterCache() {
	if a.cache.slot.take() {
		a.move(keptIdle)
		a.cache.until = time.Now().Add(a.host.config.IdleTimeout)
	}
}
