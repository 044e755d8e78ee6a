package step

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
)

// attempts is what the journal says of the tries at one call. Entries move it like this:
//
//	call_started        opens an attempt
//	call_reset          closes it, as proved to have done nothing
//	attempt_failed      closes it, and sets unanswered if it had no answer. Another follows
//	wait_started        in doubt: changes nothing, so the call still may have run
//	wait_ended, resend  keeps what is unanswered, since nobody has looked
//	wait_ended, other   clears it all, since a person or a reconciler has
//	call_ended          ends the call
//
// An attempt that is open while no effect is in flight was lost with its process.
type attempts struct {
	// open reports that the last marker has no outcome. deadline is that marker's.
	open     bool
	deadline time.Time
	// unanswered reports that an earlier attempt ended with no answer.
	unanswered bool
	// failed counts the attempts that are used up.
	failed int
	// reruns counts how often the call was in doubt, and was then found not to have acted.
	reruns int
}

var errProcessStopped = outcome.Unanswered("the process that ran it stopped before it had a result")

// isWanted reports that no snippet that has ended is all that waits for c.
func (c *call) isWanted() bool {
	return c.snippet == nil || c.detached || c.snippet.script.ended == nil
}

// standing returns what the rule for outcomes needs to know of c, whose latest attempt is ending.
func (c *call) standing() outcome.Call {
	standing := outcome.Call{Guarantee: string(c.guarantee()), Unanswered: c.attempts.unanswered}
	if t := c.definition(); t != nil {
		standing.MayRetry = c.isWanted() && c.attempts.failed+1 < t.retry.Attempts
		standing.Patient = t.Retry != nil
	}
	return standing
}

// attemptFailed decides what follows an attempt that ended in an error.
func (r *Run) attemptFailed(c *call, err error) {
	kind := outcome.Of(err)
	switch c.standing().After(kind) {
	case outcome.Report:
		r.failAs(c, kind, err.Error())
	case outcome.Retry:
		r.retryLater(c, err)
	case outcome.Doubt:
		if c.attempts.unanswered && kind != outcome.NoAnswer {
			err = fmt.Errorf("an earlier attempt had no answer, and the last one failed: %w", err)
		}
		if c.isTask {
			r.taskInDoubt(c, err)
		} else {
			r.doubt(c, err)
		}
	}
}

// retryLater puts a timer on c for its next attempt.
func (r *Run) retryLater(c *call, err error) {
	n, policy := c.node, c.definition().retry
	wait := backoff(policy.Backoff, policy.MaxBackoff, c.attempts.failed)
	// The spread between runs may lengthen a wait, but not past its bound.
	at := earliest(r.after(n, wait, 0), r.now.Add(policy.MaxBackoff))
	if asked := r.now.Add(outcome.Wait(err)); asked.After(at) {
		at = asked
	}
	at = at.Truncate(time.Millisecond)

	failure := errorText(err.Error())
	r.emit(n, &event.AttemptFailed{Call: c.id, Error: failure, Outcome: outcome.Of(err)})
	tally := fmt.Sprintf("attempt %d of %d failed", c.attempts.failed, policy.Attempts)
	r.startWait(c, event.WaitStarted{Kind: agent.WaitTimer, Reason: tally + ": " + failure, Until: at})
	r.warn(n, "call will be retried", fmt.Sprintf("%s, at %s: %s: %s", c.tool, at.Format(time.RFC3339), tally, outcome.ForLog(err)))
}

// attemptLost decides what follows an attempt whose process died or shut down. One that
// is safe to repeat runs again at once, since the receiver has not asked for a pause.
func (r *Run) attemptLost(c *call) {
	handover := r.draining || !r.afterCrash
	standing := c.standing()
	if handover {
		standing.MayRetry = c.isWanted()
	}
	if c.guarantee() != agent.GuaranteeReadOnly && standing.After(outcome.NoAnswer) != outcome.Retry {
		r.doubt(c, errProcessStopped)
		return
	}
	r.emit(c.node, &event.AttemptFailed{Call: c.id, Error: errProcessStopped.Error(), Outcome: outcome.NoAnswer, Handover: handover})
	c.node.ready = append(c.node.ready, c)
}

// resend ends c's wait so that it runs again, with no claim that it had no effect so far.
func (r *Run) resend(c *call, by string) {
	if !r.mayStart() {
		return
	}
	r.emit(c.node, &event.WaitEnded{Call: c.id, Request: c.wait.Request, Decision: event.Resend, By: by})
	if c.isTask {
		// A task that is found neither running nor waiting would be taken for lost.
		r.begin(c)
	}
}

// markBegun gives a marker to each open call of a turn that format version 1 left
// interrupted. Such a call may have begun without one.
func (r *Run) markBegun(n *node) {
	for _, c := range inOrder(n.calls) {
		if c.mayHaveRunUnmarked() {
			timeout := time.Minute
			if t := c.definition(); t != nil {
				timeout = t.Timeout
			}
			r.emit(n, &event.CallStarted{Call: c.id, Deadline: r.now.Add(timeout)})
		}
	}
	n.lacksMarkers = false
}

// mayHaveRunUnmarked reports a call that format version 1 may have begun with no marker.
func (c *call) mayHaveRunUnmarked() bool {
	isToolCall := c.script == nil && !c.isSleep && c.childID == ""
	isUnderWay := c.wait == nil && c.report == nil && !c.mayHaveRun()
	return isToolCall && isUnderWay && (c.node.lacksMarkers || c.isTask) && !c.onlyReads()
}
