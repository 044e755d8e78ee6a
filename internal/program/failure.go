package program

import (
	"errors"
	"strings"

	"github.com/legion-go/legion/event"
)

// These are the errors of package workflow.
var (
	ErrCancelled = errors.New("cancelled")
	ErrTimeout   = errors.New("timed out")
	ErrDenied    = errors.New("denied")
)

// Failure is an error as a journal has it.
type Failure struct {
	Text  string
	Cause event.CallCause
}

func (f Failure) Error() string { return f.Text }

// Is matches the errors above by the cause. It matches any other whose text is a whole part of the failure's,
// as it is after fmt.Errorf with ": " beside the %w, or after [errors.Join].
func (f Failure) Is(target error) bool {
	switch target {
	case ErrCancelled:
		return f.Cause == event.CallCancelled
	case ErrTimeout:
		return f.Cause == event.CallTimedOut
	case ErrDenied:
		return f.Cause == event.CallDenied
	default:
		return strings.Contains(inParts(f.Text), inParts(target.Error()))
	}
}

var partSeparators = strings.NewReplacer(": ", "\n", "; not undone: ", "\n")

// inParts returns text with a line break before and after each of its parts.
func inParts(text string) string { return "\n" + partSeparators.Replace(text) + "\n" }

// CauseOf returns the cause that a workflow's error passes on to whoever waits for it, or "".
// A call that was cancelled does not make its workflow cancelled.
func CauseOf(err error) event.CallCause {
	switch {
	case errors.Is(err, ErrTimeout):
		return event.CallTimedOut
	case errors.Is(err, ErrDenied):
		return event.CallDenied
	default:
		return ""
	}
}
