// Package program is the contract between package workflow, which runs a workflow's Go code, and package step, which
// journals what that code asks for. It is to a workflow what [agent.Sandbox] is to a snippet.
//
// A [Script] is one execution of the code. It must be deterministic: given the same [Start], and the same results in
// the same order, it makes the same calls, however the results are split over calls of [Script.Advance].
package program

import (
	"context"
	"encoding/json"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// Program is a workflow without its types.
type Program struct {
	Name string
	// Input is the JSON Schema of the input.
	Input     json.RawMessage
	DeliverTo string
	Expose    []agent.Door
	// Agents are its own sub-agents. The code may ask the runtime's other agents too.
	Agents []*agent.Agent
	// Invalid is a mistake in the workflow's definition, or nil.
	Invalid error

	// CheckInput reports why the function could not be given this JSON.
	CheckInput func(json.RawMessage) error
	// Open returns a script that has not begun. It does no I/O.
	Open func(Start) Script
}

// Start is all that decides how the code runs, except the results of its calls. Its slices and maps are shared.
type Start struct {
	AgentID  string
	Input    json.RawMessage
	Metadata map[string]string
	// Now is what the code's clock reads until the first result.
	Now time.Time
	// Recorded holds the calls that the journal has. The code must make these first.
	Recorded []event.CallMade
	// Cancelled reports that the workflow was cancelled, when it had made CancelledAfter calls.
	Cancelled      bool
	CancelledAfter int
}

// Script is a workflow's code while it is running.
type Script interface {
	// Advance starts the code if it has not begun, and runs it until it has ended or waits for a result that is not
	// among these. The runtime makes one call at a time. The only error is that of ctx.
	Advance(ctx context.Context, results []Result) (Progress, error)
	// Close ends the code's goroutine without blocking. It may be called at any time, and again.
	Close()
}

// Result is the outcome of a call.
type Result struct {
	agent.Settlement
	Outcome event.CallOutcome
	Cause   event.CallCause
}

// Progress is what a script did during one Advance.
type Progress struct {
	// Calls are those that it made, in order, the recorded ones too.
	Calls []Call
	// Awaits has the indexes of the calls that it now waits for.
	Awaits []int
	// End is set if the workflow is over. None of its calls is open then.
	End *End
	// Hold is set if the code cannot go on. Nothing else is set then.
	Hold *Hold
}

// Call is a call that the code made, with what it takes to carry it out.
type Call struct {
	// CallMade is the call's entry, but for its id.
	event.CallMade
	// Runs is set for a step, a tool and an approval.
	Runs *agent.Tool
	// OutputSchema is set for an agent whose reply must be JSON.
	OutputSchema json.RawMessage
	// Fits reports why the code could not take a signal or a result that comes from outside. A compensation has none.
	Fits func(json.RawMessage) error
}

// StartsAfresh is the outcome of a function that is to begin again.
const StartsAfresh event.Outcome = ""

// End is how a workflow's function ended, once all compensations have run.
type End struct {
	// Outcome is [event.Replied], [event.Failed], [event.Cancelled] or [StartsAfresh].
	Outcome event.Outcome
	// Value is the result, or the input to start afresh with.
	Value json.RawMessage
	// Error is what the function returned, if it failed.
	Error string
	// Cause is the [CauseOf] that error.
	Cause event.CallCause
	// NotUndone names the compensations that a person gave up or denied.
	NotUndone []string
}

// Hold says why a workflow cannot go on with this code.
type Hold struct {
	// Reason names the calls.
	Reason string
	// Detail may follow it. It quotes arguments or results, and so reaches no log.
	Detail string
}

// String returns the reason with its detail.
func (h *Hold) String() string {
	if h.Detail == "" {
		return h.Reason
	}
	return h.Reason + ": " + h.Detail
}

// Sleep is the arguments of a call of sleep. Until, if it is set, is in place of a length.
type Sleep struct {
	Milliseconds int64     `json:"ms"`
	Until        time.Time `json:"until,omitzero"`
}

// WaitFor is the arguments of a wait for a signal.
type WaitFor struct {
	Signal string `json:"signal"`
	// TimeoutSeconds is zero for a wait without end.
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
}

// Task is the arguments of a call of an agent.
type Task struct {
	Task string `json:"task"`
}
