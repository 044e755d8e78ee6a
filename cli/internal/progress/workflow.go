package progress

import (
	"cmp"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

// undoPrefix begins the name of a compensation.
const undoPrefix = "undo: "

// CallName names a call of a workflow, as in "undo: void label". For any other call it returns the tool.
func CallName(kind event.CallKind, tool string, isUndo bool) string {
	switch {
	case isUndo:
		return undoPrefix + tool
	case kind == event.KindSignal:
		return fmt.Sprintf("signal %q", tool)
	case kind == event.KindAgent, kind == event.KindWorkflow, kind == event.KindApproval:
		return string(kind) + " " + tool
	}
	return cmp.Or(tool, "sleep")
}

// callMade describes a call of a snippet or a workflow. One that only waits is told by the entry of its wait.
func (n *Narrator) callMade(agentID string, e *event.CallMade) []Note {
	if e.Kind == event.KindChange {
		return []Note{note(markInfo, "takes the new side of the change", e.Tool)}
	}
	if e.Kind.IsInstant() {
		return nil
	}
	made := n.begin(call{agentID: agentID, id: e.Call}, CallName(e.Kind, e.Tool, e.Undo), string(e.Arguments))
	switch {
	case e.Kind == event.KindSignal, e.Kind == event.KindSleep:
		return nil
	case e.Undo:
		made.Mark = markUndoing
	}
	return []Note{made}
}

func waitStarted(e *event.WaitStarted) Note {
	until := ""
	if !e.Until.IsZero() {
		until = "until " + clockTime(e.Until)
	}
	switch e.Kind {
	case agent.WaitSignal:
		return note(markWaiting, fmt.Sprintf("waits for the signal %q", e.Signal), until)
	case agent.WaitResult:
		return note(markWaiting, e.Tool+" waits for its result", until)
	case agent.WaitTimer:
		return note(markWaiting, cmp.Or(e.Tool, "sleep")+" waits:", "timer "+until)
	}
	if e.Known == agent.KnownDone {
		return note(markWaiting, e.Tool+" waits:", "for a result that can be used")
	}
	return note(markWaiting, e.Tool+" waits:", string(e.Kind))
}

// clockTime leaves the date out of a time of today.
func clockTime(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// describeWorkflow returns the note of an entry about a workflow as a whole, or about a signal, if it is one.
func describeWorkflow(entry event.Data) (Note, bool) {
	switch e := entry.(type) {
	case *event.WorkflowHeld:
		return note(markWarning, "held:", e.Reason), true
	case *event.CancelRequested:
		return note(markWarning, "cancel requested", byWhom(e.By, e.Reason)), true
	case *event.StartedAfresh:
		return note(markResumed, "starts afresh", e.Content), true
	case *event.SignalReceived:
		return note(markInfo, fmt.Sprintf("signal %q sent", e.Name), byWhom(e.By, string(e.Value))), true
	}
	return Note{}, false
}

// workflowEnded describes the end of a workflow's only turn.
func workflowEnded(e *event.TurnEnded) Note {
	if e.Outcome == event.Replied {
		return note(markTurnEnded, "done", text.Plain(e.Result))
	}
	return note(markTurnEnded, string(e.Outcome), byWhom(e.By, e.Reason))
}
