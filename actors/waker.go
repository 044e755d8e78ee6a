package actors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

const (
	// timerPoll is how often a process that gets notices looks for timers that are due.
	timerPoll = time.Second
	// fastPoll is how often one that gets none looks for anything new.
	fastPoll = 100 * time.Millisecond
	// pageSize is how many heads one query reads.
	pageSize = 500
)

// waker claims the roots whose wake-up time has come, and tells the runs that
// this process owns of what other processes have posted to them.
type waker struct {
	host *Host
	bell pace.Bell
	// starved records that a run was passed over for want of a slot; changes counts the calls of slotsChanged.
	starved atomic.Bool
	changes atomic.Uint64
}

func newWaker(h *Host) *waker { return &waker{host: h, bell: pace.NewBell()} }

// starve has the waker look again at the first change since changes was read.
func (w *waker) starve(changes uint64) {
	if w.starved.Store(true); w.changes.Load() != changes {
		w.bell.Ring()
	}
}

// slotsChanged follows the return of a slot, and a claim: until that is
// committed, its run holds a slot and is still listed as wanting one.
func (w *waker) slotsChanged() {
	if w.changes.Add(1); w.starved.Swap(false) {
		w.bell.Ring()
	}
}

func (w *waker) serve(ctx context.Context) {
	h := w.host
	period := timerPoll
	if h.lease.session.Notices() == nil {
		period = fastPoll
	}
	poll, audit := time.NewTicker(period), time.NewTicker(h.Lease)
	defer poll.Stop()
	defer audit.Stop()
	for {
		names := h.Catalog.Names()
		if len(h.slots) > 0 {
			w.wake(ctx, store.Filter{Due: true, Owner: h.Process()})
		}
		if !h.OnDemand && len(names) > 0 && h.closing.Err() == nil {
			w.wake(ctx, store.Filter{Due: true, Unowned: true, Names: names})
		}
		select {
		case <-ctx.Done():
			return
		case <-w.bell:
		case <-poll.C:
		case <-audit.C:
			// A claim whose answer was lost leaves a run owned here with no actor.
			w.wake(ctx, store.Filter{Owner: h.Process()})
		}
	}
}

// wake passes the roots that match to their actors. It leaves a store that
// fails to the next poll: the lease keeper reports the outage.
func (w *waker) wake(ctx context.Context, filter store.Filter) {
	h := w.host
	changes := w.changes.Load()
	room := cap(h.slots) - len(h.slots)
	if filter.Unowned && room == 0 {
		w.starve(changes)
		return
	}
	for head, err := range Heads(ctx, h.Store, filter) {
		if err != nil {
			return
		}
		if filter.Unowned {
			if room--; room < 0 {
				w.starve(changes)
				return
			}
		}
		h.route(head.ID, wake{head})
	}
}
