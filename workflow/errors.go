package workflow

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/program"
)

// The error of a call matches one of these, with [errors.Is], if the runtime ended the call.
//
// A step's own error is stored as text, so [errors.As] cannot find its type. It still matches, with errors.Is,
// an error whose text is a whole part of its own, between ": " or line breaks.
var (
	// ErrCancelled means that the workflow, or the call's [Future], was cancelled.
	ErrCancelled = program.ErrCancelled
	// ErrTimeout means that no signal, approval or posted result came in time.
	ErrTimeout = program.ErrTimeout
	// ErrDenied means that a person denied the call's approval.
	ErrDenied = program.ErrDenied
)

// callError is the error of a call. It is made from the journal, so it is the same in every replay.
type callError struct {
	name   string
	result *program.Result
}

func (e *callError) Error() string { return e.name + ": " + e.result.Error }

func (e *callError) Is(target error) bool {
	if target == agent.ErrNotDone {
		return e.result.Outcome.DidNothing()
	}
	return program.Failure{Text: e.result.Error, Cause: e.result.Cause}.Is(target)
}
