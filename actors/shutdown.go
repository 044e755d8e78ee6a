package actors

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/legion-go/legion/store"
)

// How long the later stages of a shutdown may take.
const (
	// interruptWait is for effects to answer their cancelled contexts.
	interruptWait = 500 * time.Millisecond
	// releaseWait is for the last writes, and for leaving the store.
	releaseWait = 3 * time.Second
	// handoverNews is how often peers are told of runs that were let go. Each time, they sweep.
	handoverNews = 250 * time.Millisecond
)

// Drain stops intake, gives steps in flight the grace period, interrupts the
// rest and lets every run go. Those that were not at rest stay running.
func (h *Host) Drain() error {
	h.refuse()
	empty := make(chan struct{})
	h.tree.Send(h.agents, notifyEmpty{empty})
	endsIn := func(s stage, wait time.Duration) bool {
		h.broadcast(s)
		return h.awaitEmpty(empty, wait)
	}
	if endsIn(draining, h.Grace) || endsIn(interruptingSafe, interruptWait) {
		return nil
	}
	if h.risksDoubt.Load() {
		if h.GraceBeforeDoubt > h.Grace {
			h.Log.Warn("the shutdown waits for a call that would be in doubt if it were cut short", "at_most", h.GraceBeforeDoubt)
		}
		if endsIn(haltingSafe, h.GraceBeforeDoubt-h.Grace-interruptWait) || endsIn(interrupting, interruptWait) {
			return nil
		}
	}
	if endsIn(halting, releaseWait) {
		return nil
	}
	return fmt.Errorf("%w: %d run(s) could not be let go, and will be recovered as after a crash", ErrUnavailable, len(h.slots))
}

// awaitEmpty reports whether every run was let go in time. Meanwhile it tells the peers of
// those that are, so that one slow call does not hold them all until the process has left.
func (h *Host) awaitEmpty(empty <-chan struct{}, wait time.Duration) bool {
	timeUp := time.After(wait)
	for {
		select {
		case <-empty:
			return true
		case <-timeUp:
			return false
		case <-time.After(handoverNews):
			if h.handedOver.Swap(false) {
				h.hub.announce(store.Notice{Kind: noticeGone})
			}
		}
	}
}

// stage is how far a shutdown has come.
type stage int

const (
	serving stage = iota
	// draining: nothing new starts, and the run is let go once nothing is in flight.
	draining
	// interruptingSafe: the contexts of the effects in flight are cancelled, but
	// for the calls that would then be in doubt.
	interruptingSafe
	// haltingSafe: the cancelled effects that are still in flight are given up.
	haltingSafe
	// interrupting: the contexts of all effects are cancelled.
	interrupting
	// halting: what is still in flight is given up.
	halting
)

func (s stage) handle(a *runActor) {
	a.stage = s
	if a.state != nil {
		a.state.Drain()
	}
	if s == interruptingSafe && a.risksDoubt() {
		a.host.risksDoubt.Store(true)
	}
	for key, f := range a.flights {
		switch isSafe := !f.wouldBeInDoubt(); {
		case s == interrupting, s == interruptingSafe && isSafe:
			f.cancel()
		case s == halting, s == haltingSafe && isSafe:
			a.stop(key)
		}
	}
}

// risksDoubt reports that the run has a call that would be in doubt if its result were not committed.
func (a *runActor) risksDoubt() bool {
	uncommitted := slices.AppendSeq(slices.Clone(a.recorded), maps.Values(a.flights))
	if a.sent != nil {
		uncommitted = append(uncommitted, a.sent.results...)
	}
	return slices.ContainsFunc(uncommitted, (*flight).wouldBeInDoubt)
}
