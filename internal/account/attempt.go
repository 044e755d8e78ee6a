package account

import (
	"strings"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/story"
)

// lastAttempt returns nil if c has had none.
func (c *call) lastAttempt() *story.Attempt {
	if len(c.step.Attempts) == 0 {
		return nil
	}
	return &c.step.Attempts[len(c.step.Attempts)-1]
}

func (c *call) hasOpenAttempt() bool {
	last := c.lastAttempt()
	return last != nil && last.End == ""
}

// isAccepted reports that another system has c's work, and has not said what became of it.
func (c *call) isAccepted() bool {
	last := c.lastAttempt()
	return last != nil && isAccepted(*last)
}

func isAccepted(a story.Attempt) bool { return a.End == story.Accepted }

func (c *call) begin(at time.Time) {
	c.step.Attempts = append(c.step.Attempts, story.Attempt{From: at})
	c.step.State = story.Running
	c.decision = ""
}

// confirmStart takes c out of its line. If it was presumed to be under way, it now has that attempt.
func (c *call) confirmStart() {
	if at := c.leaveLine(); !at.IsZero() {
		c.begin(at)
	}
}

// endAttempt ends c's open attempt, if it has one. One that was accepted gets its outcome, and keeps its times.
func (r *reader) endAttempt(c *call, end story.End, failure string) {
	r.releaseSlot(c)
	last := c.lastAttempt()
	if c.hasOpenAttempt() {
		last.To = r.at
	}
	if c.hasOpenAttempt() || c.isAccepted() {
		last.End = end
		last.Error = failure
	}
}

func (r *reader) releaseSlot(c *call) {
	if c.holdsSlot {
		c.holdsSlot = false
		r.calls.tools.marked--
	}
}

// endOf returns how an attempt ended that an entry has an error for.
func endOf(outcome event.CallOutcome, failure string) story.End {
	switch {
	case strings.HasPrefix(failure, journal.ProcessShutDown):
		return story.Stopped
	case strings.HasPrefix(failure, journal.ProcessStopped):
		return story.Interrupted
	case outcome == event.CallDone:
		return story.Succeeded
	case outcome == event.CallNoAnswer:
		return story.NoAnswer
	case outcome.DidNothing():
		return story.NoEffect
	case outcome == "" && strings.HasPrefix(failure, "not run: "):
		// Format version 1 has no outcomes.
		return story.NoEffect
	default:
		return story.Erred
	}
}

// IsCutShort reports that an attempt was stopped or lost before it could answer.
func IsCutShort(a story.Attempt) bool { return a.End == story.Stopped || a.End == story.Interrupted }

// stateAfter returns the state of a step whose last attempt ended so, and that has no other to come.
func stateAfter(end story.End) story.State {
	switch end {
	case "":
		return story.Running
	case story.Succeeded:
		return story.Done
	case story.Erred:
		return story.Failed
	case story.NoEffect:
		return story.NotRun
	default:
		return story.Unanswered
	}
}

// Runs returns how many of the attempts are known to have begun, and how many may have, those included.
// One that is proved to have done nothing is in neither count.
func Runs(attempts []story.Attempt) (least, most int) {
	for _, a := range attempts {
		if a.End == story.NoEffect {
			continue
		}
		most++
		if a.End != story.Interrupted {
			least++
		}
	}
	return least, most
}

func repeatOf(attempts []story.Attempt) story.Repeat {
	switch least, most := Runs(attempts); {
	case least > 1:
		return story.RanAgain
	case most > 1:
		return story.MayHaveRunAgain
	default:
		return ""
	}
}

// markRepeats says of a call whether it ran again, and of each attempt whether it was such a repeat.
func markRepeats(step *story.Step) {
	step.Repeat = repeatOf(step.Attempts)
	ranBefore := false
	for i, a := range step.Attempts {
		if a.End != story.NoEffect {
			step.Attempts[i].Again = ranBefore
			ranBefore = true
		}
	}
}
