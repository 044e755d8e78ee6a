package actors

import (
	"context"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors/internal/effect"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// A run is owned only while it has a slot, which counts it against [Config.MaxRunning] and holds its
// share of the process's memory. When slots are short, runs wait in the store, and the waker
// gives them slots: to tenants in turn, and within a tenant in the order in which they became due.
// Nothing takes a slot ahead of those that wait.

// Pools are the limits that steps count against.
type Pools = effect.Pools

// Capacity is what the hosts of one process share out among their runs.
type Capacity struct {
	Memory *slot.Memory
	Steps  *Pools
	// retryingAlone has one slot. See [Host.IsSuspect].
	retryingAlone *slot.Pool
	// forEffects is the parent of every effect's context.
	forEffects context.Context
}

// NewCapacity returns the capacity of a process that has so many bytes of memory.
func NewCapacity(memory int64, steps *Pools) *Capacity {
	c := &Capacity{Memory: slot.NewMemory(memory), Steps: steps, retryingAlone: slot.NewPool(1)}
	c.forEffects = encoded.WithCache(context.Background(), encoded.NewCache(c.Memory.ForEncoded()))
	return c
}

// Running returns how many runs have a slot, and how many wait here for one.
func (h *Host) Running() (runs, waiting int) { return h.slots.Taken(), h.slots.Waiting() }

// memoryToLoad returns the memory that a root needs to be loaded, and to start its next turn.
func memoryToLoad(root store.Head) int64 {
	memory := max(root.Needs.Memory, step.LeastMemory)
	if root.Messages > root.Turn {
		memory += step.MemoryFor(root.LargestUnread)
	}
	return memory
}

// trySlot gives the run a slot, if there is one that nobody waits for. It reports whether the run now has one.
func (a *runActor) trySlot(memory int64) bool {
	if a.ownership.slot.IsReleased() {
		a.ownership.slot = a.host.slots.Try(memory)
	}
	return a.ownership.slot.IsGranted()
}

// awaitSlot is trySlot, except that the run joins those that wait. The actor acts again when it has its slot.
func (a *runActor) awaitSlot(root store.Head) bool {
	if a.ownership.slot.IsReleased() {
		holder := slot.Holder{Tenant: root.Identity.Tenant, Name: "claims"}
		a.ownership.slot = a.host.slots.Ask(holder, memoryToLoad(root), a.actWhenGranted)
		if !a.ownership.slot.IsGranted() {
			a.host.waker.lookNow.Ring()
		}
	}
	return a.ownership.slot.IsGranted()
}

func (a *runActor) actWhenGranted(*slot.Slot) { a.mailbox.Send(actAgain{}) }

// noteMemory has the run's slot hold what its last plan needs.
func (a *runActor) noteMemory(memory int64) {
	// Most steps change it by little, and would only contend for the budget's lock.
	const grain = 16 << 10
	rounded := (memory + grain - 1) / grain * grain
	if rounded != a.ownership.memory {
		a.ownership.memory = rounded
		a.ownership.slot.Resize(rounded)
	}
}

// makeRoomFor has the run's slot hold so much more for a message, and reports whether the budget allows that.
func (a *runActor) makeRoomFor(messageBytes int64) bool {
	a.ownership.memory += step.MemoryFor(messageBytes)
	return a.ownership.slot.TryResize(a.ownership.memory)
}

// considerGivingWay has the run let go, and wait in the store, if others need its slot or its memory more.
// That is only ever between two steps, and after one that the run has taken or tried here. So every run moves on.
func (a *runActor) considerGivingWay() {
	isBetweenSteps := a.effects.AnyRecorded() && !a.effects.AnyOpen()
	if !isBetweenSteps || a.isLeaving() {
		return
	}
	h := a.host
	hasHadItsTurn := a.hasMessageToStart() && (a.othersMayWait() || !a.makeRoomFor(a.ownership.head.LargestUnread))
	isTooLarge := h.config.Capacity.Memory.IsOverdrawn() && h.slots.Taken() > 1
	if isTooLarge {
		h.config.Trouble.Report(trouble.Fault{Kind: trouble.Overloaded, Subject: "a turn gave way"})
	}
	// It would otherwise keep its slot for as long as its tenant's other calls take.
	waitsForBudget := h.slots.Waiting() > 0 && a.effects.AnyFoundNoRoom()
	if hasHadItsTurn || isTooLarge || waitsForBudget {
		a.ownership.givesWay = true
		a.run.GiveWay()
	}
}

// othersMayWait reports that runs wait for a slot here, or may wait in the store for a place of this one's tenant.
func (a *runActor) othersMayWait() bool {
	return a.host.slots.Waiting() > 0 || a.host.tenantRunning(a.ownership.head.Identity.Tenant) > 0
}

// isLeaving reports that the run starts nothing more here, and is let go once it has nothing in flight.
func (a *runActor) isLeaving() bool { return a.shutdown != serving || a.ownership.givesWay }

// setTimeInLine makes a run that gives way due, if it has work to do. A turn that
// has begun keeps its place in line. A new one goes behind those that wait already.
func (a *runActor) setTimeInLine(w *write) {
	switch {
	case w.plan.Keep:
		w.WakeAt = a.ownership.dueSince
	case hasItemToRead(a.headAfter(w)):
		w.WakeAt = a.host.Now().Add(-clockLag)
	}
}

// IsQueued reports that a root has given way in the middle of a turn, and was not interrupted.
func IsQueued(root store.Head) bool {
	return root.Owner == uuid.Nil && !root.WakeAt.IsZero() && journal.IsQueued(root.Execution)
}
