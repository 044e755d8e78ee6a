package step

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
)

// A workflow is an agent whose one turn is a script, and has no model. Its calls are those of a snippet, with one
// difference: the function that carries a call out comes from the workflow's code. So after a load, no call of a
// workflow begins until the code has been replayed, and has been found to fit the journal.

// workflowTurn is the state of a workflow's turn, since it began or last started afresh.
type workflowTurn struct {
	// code stands for the workflow's function. Its script has the calls and their results. No entry makes or ends it.
	code  *call
	input json.RawMessage
	// earlierCalls counts the calls from before the last fresh start.
	earlierCalls int
	// earlierEffects lists those of them that may have changed something, if the workflow has a parent.
	earlierEffects []event.CallRecord

	// cancel is set once the workflow has been cancelled. It had made cancelledAfter calls by then.
	cancel         *event.CancelRequested
	cancelledAfter int
	// heldFor, unless empty, is why the code could not go on when it was last tried.
	heldFor   string
	heldSince time.Time

	// Live state.

	// fits reports that the open script has made all the calls of the journal.
	fits bool
	// awaits lists the calls that the script waited for when it last paused.
	awaits []*call
	// retryAt, unless zero, is when the code of a held workflow is tried again.
	retryAt time.Time
	// resumesOnFit reports that a resume waits for the replay, since only the code knows the calls' guarantees.
	resumesOnFit bool
}

func (n *node) isWorkflow() bool { return journal.IsWorkflow(n.name) }

// workflow returns nil unless n is a workflow that has not ended.
func (n *node) workflow() *workflowTurn {
	if n.turn == nil {
		return nil
	}
	return n.turn.workflow
}

// isWorkflowCode reports that c stands for a workflow's function.
func (c *call) isWorkflowCode() bool {
	return c.script != nil && c.turn != nil && c.turn.workflow != nil
}

// isOfWorkflow reports that a workflow made c.
func (c *call) isOfWorkflow() bool { return c.kind != "" }

// awaitsCode reports that c cannot go on until its workflow has been replayed.
func (c *call) awaitsCode() bool { return c.isOfWorkflow() && !c.turn.workflow.fits }

// advanceWorkflow replays a workflow's code, feeds it new results, or ends a wait that it is in.
func (r *Run) advanceWorkflow(n *node) {
	w := n.workflow()
	s := w.code.script
	switch {
	case w.code.inFlight, w.retryAt.After(r.now):
		// The code is running, or it is too soon to try it again.
	case n.def == nil:
		r.hold(n, &program.Hold{Reason: "this process does not define " + journal.Describe(n.name)})
	case s.isOpen && !s.hasNewResults():
		r.endAwaitedWait(w)
	case r.mayStart():
		r.start(w.code, runWorkflow(n))
	}
}

// runWorkflow returns the effect that gives the code the results that it has not had.
// If its script is not open, the effect opens it and gives it all of them, which replays it.
func runWorkflow(n *node) *RunWorkflow {
	w := n.workflow()
	s := w.code.script
	effect := &RunWorkflow{Key: w.code.key()}
	if !s.isOpen {
		effect.Program = n.def.program
		effect.Open = w.start()
		s.isOpen = true
		s.fed = 0
		s.made = 0
	}
	effect.Results = s.resultsFrom(s.fed)
	s.fed = len(s.results)
	w.retryAt = time.Time{}
	return effect
}

// start returns what the code needs to run from its beginning.
func (w *workflowTurn) start() *program.Start {
	code := w.code
	recorded := make([]event.CallMade, len(code.script.calls))
	for i, c := range code.script.calls {
		recorded[i] = c.asMade()
	}
	return &program.Start{
		AgentID:        code.node.id,
		Input:          w.input,
		Metadata:       code.turn.metadata,
		Now:            code.madeAt,
		Recorded:       recorded,
		Cancelled:      w.cancel != nil,
		CancelledAfter: w.cancelledAfter,
	}
}

// asMade returns the entry that made a workflow's call.
func (c *call) asMade() event.CallMade {
	return event.CallMade{
		Call:      c.id,
		Kind:      c.kind,
		Tool:      c.tool,
		Arguments: c.written,
		Sleep:     c.isSleep,
		ReadOnly:  c.isReadOnly,
		Undo:      c.isUndo,
	}
}

// resultsFrom returns the results of a workflow's calls, from the one at a position on.
func (s *script) resultsFrom(position int) []program.Result {
	results := make([]program.Result, 0, len(s.results)-position)
	for _, settlement := range s.results[position:] {
		c := s.calls[settlement.Index]
		results = append(results, program.Result{Settlement: settlement, Outcome: c.outcome, Cause: c.cause})
	}
	return results
}

// closeWorkflow has the owner end the code's goroutine. If the workflow goes on, the code is replayed.
func (r *Run) closeWorkflow(w *workflowTurn) {
	r.stop(w.code)
	w.forgetScript()
}

func (w *workflowTurn) forgetScript() {
	w.code.script.isOpen = false
	w.fits = false
	w.awaits = nil
}

// workflowPaused records what the code did with the results that it was fed.
func (r *Run) workflowPaused(n *node, result Result) {
	w := n.workflow()
	progress := result.Workflow
	hold := progress.Hold
	if result.Err != nil {
		hold = &program.Hold{Reason: "the code could not be run", Detail: result.Err.Error()}
	}
	if hold == nil {
		hold = r.checkProgress(n, progress)
	}
	if hold != nil {
		r.hold(n, hold)
		return
	}
	if w.heldFor != "" {
		r.emit(n, &event.Resumed{})
	}
	r.recordWorkflowCalls(n, progress.Calls)
	if !w.fits {
		r.workflowFits(n)
	}
	w.awaits = nil
	for _, index := range progress.Awaits {
		w.awaits = append(w.awaits, w.code.script.calls[index])
	}
	if progress.End != nil {
		r.endWorkflow(n, progress.End)
	}
}

