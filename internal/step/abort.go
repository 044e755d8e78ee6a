package step

import (
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// Abort plans the failure of a run from its heads alone, for a run that cannot
// be loaded or whose steps keep taking down their actor or their process.
// The open turn stays, for resume. Descendants are those marked running.
func Abort(def *Definition, root store.Head, descendants []store.Head, reason string, now time.Time) Plan {
	n := newNode(root.UID, root.ID, root.Name, "")
	n.def, n.seq, n.turns = def, root.Seq, root.Turn
	r := &Run{root: n}
	r.Tick(now)
	reason = errorText(reason)
	r.emit(n, &event.TurnFailed{Turn: root.Turn, Error: reason})
	r.notify(journal.Delivery{Type: journal.DeliveryFailed, Error: reason})

	p := r.plan
	for _, h := range append([]store.Head{root}, descendants...) {
		change := store.Change{UID: h.UID, Checkpoint: h.Checkpoint}
		change.Status = store.Failed
		if e := journal.ReadExecution(h.Execution); e != nil {
			e.Phase = journal.PhaseFailed
			change.Execution = e.Bytes()
		}
		p.Changes, p.IDs = append(p.Changes, change), append(p.IDs, h.ID)
	}
	p.Changes[0].Seq, p.Changes[0].Entries, p.Changes[0].LastError = n.seq, n.entries, reason
	// What waits in the inbox gets its turn, unless trying that has just failed in the same way.
	if (root.Messages > root.Turn || root.Signals > root.SignalsRead) && reason != root.LastError {
		p.WakeAt = r.now
	}
	p.Changed, p.Progress, p.Resting = true, true, true
	p.Ended = []Reply{{Turn: root.Turn, Outcome: event.Failed, Reason: reason}}
	return p
}
