package workflow

import (
	"errors"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
)

// The error of a call matches one of these, with [errors.Is], if the runtime ended the call.
//
// A step's own error is stored as text, so [errors.As] cannot find its type. It still matches,
// with errors.Is, an error whose text is its own or follows a ": " at its end.
var (
	// ErrCancelled means that the workflow, or the call's [Future], was cancelled.
	ErrCancelled = errors.New("cancelled")
	// ErrTimeout means that no signal, approval or posted result came in time.
	ErrTimeout = errors.New("timed out")
	// ErrDenied means that a person denied the call's approval.
	ErrDenied = errors.New("denied")
)

// callError is the error of a call. It is made from the journal, so it is the same in every replay.
type callError struct {
	name   string
	result *program.Result
}

func (e *callError) Error() string { return e.name + ": " + e.result.Error }

func (e *callError) Is(target error) bool {
	switch target {
	case ErrCancelled:
		return e.result.Cause == event.CallCancelled
	case ErrTimeout:
		return e.result.Cause == event.CallTimedOut
	case ErrDenied:
		return e.result.Cause == event.CallDenied
	case agent.ErrNotDone:
		return e.result.Outcome.DidNothing()
	default:
		return strings.HasSuffix(e.Error(), ": "+target.Error())
	}
}
