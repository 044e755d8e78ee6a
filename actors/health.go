package actors

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// failureCounts is how long a write that failed keeps a host from being ready, unless one like it succeeds.
// It must end by itself, since a host that is not ready may be sent nothing more to write.
const failureCounts = 5 * time.Second

// failedWrites holds, for each call that changes the store, its last failure if it has not succeeded since.
// A full disk can refuse those calls while it still takes renewals, which need no more room.
type failedWrites struct {
	mu     sync.Mutex
	byCall map[string]failedWrite
}

type failedWrite struct {
	err error
	at  time.Time
}

// note takes the outcome of a call.
func (f *failedWrites) note(call string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		delete(f.byCall, call)
		return
	}
	if f.byCall == nil {
		f.byCall = map[string]failedWrite{}
	}
	f.byCall[call] = failedWrite{err: err, at: time.Now()}
}

// recent returns a failure that came after a time and still counts, or nil.
func (f *failedWrites) recent(after time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for call, failure := range f.byCall {
		if failure.at.After(after) && time.Since(failure.at) < failureCounts {
			return fmt.Errorf("%s: %w", call, failure.err)
		}
	}
	return nil
}

// Ready returns nil if the store takes this process's writes, and otherwise [ErrUnavailable].
func (h *Host) Ready(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(h.closing, cancel)
	defer stopWatching()

	err := h.lease.Check(ctx)
	if err == nil {
		err = h.failedWrites.recent(h.lease.OutageEnded())
	}
	switch {
	case h.isClosing():
		return ErrClosed
	case err != nil:
		return Unavailable(ctx, err)
	default:
		return nil
	}
}

// StoreFailed reports a call of the store that failed and is left to a loop's next round. It passes over one that
// failed because the loop, whose context is ctx, was stopped.
func (h *Host) StoreFailed(ctx context.Context, call string, err error) {
	if !errors.Is(ctx.Err(), context.Canceled) {
		h.config.Trouble.Report(trouble.Fault{Kind: trouble.StoreFailed, Subject: call, Cause: err})
	}
}

// WentBack reports that the store has lost some of an agent's journal.
func (h *Host) WentBack(agentID string, cause error) {
	fault := trouble.Fault{Kind: trouble.StoreWentBack, AgentID: agentID, Subject: h.Store.String(), Cause: cause}
	h.config.Trouble.Report(fault)
}

// wentBack returns an error if stored, a root's head as the store has it now, is behind what was committed before.
func wentBack(committed, stored store.Head) error {
	switch {
	case stored.UID != committed.UID:
		return nil
	case stored.Seq < committed.Seq:
		return fmt.Errorf("the journal had %d entries, and now has %d", committed.Seq, stored.Seq)
	case stored.Epoch < committed.Epoch, stored.Epoch == committed.Epoch && stored.Writes < committed.Writes:
		return errors.New("the run's last claim or write is gone")
	default:
		return nil
	}
}

// explainLoss finds out, in the background, why a write to a run that this process claimed at a time was fenced.
// Most often another process has taken the run over. Committed is the head as of the write before.
func (h *Host) explainLoss(committed store.Head, claimedAt time.Time) {
	go func() {
		ctx, cancel := context.WithTimeout(h.alive, storeTimeout)
		defer cancel()
		var stored store.Head
		err := panics.Try(func() (err error) {
			stored, err = Find(ctx, h.Store, committed.ID)
			return err
		})
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			h.StoreFailed(ctx, "read a run that was lost", err)
		}
		h.reportLoss(committed, stored, errors.Is(err, store.ErrNotFound) && h.HasLease(claimedAt))
	}()
}

// reportLoss logs why a run is no longer this process's, given its head in the store.
// Vanished reports that it has none, although nobody could have deleted it.
func (h *Host) reportLoss(committed, stored store.Head, vanished bool) {
	cause := wentBack(committed, stored)
	if vanished {
		cause = errors.New("the run is gone")
	}
	if cause == nil {
		h.config.Log.Warn("lost a run to another process", "agent_id", committed.ID)
		return
	}
	h.WentBack(committed.ID, cause)
	if stored.Owner == h.Process() {
		h.route(stored.ID, wake{head: stored})
	}
}
