package legion

import (
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// These errors are refusals: a call that returns one has changed nothing. Test for them with [errors.Is].
var (
	// ErrInvalid is a mistake in the configuration or in an argument.
	ErrInvalid = errors.New("invalid argument")
	// ErrTooLarge is a message or an answer past [Limits.MessageBytes], or a signal past [Limits.SignalBytes].
	ErrTooLarge = errors.New("too large")
	// ErrNotFound means that no agent or delivery has the id.
	ErrNotFound = store.ErrNotFound
	// ErrUndefined means that this runtime has no agent or workflow of the name.
	ErrUndefined = actors.ErrUndefined
	// ErrIDTaken means that the id belongs to an agent of another name.
	// For a fork, and for a message with [First], any agent is in the way. So is a workflow with another input.
	ErrIDTaken = store.ErrExists
	// ErrSubAgent means that the id is a sub-agent's, where only a root's will do.
	ErrSubAgent = store.ErrNotRoot
	// ErrKeyReused means that the idempotency key came with another message before.
	ErrKeyReused = store.ErrKeyReused
	// ErrInboxFull means that the agent has [Limits.UnreadMessages] or [Limits.UnreadSignals] waiting.
	ErrInboxFull = store.ErrInboxFull
	// ErrAlreadyRunning means that a live process, perhaps this one, owns the run.
	ErrAlreadyRunning = store.ErrOwned
	// ErrNotRecoverable means that there is nothing to recover, resume or cancel.
	ErrNotRecoverable = errors.New("nothing to carry on")
	// ErrSettled means that a request or a call is no longer open, that a workflow
	// has ended, or that a delivery is past retrying or discarding.
	ErrSettled = errors.New("already settled")
	// ErrUnfinished means that deleting the run would lose something that is not over,
	// such as an unread message, an open request or an unsent delivery. See [Force].
	ErrUnfinished = errors.New("the run has unfinished work")
	// ErrInDoubt refuses a fork that could repeat a call in doubt. It also comes with
	// ErrUnfinished when a deletion would erase the record of one.
	ErrInDoubt = errors.New("a call is in doubt")
	// ErrOverloaded means that the process has no memory free for a request. Send it again shortly.
	ErrOverloaded = errors.New("the process is overloaded")
	// ErrClosed means that the runtime is shutting down. A turn that was accepted is not lost.
	ErrClosed = actors.ErrClosed
)

// ErrUnavailable means that the store did not answer. A message may or may not
// have been stored: send it again with the same [Key].
var ErrUnavailable = actors.ErrUnavailable

// ErrRewound means that a journal no longer has an entry that a reader was given, as after a restore
// from a backup. Drop what was read, and read from the start. The error also matches [ErrInvalid].
var ErrRewound = errors.New("the journal has gone back")

// ErrNotReady means that a message was not stored, since its agent is a [LateAgent] that is not defined yet.
var ErrNotReady = errors.New("the agent is not ready")

// These errors say why a turn gave no reply. They come with a [Reply] that has the details.
var (
	// ErrFailed means that the turn failed. [Runtime.Resume] tries it again,
	// unless it is a workflow that returned an error: that has been undone, and is over.
	ErrFailed = errors.New("the turn failed")
	// ErrCancelled means that the turn was cancelled.
	ErrCancelled = errors.New("the turn was cancelled")
	// ErrRefused means that a hook refused the turn's message or its reply. The turn is over.
	ErrRefused = errors.New("the turn was refused")
	// ErrDeferred means that the model or a hook kept failing, that the tenant has spent its budget, or that a workflow
	// is held. The turn is tried again at [Reply.RetryAt].
	ErrDeferred = errors.New("the turn was put off")
)

// RateLimitError refuses a message past its caller's [RateLimit], or past its tenant's [Spend].
type RateLimitError struct {
	// Limit is "turns", "tokens", "running_agents" or "spend".
	Limit string
	// RetryAfter is how long to wait before sending the message again.
	RetryAfter time.Duration
}

func (e *RateLimitError) Error() string {
	if e.Limit == string(store.LimitSpend) {
		return fmt.Sprintf("the tenant has spent its budget: try again in %v", e.RetryAfter.Round(time.Second))
	}
	return fmt.Sprintf("the caller has reached its rate limit on %s: try again in %v",
		e.Limit, e.RetryAfter.Round(time.Second))
}

// refusal is an error with a message of its own, which [errors.Is] also matches to a kind such as [ErrInvalid].
type refusal struct {
	error
	kind error
}

func refuse(kind error, format string, args ...any) error {
	return refusal{error: fmt.Errorf(format, args...), kind: kind}
}

func (r refusal) Unwrap() []error { return []error{r.error, r.kind} }

func errNotFound(id string) error {
	return refuse(ErrNotFound, "there is no agent with id %q in this store", id)
}

func errSubAgent(head store.Head) error {
	return refuse(ErrSubAgent, "%s is a sub-agent, which runs only as part of its root: use id %s", head.ID, head.Root)
}

func errOwned(id string) error {
	return refuse(ErrAlreadyRunning, "a live process is running %s: wait for it, or cancel the turn", id)
}

func (rt *Runtime) errUndefined(name string) error {
	if rt.settings.isLate(name) {
		return refuse(ErrNotReady, "agent %q is not served yet: the log says what it waits for", name)
	}
	name, _ = journal.SplitName(name)
	if workflows := rt.Workflows(); len(workflows) > 0 {
		const format = "this program does not define an agent or a workflow named %q; " +
			"it has the agents %q and the workflows %q"
		return refuse(ErrUndefined, format, name, rt.Agents(), workflows)
	}
	return refuse(ErrUndefined, "this program does not define an agent named %q; it has %q", name, rt.Agents())
}
