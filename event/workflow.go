package event

import "github.com/legion-go/legion/agent"

// CallKind is what a workflow's call is. It says what the Tool and the Arguments of its [CallMade] hold.
type CallKind string

// The kinds of call that have a result, which comes in a [CallEnded].
const (
	// KindStep runs a function of the workflow's own. It has the step's name, and no arguments.
	KindStep CallKind = "step"
	// KindTool calls a tool.
	KindTool CallKind = "tool"
	// KindAgent asks an agent. It has the agent's name, and {"task": the message}.
	KindAgent CallKind = "agent"
	// KindWorkflow runs a child workflow. It has that workflow's name, and its input.
	KindWorkflow CallKind = "workflow"
	// KindSleep waits for a time.
	KindSleep CallKind = "sleep"
	// KindSignal waits for a signal. It has the signal's name, and the arguments of the tool wait_for.
	KindSignal CallKind = "signal"
	// KindApproval asks a person. It has the request's name, and what the person is shown.
	KindApproval CallKind = "approval"
)

// The kinds of call that are over as soon as they are made.
const (
	// KindChange marks that the run takes the new side of a change in the code. It has the change's name.
	KindChange CallKind = "change"
	// KindRetiredChange is KindChange for code that has only the new side. Code without the marker passes over it.
	KindRetiredChange CallKind = "retired_change"
	// KindID draws a random id, which its arguments hold as a JSON string.
	KindID CallKind = "id"
	// KindCancel cancels one of the workflow's own calls. Its arguments hold that call's index, counted from 0
	// since the workflow began or started afresh.
	KindCancel CallKind = "cancel"
)

// IsInstant reports that a call of this kind is over as soon as it is made, and has no further entry.
func (k CallKind) IsInstant() bool {
	return k == KindChange || k == KindRetiredChange || k == KindID || k == KindCancel
}

// WorkflowHeld says that a workflow's code does not fit its journal, has panicked or has computed for too long.
// The workflow starts nothing and undoes nothing. It is tried again from time to time, until a [Resumed] follows.
type WorkflowHeld struct {
	// Reason says what is wrong, and names the call.
	Reason string `json:"reason"`
}

// Type returns "workflow_held".
func (*WorkflowHeld) Type() string { return "workflow_held" }

// CancelRequested says that a workflow has been cancelled. It makes no further call but its compensations,
// and a [TurnEnded] follows those.
type CancelRequested struct {
	// By is who cancelled it, if they gave a name.
	By string `json:"by,omitempty"`
	// Reason is the reason that they gave, if any.
	Reason string `json:"reason,omitempty"`
}

// Type returns "cancel_requested".
func (*CancelRequested) Type() string { return "cancel_requested" }

// StartedAfresh says that a workflow's function begins again with a new input. No earlier call is replayed.
// The turn goes on, and the entry repeats what a load needs of it.
type StartedAfresh struct {
	// TurnStarted is the turn, with the new input as its Content.
	TurnStarted
	// Calls counts the calls that the workflow has made so far.
	Calls int `json:"calls"`
	// Usage is what its agents have used so far.
	Usage agent.Usage `json:"usage,omitzero"`
	// Effects lists, in a child, the calls so far that may have changed something. Its parent is told of them.
	Effects []CallRecord `json:"effects,omitempty"`
	// SkipsEarlier reports that the runtime no longer reads the entries before this one when it loads the workflow.
	SkipsEarlier bool `json:"skips_earlier,omitempty"`
	// Signals is set with SkipsEarlier, and holds those that no wait has taken.
	Signals []SignalReceived `json:"signals,omitempty"`
}

// Type returns "started_afresh".
func (*StartedAfresh) Type() string { return "started_afresh" }
