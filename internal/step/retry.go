package step

import (
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
)

// A failed model call is made again after firstRetry, then twice as long each
// time. Past MaxRetries the run is let go, likewise from firstDeferral on.
const (
	firstRetry, longestRetry       = 500 * time.Millisecond, 30 * time.Second
	firstDeferral, longestDeferral = 30 * time.Second, 10 * time.Minute
	// longestHeld is the longest Retry-After that an owner waits out.
	longestHeld = time.Minute
)

func (r *Run) modelFailed(n *node, asked *Generate, err error) {
	class := &agent.ModelError{Retryable: true}
	errors.As(err, &class)
	e := &journal.ModelFailed{Error: errorText(err.Error())}
	switch {
	case class.TooLong:
		if e.Budget = n.smallerBudget(asked); e.Budget == 0 {
			r.failTurn(n, e.Error)
			return
		}
	case class.BadImage && asked.Through == 0 && n.history.hasSuspectImages():
		e.DropImages = true
		r.warn(n, "refused images left out", e.Error)
	case !class.Retryable:
		r.failTurn(n, e.Error)
		return
	default:
		wait, past := backoff(firstRetry, longestRetry, n.turn.retries), n.turn.retries-n.def.MaxRetries
		if past >= 0 {
			wait = backoff(firstDeferral, longestDeferral, past)
		}
		// The last byte of the UID spreads out the runs that failed together.
		wait = max(wait+wait/1024*time.Duration(n.uid[15]), class.RetryAfter)
		e.RetryAt, e.Deferred = r.now.Add(wait).Truncate(time.Millisecond), past >= 0 || wait > longestHeld
	}
	r.emit(n, e)
	if e.Deferred {
		r.warn(n, "run deferred", fmt.Sprintf("until %s: %s", e.RetryAt.Format(time.RFC3339), e.Error))
	}
}

func backoff(first, longest time.Duration, retries int) time.Duration {
	return min(first<<min(retries, 16), longest)
}

// smallerBudget returns a size for the request after one that was too long, or 0 if it cannot shrink.
func (n *node) smallerBudget(asked *Generate) int {
	sent := sizeOf(asked.Request.Messages...)
	budget := min(sent, n.limit()) * 6 / 10
	if budget < 5*leastKept || (asked.Through == 0 && sizeOf(n.history.fit(budget)...) >= sent) {
		return 0
	}
	return budget
}
