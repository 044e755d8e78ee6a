package agent

import (
	"context"
	"encoding/json"
	"errors"
)

// Guarantee says what happens to a call that was in flight when its process
// died, or whose outcome is unknown for another reason.
type Guarantee string

const (
	// GuaranteeAtLeastOnce runs an interrupted call again with the same idempotency key.
	GuaranteeAtLeastOnce Guarantee = "at_least_once"
	// GuaranteeAtMostOnce never runs a call again blindly. After a crash, a
	// timeout, a panic or any error not marked by [NotDone], the call is in
	// doubt: the run waits until its reconciler or a person settles it.
	GuaranteeAtMostOnce Guarantee = "at_most_once"
)

// ErrNotDone matches, with [errors.Is], every error marked by [NotDone].
var ErrNotDone = errors.New("not done")

// NotDone marks err as definite: the call had no effect and never will.
// The model then sees err even from an at-most-once tool. NotDone(nil) is nil.
func NotDone(err error) error {
	if err == nil {
		return nil
	}
	return notDoneError{err}
}

type notDoneError struct{ error }

func (e notDoneError) Unwrap() []error { return []error{e.error, ErrNotDone} }

// Reconciler asks the system behind a tool what became of the call with this
// idempotency key. After an error it is asked again later. A tool's reconciler can
// read the rest of the [Call] from its context.
type Reconciler func(ctx context.Context, key string) (Verdict, error)

// Verdict is a [Reconciler]'s answer. The zero value means unknown.
type Verdict struct {
	Status VerdictStatus `json:"status"`
	// Result is the call's result, when it is done. The runtime keeps the slice.
	Result json.RawMessage `json:"result,omitempty"`
}

// VerdictStatus says whether a call took effect.
type VerdictStatus string

const (
	// VerdictDone settles the call with the verdict's result.
	VerdictDone VerdictStatus = "done"
	// VerdictNotDone must mean "and never will be". It is believed only once
	// the call's deadline has passed, and then the call runs.
	VerdictNotDone VerdictStatus = "not_done"
	// VerdictUnknown leaves the call to a person.
	VerdictUnknown VerdictStatus = "unknown"
)
