package actors

import (
	"context"
	"time"

	"github.com/legion-go/legion/internal/pace"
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
	// lines holds the due roots that wait here for a slot.
	lines *lines
	// handovers stands in for the peers' notices, where the store carries none.
	handovers handoverPoll
}

func newWaker(h *Host) *waker {
	w := &waker{host: h, lookNow: pace.NewBell()}
	w.lines = newLines(h, w.lookNow)
	return w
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
			w.lines.fill(ctx)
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

// freeCache has the cached runs leave memory, if runs or requests wait for that.
func (w *waker) freeCache() {
	h := w.host
	runsWait := h.slots.Waiting() > 0 && h.slots.Taken() < h.config.MaxRunning
	if (runsWait || h.config.Capacity.Memory.RequestsWaiting() > 0) && h.cacheSlots.Taken() > 0 {
		h.broadcast(leaveCache{})
	}
}
