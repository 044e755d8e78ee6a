package agent

import (
	"context"
	"encoding/json"
	"time"
)

// Guarantee says whether a call may be repeated when its outcome is unknown, as
// after a crash, a timeout or a broken connection. If the tool states no guarantee,
// such a call is in doubt: the run waits until a reconciler or a person settles it.
type Guarantee string

const (
	// GuaranteeReadOnly is for a tool that changes nothing. A call runs again after
	// a crash, and the model sees every error.
	GuaranteeReadOnly Guarantee = "read_only"
	// GuaranteeAtLeastOnce is for a tool whose receiver deduplicates by the
	// idempotency key, or whose effect is the same however often it runs. A call
	// with no answer is made again under the same key, as its [RetryPolicy] says.
	GuaranteeAtLeastOnce Guarantee = "at_least_once"
	// GuaranteeAtMostOnce is for a tool that may have acted even when it answers with
	// an error. Every error that is not marked by [NotDone] puts the call in doubt.
	GuaranteeAtMostOnce Guarantee = "at_most_once"
)

// RetryPolicy says how a call is tried again. The waits are durable timers, every
// attempt has the same key, and the model is not asked in between.
//
// An at-least-once call with no answer is retried even if its tool has no policy. With a
// policy, two more kinds of call are retried: one whose error is marked by [TryLater],
// and a read-only call with no answer.
type RetryPolicy struct {
	// Attempts is the most attempts that are made, the first one included. Default 5.
	Attempts int
	// Backoff is the first wait, and each later one is twice as long. Default 1 second.
	Backoff time.Duration
	// MaxBackoff is the longest wait, unless the receiver asks for a longer one. Default 5 minutes.
	MaxBackoff time.Duration
}

// Reconciler asks the system behind a tool what became of the call with this idempotency
// key. If it returns an error, it is asked again later. A tool's reconciler can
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
	// VerdictNotDone means that the call had no effect and never will. The runtime believes
	// that only once the call's deadline has passed, and then runs the call.
	VerdictNotDone VerdictStatus = "not_done"
	// VerdictUnknown leaves the call to a person.
	VerdictUnknown VerdictStatus = "unknown"
)
