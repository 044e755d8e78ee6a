package step

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
)

// openWorkflow gives the turn that has just been opened its function.
func (n *node) openWorkflow(input string, at time.Time) {
	t := n.turn
	code := n.addCall(strconv.FormatInt(t.number, 10), n.name, nil, at)
	code.script = &script{}
	t.workflow = &workflowTurn{code: code, input: json.RawMessage(input)}
}

// applyStartedAfresh leaves n as it is after a load that begins with this entry.
func (n *node) applyStartedAfresh(e *event.StartedAfresh, at time.Time) {
	n.forgetWorkflowCode()
	n.histories = histories{shared: &history{}}
	n.keptKeys = nil
	n.applyTurnStarted(&e.TurnStarted, at)
	n.turn.usage = e.Usage
	if w := n.workflow(); w != nil {
		w.earlierCalls = e.Calls
		w.earlierEffects = e.Effects
	}
	if e.SkipsEarlier {
		n.skip = n.seq - 1
		n.signals = slices.Clone(e.Signals)
	}
}

func (n *node) forgetWorkflowCode() {
	if w := n.workflow(); w != nil {
		n.forget(w.code)
	}
}

func (n *node) applyWorkflowCallMade(w *workflowTurn, e *event.CallMade, at time.Time) {
	s := w.code.script
	c := n.applyCallMade(w.code, e, at)
	c.kind = e.Kind
	c.isReadOnly = e.ReadOnly
	c.isUndo = e.Undo
	if e.Kind.IsInstant() {
		s.unanswered--
		n.forget(c)
	}
	var index int
	if e.Kind == event.KindCancel && json.Unmarshal(e.Arguments, &index) == nil {
		s.calls[index].markCancelled()
	}
}

func (c *call) markCancelled() {
	c.isCancelled = true
	c.markReady()
}

func (n *node) applyCancelRequested(w *workflowTurn, e *event.CancelRequested) {
	w.cancel = e
	w.cancelledAfter = len(w.code.script.calls)
	for _, c := range inOrder(n.calls) {
		if c.isOfWorkflow() && !c.isUndo {
			c.markCancelled()
		}
	}
}

func (n *node) applyWorkflowHeld(w *workflowTurn, e *event.WorkflowHeld, at time.Time) {
	if w.heldFor == "" {
		w.heldSince = at
	}
	w.heldFor = e.Reason
	n.lastError = "held: " + e.Reason
}

// withWorkflow applies an entry to n's workflow, and passes over it if there is none.
func (n *node) withWorkflow(apply func(*workflowTurn)) {
	if w := n.workflow(); w != nil {
		apply(w)
	}
}

// noteEndOfWorkflow has a workflow's head say how it ended. That end is final, so it is idle and not failed.
func (n *node) noteEndOfWorkflow(e *event.TurnEnded) {
	n.clearFailure()
	switch {
	case e.Outcome == event.Failed:
		n.lastError = journal.WorkflowFailed + ": " + cmp.Or(e.Reason, "no reason given")
	case e.Outcome == event.Cancelled && e.Reason != "":
		n.lastError = journal.WorkflowCancelled + ": " + e.Reason
	case e.Outcome == event.Cancelled:
		n.lastError = journal.WorkflowCancelled
	}
}
