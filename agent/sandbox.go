package agent

import (
	"context"
	"encoding/json"
	"time"
)

// Sandbox runs snippets deterministically: the same [Snippet], given the same
// settlements in the same order, must ask for the same calls in the same order,
// however the settlements are split over calls of [Script.Advance]. That is how
// a snippet is brought back after a crash.
type Sandbox interface {
	// Describe tells the model how to write a snippet that calls these tools.
	Describe(tools []ToolSpec) string
	// Open returns a script that has not begun. It does no I/O.
	Open(snippet Snippet) Script
}

// Snippet is everything that decides how a piece of code runs, but for the
// results of its calls. Its limits are those of [Code], with defaults filled in.
type Snippet struct {
	Code string
	// Tools are the names that the code may call.
	Tools []string
	// Bindings are the variables that earlier snippets left. They are shared.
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

// Script is one run of a snippet.
type Script interface {
	// Advance starts the code if it has not begun, then hands it each
	// settlement in turn, running it after each until it can only wait. It
	// ignores settlements left over when the code ends. Calls do not overlap.
	//
	// Whatever the code does wrong is reported in the Progress. An error means
	// that the script was lost through no fault of its own, and may be replayed.
	Advance(ctx context.Context, settlements []Settlement) (Progress, error)
	// Close frees the script without blocking. It may be called at any time, and again.
	Close()
}

// Settlement is the outcome of a call that a snippet made.
type Settlement struct {
	// Index counts the snippet's calls from 0, in the order that it made them.
	Index int
	// Value is the result, unless Error is set, which the code sees thrown.
	Value json.RawMessage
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

// ScriptCall is a call that a snippet made: of a tool or, when Tool is empty, of sleep.
type ScriptCall struct {
	Tool      string
	Arguments json.RawMessage
	Sleep     time.Duration
}
