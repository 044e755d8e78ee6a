package actors

import (
	"time"

	"github.com/legion-go/legion/store"
)

// mostCached bounds the idle actors that a host keeps for their loaded state.
const mostCached = 1024

// idle has an actor with nothing to do wait for a while, or stop. Only an idle
// run is worth keeping: one that waits may wait for days.
func (a *runActor) idle() {
	h := a.host
	a.freeSlot()
	a.endTrial()
	worthKeeping := a.state != nil && a.linger && a.head.Status == store.Idle && a.stage == serving
	if worthKeeping && a.idleSince.IsZero() && h.cached.Load() < mostCached {
		h.cached.Add(1)
		a.idleSince = time.Now()
	}
	if left := h.IdleTimeout - time.Since(a.idleSince); worthKeeping && !a.idleSince.IsZero() && left > 0 {
		a.after(left)
		return
	}
	h.tree.Send(h.agents, retire{a.run, a.received})
}

func (a *runActor) uncache() {
	if !a.idleSince.IsZero() {
		a.host.cached.Add(-1)
		a.idleSince = time.Time{}
	}
}
