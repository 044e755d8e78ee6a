package agent

import (
	"context"
	"encoding/json"
	"time"
)

// Sandbox runs snippets, which are the code that a model writes.
//
// It must be deterministic, because the runtime brings a snippet back after a crash by running it
// again with the journaled results of its calls. So the same [Snippet], given the same settlements
// in the same order, must ask for the same calls in the same order. That must hold however the
// settlements are split over calls of [Script.Advance].
type Sandbox interface {
	// Describe tells the model how to write a snippet that calls these tools.
	Describe(tools []ToolSpec) string
	// Open returns a script that has not begun. It does no I/O.
	Open(snippet Snippet) Script
}

// Snippet is a piece of code with everything that decides how it runs, except the
// results of its calls. Its limits are those of [Code], with defaults filled in.
type Snippet struct {
	Code string
	// Tools are the names that the code may call.
	Tools []string
	// Bindings are the variables that earlier snippets left. They are shared and must not be changed.
	Bindings map[string]json.RawMessage
	// KeepBindings asks for [Progress.Bindings].
	KeepBindings bool
	// Now is what the code's clock reads until the first settlement.
	Now time.Time
	// Seed seeds the code's random numbers.
	Seed uint64

	Timeout         time.Duration
	Memory          int
	MaxCalls        int
	MaxBindingBytes int
}

// Script is a snippet that is running.
type Script interface {
	// Advance starts the code if it has not begun. It then gives the code one settlement
	// at a time, and after each runs it until it can only wait. If the code ends, the remaining
	// settlements are ignored. The runtime makes one call of Advance at a time.
	// The script may keep the settlements. Advance may wait for memory, which uses none of the snippet's Timeout.
	//
	// Whatever the code does wrong is reported in the Progress. An error means that the script
	// was lost through no fault of the code, so the runtime may run the snippet again.
	Advance(ctx context.Context, settlements []Settlement) (Progress, error)
	// Close frees the script without blocking. It may be called at any time, and again.
	Close()
}

// Settlement is the outcome of a call that a snippet made.
type Settlement struct {
	// Index counts the snippet's calls from 0, in the order that it made them.
	Index int
	// Value is the call's result, unless Error is set.
	Value json.RawMessage
	// Error says why the call failed. The code sees it as a thrown error.
	Error string
	// At is what the code's clock reads from now on.
	At time.Time
}

// Progress is what a script did during one Advance.
type Progress struct {
	// Calls are the calls that it made, in order.
	Calls []ScriptCall
	// Done reports that the code has ended. The fields below are set only then.
	Done bool
	// Result is the code's value, or nil if it has none or Error is set.
	Result json.RawMessage
	// Error says what went wrong, with the line where that is known.
	Error string
	// Unhandled counts the promises that were rejected, and that nothing awaited or caught.
	Unhandled int
	// Unused counts the settlements of this Advance that were left over when the code ended.
	Unused int
	// Log is what the code printed since it began.
	Log string
	// Bindings are all the variables to keep, old and new. Nil keeps the old ones.
	Bindings map[string]json.RawMessage
}

// ScriptCall is a call that a snippet made, either of a tool or of sleep.
type ScriptCall struct {
	// Tool is the tool's name. It is empty for a call of sleep.
	Tool      string
	Arguments json.RawMessage
	// Sleep is how long a call of sleep is to wait.
	Sleep time.Duration
}
