package legion

import (
	"context"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
)

// Cancel ends a root's open or failed turn, with its sub-agents and background
// tasks, and returns once that is stored. Messages that were queued still get
// their turns. A call that was under way stays pending, in doubt, unless its tool is safe to repeat.
// A turn that ends before its process hears of the cancel keeps its reply.
// With nothing to cancel it returns [ErrNotRecoverable].
func (rt *Runtime) Cancel(ctx context.Context, id string, options ...DecisionOption) error {
	d, err := rt.decisionOf(options, 0)
	if err != nil {
		return err
	}
	head, err := rt.findRoot(ctx, id)
	if err != nil {
		return err
	}
	hasTurn := head.Execution != nil || head.Messages > head.Turn || head.Status == Failed
	// A background task that waits to be retried shows only in the wake-up time.
	mayHaveTask := head.Status == Running || !head.WakeAt.IsZero()
	if !hasTurn && !mayHaveTask {
		return refuse(ErrNotRecoverable, "%s has no open turn to cancel", id)
	}
	cancel := journal.Cancel{Turn: openTurn(head), By: d.by, Reason: d.reason}
	return rt.signal(ctx, head, journal.Signal{Cancel: &cancel}, uuid.New(), d)
}
