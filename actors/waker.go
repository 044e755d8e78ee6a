package actors

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/store"
)

const (
	// timerPoll is how often a process that gets notices looks for timers that are due.
	timerPoll = time.Second
	// fastPoll is how often something is checked that nobody will tell of.
	fastPoll = 100 * time.Millisecond
)

// waker finds the roots whose wake-up time has come. It has those with no owner claimed,
// and tells those that this process owns of what other processes have posted to them.
type waker struct {
	host    *Host
	lookNow pace.Bell
	// slots holds the one that was last asked for each root, by its UID. A root stays due until it is claimed.
	slots map[uuid.UUID]*slot.Slot
	// inLine counts those of them that wait.
	inLine atomic.Int64
	// hasMore reports that roots were left in the store because the line was long enough.
	hasMore atomic.Bool
	// handovers stands in for the peers' notices, where the store carries none.
	handovers handoverPoll
}

// longestLine is how many due roots wait for a slot here. The rest wait only in the store, where they cost nothing.
const longestLine = 64

func newWaker(h *Host) *waker {
	return &waker{host: h, lookNow: pace.NewBell(), slots: map[uuid.UUID]*slot.Slot{}}
}

// wakerAdmits reports that a root which is due can be left to the waker, if there is no slot for it now.
func (h *Host) wakerAdmits(root store.Head) bool {
	return !h.config.OnDemand && root.Owner != h.Process()
}

func (w *waker) serve(ctx context.Context) {
	h := w.host
	getsNotices := h.lease.Session().Notices() != nil
	period := timerPoll
	if !getsNotices {
		period = fastPoll
	}
	poll := time.NewTicker(period)
	defer poll.Stop()
	checkOwned := time.NewTicker(h.config.Lease)
	defer checkOwned.Stop()
	for {
		if h.slots.Taken() > 0 {
			w.wakeOwned(ctx, store.Filter{Owner: h.Process(), Due: true})
		}
		if !h.config.OnDemand && !h.isClosing() {
			w.wakeUnowned(ctx)
			if !getsNotices {
				w.handovers.look(ctx, h)
			}
		}
		w.freeCache()
		select {
		case <-ctx.Done():
			return
		case <-w.lookNow:
		case <-poll.C:
		case <-checkOwned.C:
			// A claim whose answer was lost leaves a run owned here with no actor.
			w.wakeOwned(ctx, store.Filter{Owner: h.Process()})
		}
	}
}

// wakeOwned passes the roots that match to their actors.
func (w *waker) wakeOwned(ctx context.Context, filter store.Filter) {
	for head, err := range Heads(ctx, w.host.Store, filter) {
		if err != nil {
			w.host.StoreFailed(ctx, "find due runs", err)
			return
		}
		w.host.route(head.ID, wake{head: head})
	}
}

// wakeUnowned asks for slots for the due roots that this process defines, the longest due first.
func (w *waker) wakeUnowned(ctx context.Context) {
	h := w.host
	names := h.config.Catalog.Names()
	if h.config.OnScheduleDue != nil {
		names = append(slices.Clip(names), journal.ScheduleName)
	}
	if len(names) == 0 {
		return
	}
	// This is set first, so that a slot which is granted meanwhile has the waker look again.
	w.hasMore.Store(true)
	if w.inLine.Load() > longestLine/2 {
		return
	}
	maps.DeleteFunc(w.slots, func(_ uuid.UUID, s *slot.Slot) bool { return s.IsReleased() })
	due := store.Filter{Due: true, Unowned: true, Names: names, ByDue: true, Limit: 2 * longestLine}
	for head, err := range Heads(ctx, h.Store, due) {
		isForPeer := false
		if err == nil {
			isForPeer, err = h.LeavesToPeer(ctx, head)
		}
		if err != nil {
			h.StoreFailed(ctx, "find due runs", err)
			return
		}
		if head.Name == journal.ScheduleName {
			h.config.OnScheduleDue()
			continue
		}
		if w.inLine.Load() >= longestLine {
			return
		}
		if !isForPeer && w.slots[head.UID].IsReleased() {
			w.slots[head.UID] = w.askSlot(head)
		}
	}
	w.hasMore.Store(false)
}

// askSlot has a root woken once it has a slot.
func (w *waker) askSlot(head store.Head) *slot.Slot {
	h := w.host
	memory := memoryToLoad(head)
	wakeWith := func(s *slot.Slot) {
		h.route(head.ID, wake{head: head, slot: s})
		if w.inLine.Add(-1) == longestLine/2 && w.hasMore.Load() {
			w.lookNow.Ring()
		}
	}
	w.inLine.Add(1)
	return h.slots.Grant("due", memory, wakeWith)
}

// freeCache has the cached runs leave memory, if runs or requests wait for that.
func (w *waker) freeCache() {
	h := w.host
	runsWait := h.slots.Waiting() > 0 && h.slots.Taken() < h.config.MaxRunning
	if (runsWait || h.config.Capacity.Memory.RequestsWaiting() > 0) && h.cacheSlots.Taken() > 0 {
		h.broadcast(leaveCache{})
	}
}
