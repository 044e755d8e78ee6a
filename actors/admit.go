package actors

import (
	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// takeSlot reserves the right to own the run, within the host's limit.
func (a *runActor) takeSlot() bool {
	if !a.hasSlot {
		changes := a.host.waker.changes.Load()
		select {
		case a.host.slots <- struct{}{}:
			a.hasSlot = true
		default:
			a.host.waker.starve(changes)
		}
	}
	return a.hasSlot
}

func (a *runActor) freeSlot() {
	if h := a.host; a.hasSlot {
		a.hasSlot = false
		<-h.slots
		h.waker.slotsChanged()
	}
}

// suspectAttempts is how many attempts make a run a suspect.
const suspectAttempts = 2

// Suspect reports that a root may be what keeps killing its process. Suspects
// are claimed one at a time, each until it has finished a step, so that only the
// guilty one goes on to use up its attempts.
func (h *Host) Suspect(root store.Head) bool {
	return root.Owner != uuid.Nil && root.Attempts >= min(suspectAttempts, max(h.MaxAttempts-1, 1))
}

func (a *runActor) takeTrial() bool {
	if !a.onTrial {
		select {
		case a.host.Trial <- struct{}{}:
			a.onTrial = true
		default:
		}
	}
	return a.onTrial
}

func (a *runActor) endTrial() {
	if a.onTrial {
		a.onTrial = false
		<-a.host.Trial
	}
}
