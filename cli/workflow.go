package cli

import (
	"strings"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/event"
)

// How a workflow reads once it has ended, or while its code cannot go on.
const (
	statusDone      = "done"
	statusFailed    = "failed"
	statusCancelled = "cancelled"
	statusHeld      = "held"
)

// endOf returns how a workflow has ended, or "" for one that has not, and for a conversation.
func endOf(s legion.Summary) string {
	if s.Outcome == event.Replied {
		return statusDone
	}
	return string(s.Outcome)
}

// reasonForEnd returns why a workflow failed or was cancelled, or "" if no reason is known.
func reasonForEnd(s legion.Summary) string {
	if s.LastError == nil {
		return ""
	}
	_, reason, _ := strings.Cut(*s.LastError, ": ")
	return reason
}

// describeEnd says in a sentence how a workflow has ended.
func describeEnd(s legion.Summary) string {
	sentence := "workflow " + s.AgentID
	switch s.Outcome {
	case event.Failed:
		sentence += " failed"
	case event.Cancelled:
		sentence += " was cancelled"
	default:
		sentence += " is done"
	}
	if reason := reasonForEnd(s); reason != "" {
		sentence += ": " + reason
	}
	return sentence
}

const endIsFinal = "That end is final. To run the workflow again, start it under another id."

// errEnded refuses a command that needs a workflow which has not ended.
func errEnded(s legion.Summary) problem {
	return problemf(exitNothing, "%s\n%s", describeEnd(s), endIsFinal)
}

// heldPrefix begins the error of a workflow that is held.
const heldPrefix = "held: "

// reasonForHold returns the error of a held run without the word that its status already says.
func reasonForHold(runError string) string { return strings.TrimPrefix(runError, heldPrefix) }

const remedyForHold = "Nothing is lost or undone. Fix the code, or go back to the version that started the run.\n" +
	"A server with that code carries the run on by itself."

// errHeld reports a run that a workflow's code holds up.
func (c *command) errHeld(id, runError string) problem {
	cause := id + " cannot go on, since " + runError
	if strings.HasPrefix(runError, heldPrefix) {
		cause = id + " is " + runError
	}
	return problemf(exitFailed, "%s\n%s", cause, remedyForHold).withNext(c.commandLine("resume", id))
}

// kindOf names what a run is a run of.
func kindOf(s legion.Summary) string {
	if s.Workflow {
		return "workflow"
	}
	return "agent"
}
