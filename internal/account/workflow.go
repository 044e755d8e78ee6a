package account

import (
	"fmt"
	"slices"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/story"
)

// workflowRun is what only a workflow's story has.
type workflowRun struct {
	// skipped counts the entries before the first that is told.
	skipped int64
	// heldFor is empty unless it is held.
	heldFor string
	// cancelling is set from a cancel until the end.
	cancelling *story.Cancel
}

const (
	// earlierEntries is the least that a story reads of what a workflow's loads skip. The most is twice that.
	earlierEntries = 1000
	// workflowCallsAtOnce is the default of max_parallel_calls, which a workflow cannot change.
	workflowCallsAtOnce = 100
)

// Unread returns how many leading entries the story of a head does without.
// It grows in large steps, so that the items of a workflow that starts afresh are seldom numbered anew.
func Unread(head store.Head) int64 {
	if !journal.IsWorkflow(head.Name) {
		return 0
	}
	return max(head.Skip/earlierEntries-1, 0) * earlierEntries
}

// openWorkflow has r read a workflow, and returns the entries to tell of.
// If some are unread, those begin with the first fresh start that repeats all that came before it.
func (r *reader) openWorkflow(entries [][]byte, unread int64) [][]byte {
	r.calls.tools.limit = workflowCallsAtOnce
	first := 0
	if unread > 0 {
		first = max(slices.IndexFunc(entries, skipsEarlier), 0)
	}
	r.seq = unread + int64(first)
	r.workflow = &workflowRun{skipped: r.seq}
	return entries[first:]
}

func skipsEarlier(body []byte) bool {
	entry, _, _ := journal.Decode(body) // One that cannot be read is no place to begin.
	afresh, ok := entry.(*event.StartedAfresh)
	return ok && afresh.SkipsEarlier
}

// withWorkflow passes over an entry that only a workflow has, if a damaged journal of an agent has it.
func (r *reader) withWorkflow(apply func()) {
	if r.workflow != nil {
		apply()
	}
}

// noun returns "workflow", or the word for the same thing of an agent.
func (r *reader) noun(ofAgent string) string {
	if r.workflow != nil {
		return "workflow"
	}
	return ofAgent
}

func (r *reader) startedAfresh(e *event.StartedAfresh) {
	r.turn = e.Turn
	if len(r.items) == 0 {
		const format = "The %d entries before this fresh start are left out here. The journal has them."
		r.note(story.Info, "Earlier rounds", fmt.Sprintf(format, r.workflow.skipped))
		for _, kept := range e.Signals {
			r.signalReceived(&kept)
		}
	}
	r.add(story.Item{Kind: story.Input, Title: "Started afresh", Text: e.Content})
}

func (r *reader) workflowCallMade(e *event.CallMade) {
	if e.Kind == event.KindChange || e.Kind == event.KindRetiredChange {
		r.note(story.Info, fmt.Sprintf("Takes the new side of the change %q", e.Tool), "")
	}
	if e.Kind.IsInstant() {
		// A new id shows where it is used, and a cancel in the end of its call.
		return
	}
	step := &story.Step{Name: e.Tool, Kind: e.Kind, Compensation: e.Undo, Call: e.Call, Arguments: string(e.Arguments)}
	c := &call{item: r.add(story.Item{Kind: story.Call, Step: step}), step: step}
	if e.ReadOnly && e.Kind != event.KindApproval {
		c.line = r.calls.tools
	}
	r.calls.byID[e.Call] = c
	c.makeReady()
}

func (r *reader) workflowHeld(e *event.WorkflowHeld) {
	r.workflow.heldFor = e.Reason
	r.calls.halted = true
	// A call that began as it was made goes on. Any other was waiting for the replay that has just failed.
	tools := r.calls.tools
	for _, c := range slices.Backward(slices.Clone(tools.presumed)) {
		if len(c.step.Attempts)+len(c.step.Waits) > 0 || c.presumedAt.After(c.item.At) {
			tools.putBack(c)
		}
	}
	r.note(story.Failure, "The workflow is held", e.Reason)
}

func (r *reader) workflowResumed() {
	title := "Resumed"
	if r.workflow.heldFor != "" {
		title = "The code fits, and the workflow goes on"
	}
	r.workflow.heldFor = ""
	r.note(story.Info, title, "")
}

func (r *reader) cancelRequested(e *event.CancelRequested) {
	r.workflow.cancelling = &story.Cancel{Turn: r.turn, By: e.By, Reason: e.Reason}
	title := "A cancel has come"
	if e.By != "" {
		title += " from " + e.By
	}
	r.note(story.Warning, title+", so only compensations begin from here on", e.Reason)
}

func (r *reader) workflowEnded() {
	r.workflow.heldFor = ""
	r.workflow.cancelling = nil
}

// isCancelledBy reports that an entry ends c because its workflow has given it up.
func (c *call) isCancelledBy(e *event.CallEnded) bool {
	return c.step.Kind != "" && e.Cause == event.CallCancelled
}

// stopCancelled ends the attempt of such a call. A read-only one had begun, unless it was cancelled as it became due.
func (r *reader) stopCancelled(c *call, end story.End) {
	if c.presumedAt.Before(r.at) {
		c.confirmStart()
	}
	// A read-only call is said to have done nothing even if it was under way.
	if end != story.NoEffect || c.line != nil {
		end = story.Stopped
	}
	r.endAttempt(c, end, "")
}
