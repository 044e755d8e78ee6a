package actors

import (
	"context"
	"time"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// handOver sets when a run that is let go at a shutdown is next due. One that
// is under way has no wake-up time, which leaves it to recovery.
func (a *runActor) handOver(c *commit) {
	w := &c.write
	if c.plan.Keep {
		w.WakeAt = time.Time{}
	}
	root := w.Changes[0]
	execution := journal.ReadExecution(root.Execution)
	betweenTurns := execution == nil || execution.Phase == journal.PhaseFailed
	if a.head.Signals > w.SignalsRead || (betweenTurns && a.head.Messages > root.Turn) {
		w.WakeAt = a.host.Now()
	}
}

// letGoUnloaded releases a run as it was claimed, when there is no time to load it.
func (a *runActor) letGoUnloaded() {
	plan := step.Plan{Changes: []store.Change{{UID: a.head.UID, Checkpoint: a.head.Checkpoint}}, IDs: []string{a.id}, Keep: true}
	a.sent = &commit{plan: plan, write: a.writeFor(plan, true)}
	a.handOver(a.sent)
	a.send()
}

// abort fails a doomed run from its heads, without its state.
func (a *runActor) abort() {
	a.state = nil
	a.discard()
	h, filter := a.host, store.Filter{Root: a.id, Status: store.Running}
	done := reply(a, func(a *runActor, descendants []store.Head, err error) {
		if a.failed(err, nil) {
			return
		}
		plan := step.Abort(h.Catalog.Get(a.head.Name), a.head, descendants, a.doom.Error(), h.Now())
		a.sent = &commit{plan: plan, write: a.writeFor(plan, true), aborts: true}
	})
	go func() {
		ctx, cancel := context.WithTimeout(h.alive, storeTimeout)
		defer cancel()
		var descendants []store.Head
		err := panics.Try(func() (err error) {
			descendants, err = h.Store.List(ctx, filter)
			return err
		})
		done(descendants, err)
	}()
}