// checkProgress returns why none of what the code did can be journaled, or nil if all of it can.
func (r *Run) checkProgress(n *node, progress program.Progress) *program.Hold {
	s := n.workflow().code.script
	limits := n.def.Limits
	for i, made := range progress.Calls {
		index := s.made + i
		isNew := index >= len(s.calls)
		if !isNew && s.calls[index].over {
			continue
		}
		problem := n.def.checkWorkflowCall(made)
		if isNew && !made.Undo && !made.Kind.IsInstant() && n.turn.heldByCalls > limits.SnippetResultBytes {
			problem = fmt.Errorf("the calls so far hold over %d bytes: start afresh sooner", limits.SnippetResultBytes)
		}
		if problem != nil {
			const format = "call %d, %s, cannot be made: %v"
			return &program.Hold{Reason: fmt.Sprintf(format, index+1, program.Describe(made.CallMade), problem)}
		}
	}
	end := progress.End
	if end == nil {
		return nil
	}
	if err := limits.checkJSON(end.Value); err != nil {
		return &program.Hold{Reason: "what the code returns cannot be stored: " + err.Error()}
	}
	hasDoneNothing := s.made+len(progress.Calls) == 0 && bytes.Equal(end.Value, n.workflow().input)
	if end.Outcome == program.StartsAfresh && hasDoneNothing {
		return &program.Hold{Reason: "the code starts afresh with the same input and no call, so it would never stop"}
	}
	return nil
}

// checkJSON refuses a value from a workflow's code that is past a limit.
func (l Limits) checkJSON(value json.RawMessage) error {
	if len(value) > l.ResultBytes {
		return fmt.Errorf("its %d bytes are over the limit of %d", len(value), l.ResultBytes)
	}
	return text.CheckDepth(value, l.JSONDepth)
}

// recordWorkflowCalls journals the calls that are new, and gives each open call what carries it out.
func (r *Run) recordWorkflowCalls(n *node, calls []program.Call) {
	w := n.workflow()
	s := w.code.script
	for _, made := range calls {
		if s.made == len(s.calls) {
			e := made.CallMade
			e.Call = w.code.id + "." + strconv.Itoa(w.earlierCalls+s.made+1)
			e.Arguments = json.RawMessage(text.Valid(string(e.Arguments)))
			r.emit(n, &e)
		}
		if c := s.calls[s.made]; !c.over {
			c.own = n.def.toolOfWorkflowCall(made)
		}
		s.made++
	}
}

// workflowFits lets the calls go on that have waited for the replay.
func (r *Run) workflowFits(n *node) {
	w := n.workflow()
	w.fits = true
	for _, c := range inOrder(n.calls) {
		c.markReady()
		if given := c.givenResult(); given != nil {
			r.takeGivenResult(c, given)
		} else if w.resumesOnFit {
			r.resumeCall(c)
		}
	}
	w.resumesOnFit = false
}

// endWorkflow ends the turn of a workflow whose function has returned, or has the function begin again.
func (r *Run) endWorkflow(n *node, end *program.End) {
	w := n.workflow()
	r.closeWorkflow(w)
	value := json.RawMessage(text.Valid(string(end.Value)))
	ended := event.TurnEnded{Outcome: end.Outcome}
	switch end.Outcome {
	case program.StartsAfresh:
		r.startAfresh(n, value)
		return
	case event.Replied:
		ended.Result = value
	case event.Cancelled:
		ended.By = w.cancel.By
		ended.Reason = w.cancel.Reason
	case event.Failed:
		ended.Reason = errorText(end.Error)
		ended.Cause = end.Cause
		// The error is the user's own text, which may quote a customer's data.
		r.warn(n, WarnTurnFailed, "the workflow returned an error, and its compensations have run")
	}
	if len(end.NotUndone) > 0 {
		notUndone := errorText("not undone: " + strings.Join(end.NotUndone, ", "))
		ended.Reason = strings.TrimPrefix(ended.Reason+"; "+notUndone, "; ")
		r.warn(n, "compensation given up", notUndone)
	}
	if hasOutlivedItsCall := n != r.root && n.parentCall == nil; hasOutlivedItsCall {
		r.tellOfCancelledWorkflow(n, ended, len(end.NotUndone) == 0)
	}
	r.endTurn(n, ended)
	if n == r.root && end.Outcome == event.Failed {
		r.addDelivery(journal.Delivery{Type: journal.DeliveryFailed, Error: ended.Reason})
	}
}

func (r *Run) startAfresh(n *node, input json.RawMessage) {
	t := n.turn
	e := &event.StartedAfresh{Calls: t.workflow.earlierCalls + len(t.workflow.code.script.calls), Usage: t.usage}
	e.Turn = t.number
	e.Message = event.Message{Content: string(input), Metadata: t.metadata, Caller: t.caller, Trace: t.trace}
	if n.parent != "" {
		e.Effects = r.changingCalls(n)
	}
	// The signals that are kept must be repeated. That waits until it saves a load as many entries, or
	// else a loop that takes one signal of a backlog each time would copy the rest each time.
	if n.seq-n.skip >= int64(len(n.signals)) {
		e.SkipsEarlier = true
		e.Signals = slices.Clone(n.signals)
	}
	r.emit(n, e)
}
