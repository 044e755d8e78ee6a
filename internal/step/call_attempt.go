package step

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
)

// attempts is what the journal says of the attempts at one call. Entries change it like this:
//
//	call_started        opens an attempt
//	call_reset          closes it, as proved to have done nothing
//	attempt_failed      closes it, and sets unanswered if it had no answer; another attempt follows
//	wait_started        changes nothing, so a call in doubt still may have run
//	wait_ended, resend  keeps what is unanswered, since nobody has looked
//	wait_ended, other   clears it all, since a person or a reconciler has looked
//	call_ended          ends the call
//
// An attempt that is open while no effect is in flight was lost with its process.
type attempts struct {
	// open reports that the last marker has no outcome.
	open bool
	// deadline is the last marker's.
	deadline time.Time
	// later and atMostOnce are the last marker's too.
	later      bool
	atMostOnce bool
	// unanswered reports that an earlier attempt ended with no answer.
	unanswered bool
	// failed counts the attempts that are used up.
	failed int
	// reruns counts how often the call was in doubt, and was then found not to have acted.
	reruns int
	// misfits counts the results from outside that its workflow could not read.
	misfits int
}

var (
	errProcessStopped  = outcome.Unanswered(journal.ProcessStopped + " before it had a result")
	errProcessShutDown = outcome.Unanswered(journal.ProcessShutDown + ", before it had a result")
)

// whyLost returns the error of an attempt at c that ended with its process, whether that is this one or the last.
func (c *call) whyLost() error {
	if c.cutByShutdown {
		return errProcessShutDown
	}
	return errProcessStopped
}

// isWanted reports whether another attempt at c is of any use. It is not if the code of c's snippet has just ended.
func (c *call) isWanted() bool {
	return c.snippet == nil || c.detached || c.snippet.script.ended == nil
}

// rule returns the rule that says what follows the attempt at c that is ending.
func (c *call) rule() outcome.Call {
	rule := outcome.Call{Guarantee: string(c.guarantee()), Unanswered: c.attempts.unanswered}
	if t := c.definition(); t != nil {
		hasAttemptLeft := c.attempts.failed+1 < t.retry.Attempts
		rule.MayRetry = c.isWanted() && hasAttemptLeft
		rule.Patient = t.Retry != nil
	}
	if c.awaitsResult() && (!rule.Patient || c.isLeftInDoubt()) {
		// The timeout says how long the user will wait, so it is repeated only if they have asked for retries.
		rule.MayRetry = false
	}
	return rule
}

// attemptFailed decides what follows an attempt that ended in an error.
func (r *Run) attemptFailed(c *call, err error) {
	kind := outcome.Of(err)
	switch c.rule().After(kind) {
	case outcome.Report:
		if c.isUndo && kind != outcome.Done {
			r.compensationFailed(c, err)
		} else {
			r.failWith(c, kind, err.Error())
		}
	case outcome.Retry:
		r.retryLater(c, err)
	case outcome.Doubt:
		if c.attempts.unanswered && kind != outcome.NoAnswer {
			err = fmt.Errorf("an earlier attempt had no answer, and the last one failed: %w", err)
		}
		r.leaveInDoubt(c, err)
	}
}

// compensationFailed follows an error that any other call would have ended with. Nobody could act on the error of a
// compensation, so it is tried again, and then left to a person.
func (r *Run) compensationFailed(c *call, err error) {
	if c.rule().MayRetry {
		r.retryLater(c, err)
		return
	}
	r.emit(c.node, &event.AttemptFailed{Call: c.id, Error: errorText(err.Error()), Outcome: outcome.Of(err)})
	r.startWait(c, event.WaitStarted{Kind: agent.WaitInDoubt, Known: agent.KnownFailed, Reason: errorText(err.Error())})
	r.warnOfDoubt(c, outcome.ForLog(outcome.Quoting("the compensation keeps failing", ": "+err.Error())))
}

// retryLater ends an attempt, and sets a timer for the next.
func (r *Run) retryLater(c *call, err error) {
	n := c.node
	policy := c.definition().retry
	at := r.nextAttemptAt(c, policy, outcome.Wait(err))
	failure := errorText(err.Error())
	r.emit(n, &event.AttemptFailed{Call: c.id, Error: failure, Outcome: outcome.Of(err)})

	count := fmt.Sprintf("attempt %d of %d failed", c.attempts.failed, policy.Attempts)
	r.startWait(c, event.WaitStarted{Kind: agent.WaitTimer, Reason: count + ": " + failure, Until: at})
	cause := fmt.Sprintf("%s, at %s: %s: %s", c.tool, at.Format(time.RFC3339), count, outcome.ForLog(err))
	r.warn(n, "call will be retried", cause)
}

// nextAttemptAt returns when c is tried again. Jitter cannot take that past the policy's bound, but a wait that the
// receiver asked for can.
func (r *Run) nextAttemptAt(c *call, policy agent.RetryPolicy, askedWait time.Duration) time.Time {
	wait := backoff(policy.Backoff, policy.MaxBackoff, c.attempts.failed)
	at := earliest(r.after(c.node, wait, 0), r.now.Add(policy.MaxBackoff))
	if asked := r.now.Add(askedWait); asked.After(at) {
		at = asked
	}
	return at.Truncate(time.Millisecond)
}

// attemptLost decides what follows an attempt whose process died or shut down. One that
// is safe to repeat runs again at once, since the receiver has not asked for a pause.
func (r *Run) attemptLost(c *call) {
	handover := r.draining || !r.afterCrash
	rule := c.rule()
	if handover {
		// A shutdown uses up no attempt.
		rule.MayRetry = c.isWanted()
	}
	runsAgain := c.guarantee() == agent.GuaranteeReadOnly || rule.After(outcome.NoAnswer) == outcome.Retry
	if !runsAgain {
		r.putInDoubt(c, c.whyLost())
		return
	}
	r.emitAttemptLost(c, handover)
	c.markReady()
}

func (r *Run) emitAttemptLost(c *call, handover bool) {
	r.emit(c.node, &event.AttemptFailed{
		Call:     c.id,
		Error:    c.whyLost().Error(),
		Outcome:  outcome.NoAnswer,
		Handover: handover,
	})
}

// resend ends c's wait so that it runs again. Unlike a person's retry, it does not claim that c has had no effect.
func (r *Run) resend(c *call, by string) {
	if r.strandCall(c) || !r.mayStart() {
		return
	}
	r.emit(c.node, &event.WaitEnded{Call: c.id, Request: c.wait.Request, Decision: event.Resend, By: by})
	if c.isTask {
		// It begins at once, since advanceCall takes a task that is neither in flight nor waiting for lost.
		r.begin(c)
	}
}
