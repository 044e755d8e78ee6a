package agent

import (
	"time"

	"github.com/legion-go/legion/internal/outcome"
)

// ErrNotDone matches, with [errors.Is], every error marked by [NotDone] or [TryLater].
var ErrNotDone = outcome.ErrNotDone

// NotDone marks err as proof that this attempt had no effect and never will.
// The model then sees err even from an at-most-once tool. NotDone(nil) is nil.
func NotDone(err error) error { return outcome.Mark(outcome.NotDone, err) }

// TryLater is [NotDone] for a cause that may pass, such as a rate limit. A tool with
// a [RetryPolicy] is called again, no sooner than after wait, which may be zero.
func TryLater(err error, wait time.Duration) error {
	return outcome.MarkWithWait(outcome.NotYet, err, wait)
}

// NoAnswer marks err as leaving it unknown whether the call took effect, as a 5xx
// from a payment service does. An error that wraps a timeout or a broken
// connection needs no mark. NoAnswer(nil) is nil.
func NoAnswer(err error) error { return outcome.Mark(outcome.NoAnswer, err) }
