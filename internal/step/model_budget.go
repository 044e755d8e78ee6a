package step

import (
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/event"
)

// A tenant's budget is shared by the runs of all processes, so only the store knows what is left of it. The owner
// asks just before it would send a request. If the answer is no, the effect ends with a [BudgetError] instead.

// BudgetError is the result of a model call that was not made, for the sake of its tenant's budget.
type BudgetError struct {
	Reason string
	// RetryAfter is when the budget has room again. If it is zero, waiting would not help, and the turn fails.
	RetryAfter time.Duration
}

func (e *BudgetError) Error() string { return e.Reason }

// ErrBudgetReserved is the result of a model call that was not made, since the tenant's other calls have reserved the
// rest of its budget. Nothing is journaled. The call is planned again, and waits at the gate.
var ErrBudgetReserved = errors.New("the rest of the tenant's budget is reserved")

// CheckCountable refuses a call whose cost would not count against a budget.
func (g *Generate) CheckCountable() error {
	if g.Model.price != nil {
		return nil
	}
	const format = "the tenant's budget cannot be kept, since model %q has no price: set one in prices"
	return &BudgetError{Reason: fmt.Sprintf(format, g.Model.Name)}
}

// overBudget puts a turn off whose model call was not made. It asks again as
// often as after an outage, so that it notices a budget that has been raised.
func (r *Run) overBudget(n *node, asked *Generate, refusal *BudgetError) {
	r.rechecksBudget = false
	if refusal.RetryAfter == 0 {
		r.failTurn(n, refusal.Reason)
		return
	}
	wait := min(backoff(firstDeferral, longestDeferral, n.turn.modelCalls.deferrals), refusal.RetryAfter)
	e := &event.ModelFailed{
		Model:    asked.Model.Name,
		Cause:    event.OverBudget,
		Error:    refusal.Reason,
		RetryAt:  r.after(n, max(wait, firstRetry), 0),
		Deferred: true,
	}
	if !n.turn.overBudget {
		// Thousands of runs may ask again and again for a day, so each is logged once.
		r.warn(n, WarnRunDeferred, fmt.Sprintf("until %s: %s", e.RetryAt.Format(time.RFC3339), e.Error))
	}
	r.emit(n, e)
}

// RecheckBudget has a turn that is put off for its tenant's budget try again now. A message
// that waits behind that turn was taken only because the budget has room, and should not wait for long.
func (r *Run) RecheckBudget() { r.rechecksBudget = true }

// isTooSoonForModel reports that a turn waits before its next model call.
func (r *Run) isTooSoonForModel(t *turn) bool {
	isExcused := t.overBudget && r.rechecksBudget
	return t.retryAt.After(r.now) && !isExcused
}
