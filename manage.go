package legion

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// Fork starts a new conversation with the history of a root up to the end of a
// turn, or of the last one that has ended if turn is 0. Its id is newID, or a
// UUID if that is empty. The fork has the identity and the labels of the original, and so its id is stored
// as [For] describes. Its calls have keys of their own, and it does not inherit tasks.
// While a call of those turns is in doubt it refuses with [ErrInDoubt].
func (rt *Runtime) Fork(ctx context.Context, id string, turn int64, newID string) (Summary, error) {
	uid := uuid.Must(uuid.NewV7())
	newID = cmp.Or(newID, uid.String())
	head, err := rt.findRoot(ctx, id)
	if err != nil {
		return Summary{}, err
	}
	if journal.IsWorkflow(head.Name) {
		return Summary{}, refuse(ErrInvalid, "%s is a workflow, and only a conversation can be forked", id)
	}
	if turn < 0 || turn > head.Turn {
		return Summary{}, refuse(ErrInvalid, "%s has no turn %d: its last is %d", id, turn, head.Turn)
	}
	if newID, err = rt.storedID(ctx, Identity(head.Identity), newID); err != nil {
		return Summary{}, err
	}
	source, err := rt.load(ctx, store.Load{ID: id, Journals: true})
	if err != nil {
		return Summary{}, err
	}
	entries, err := readEntries(ctx, rt.settings.Store, source.Head, 0, source.Head.Seq)
	if err != nil {
		return Summary{}, err
	}
	fork, err := step.Fork(source, entries, turn, uid, newID, time.Now())
	if errors.Is(err, step.ErrCopiesDoubt) {
		return Summary{}, refuse(ErrInDoubt, "%s: %w", id, err)
	} else if err != nil {
		return Summary{}, refuse(ErrInvalid, "%w", err)
	}
	// Only a process that has joined the store knows that it encrypts as it should.
	if _, err := rt.host(ctx); err != nil {
		return Summary{}, err
	}
	fork.Lineage = lineageOf(entries[0])
	if err := rt.settings.Store.Create(ctx, fork); errors.Is(err, store.ErrExists) {
		return Summary{}, refuse(ErrIDTaken, "id %s is taken: choose another for the fork", newID)
	} else if err != nil {
		return Summary{}, actors.Unavailable(ctx, err)
	}
	if err := rt.followOriginal(ctx, source.Head, fork); err != nil {
		return Summary{}, err
	}
	return rt.Lookup(ctx, newID)
}

// followOriginal does to a new fork what an erasure or an assignment has done to its original while it was being made.
func (rt *Runtime) followOriginal(ctx context.Context, original store.Head, fork store.Create) error {
	s := rt.settings.Store
	now, err := actors.Find(ctx, s, original.ID)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return err
	case now.UID != original.UID:
		if err := s.Delete(ctx, store.Delete{UID: fork.UID}); err != nil && !errors.Is(err, store.ErrNotFound) {
			return actors.Unavailable(ctx, err)
		}
		return errNotFound(original.ID)
	case now.Identity != fork.Identity:
		return rt.assignRoot(ctx, store.Head{UID: fork.UID, ID: fork.ID}, now.Identity)
	default:
		return nil
	}
}

// DeleteOption changes what [Runtime.Delete] accepts.
type DeleteOption func(*deletion)

type deletion struct{ force bool }

// Force deletes a run even if it has unfinished work.
func Force() DeleteOption { return func(d *deletion) { d.force = true } }

// Delete removes a root with its sub-agents, journals, inbox, idempotency keys
// and deliveries. The id can then be used again.
//
// It refuses a run that a live process owns with [ErrAlreadyRunning]. Without [Force],
// it refuses with [ErrUnfinished] one that has an unread message, a turn that has neither
// ended nor failed, an open request, a background task or an unsent delivery. If a
// call's outcome is unknown, that error also matches [ErrInDoubt].
//
// It may follow [Runtime.Cancel] at once: it waits a few seconds for the cancel to take effect.
func (rt *Runtime) Delete(ctx context.Context, id string, options ...DeleteOption) error {
	var d deletion
	for _, apply := range options {
		apply(&d)
	}
	head, err := rt.findRoot(ctx, id)
	if err != nil {
		return err
	}
	host, err := rt.host(ctx)
	if err != nil {
		return err
	}
	if head, err = rt.afterSignals(ctx, host, head); err != nil {
		return err
	}
	if head.Live {
		if _, err := rt.afterReaping(ctx, host, id); err != nil {
			return err
		}
	}
	if d.force {
		return deleteRoot(ctx, host, head, time.Time{})
	}
	if head, err = rt.checkFinished(ctx, id); err != nil {
		return err
	}
	var idleSince time.Time
	if head.Status == Idle {
		// With IdleSince set, the store checks as it deletes that no work has arrived since checkFinished.
		// The root's age does not matter here, so the time is one that every root was updated before.
		idleSince = host.Now().AddDate(1, 0, 0)
	}
	err = deleteRoot(ctx, host, head, idleSince)
	if errors.Is(err, store.ErrCondition) {
		return refuse(ErrUnfinished, "%s has just been given more to do: let it finish, or force the deletion", id)
	}
	return err
}

// signalsWait is how long a deletion waits for a cancel or a decision to be read.
const signalsWait = 5 * time.Second

// afterSignals returns a root's head once its owner has acted on the signals that are stored. A cancel
// returns before that, and a deletion that follows it should not be refused for the turn that it is ending.
func (rt *Runtime) afterSignals(ctx context.Context, host *actors.Host, head store.Head) (store.Head, error) {
	changes := host.Subscribe(head.ID, actors.NoText)
	defer changes.Close()
	timeUp := time.After(signalsWait)
	for head.Signals > head.SignalsRead {
		current, err := rt.findRoot(ctx, head.ID)
		if err != nil {
			return head, err
		}
		if current.UID != head.UID {
			return head, errNotFound(head.ID)
		}
		head = current
		summary, err := rt.newStallFinder().summaryOf(ctx, head)
		if err != nil || summary.Stalled != "" || head.Signals == head.SignalsRead {
			return head, err
		}
		select {
		case <-changes.Changed:
		case <-timeUp:
			return head, nil
		case <-ctx.Done():
			return head, ctx.Err()
		}
	}
	return head, nil
}

func deleteRoot(ctx context.Context, host *actors.Host, head store.Head, idleSince time.Time) error {
	switch err := host.Store.Delete(ctx, store.Delete{UID: head.UID, IdleSince: idleSince}); {
	case err == nil:
		host.Changed(head.ID)
		return nil
	case errors.Is(err, store.ErrOwned):
		return errOwned(head.ID)
	case errors.Is(err, store.ErrNotFound):
		return errNotFound(head.ID)
	case errors.Is(err, store.ErrCondition):
		return err
	default:
		return actors.Unavailable(ctx, err)
	}
}

// RemovalOption changes what [Runtime.Prune] and [Runtime.Erase] do.
type RemovalOption func(*removal)

type removal struct{ isDryRun bool }

// DryRun changes nothing, and reports what would be removed.
func DryRun() RemovalOption { return func(r *removal) { r.isDryRun = true } }

func removalOf(options []RemovalOption) (r removal) {
	for _, apply := range options {
		apply(&r)
	}
	return r
}

// Prune deletes the roots that have been idle for longer than age, and returns
// how many. It spares those with unread messages or deliveries that are neither sent nor discarded.
// It also removes, without counting them, the schedules that have been finished or dormant for as long.
func (rt *Runtime) Prune(ctx context.Context, age time.Duration, options ...RemovalOption) (int, error) {
	if age <= 0 {
		return 0, refuse(ErrInvalid, "the age is %v, but must be more than zero", age)
	}
	host, err := rt.host(ctx)
	if err != nil {
		return 0, err
	}
	pruned := 0
	before := host.Now().Add(-age)
	old := store.Filter{Roots: true, Status: Idle, UpdatedBefore: before}
	if removalOf(options).isDryRun {
		return rt.countPrunable(ctx, old)
	}
	for head, err := range actors.Heads(ctx, host.Store, old) {
		if err != nil {
			return pruned, actors.Unavailable(ctx, err)
		}
		switch err := deleteRoot(ctx, host, head, before); {
		case err == nil:
			pruned++
		case errors.Is(err, store.ErrCondition), errors.Is(err, ErrAlreadyRunning), errors.Is(err, ErrNotFound):
			// The root has work left, or has been claimed or deleted since it was listed.
		default:
			return pruned, err
		}
	}
	return pruned, rt.scheduler.Prune(ctx, before)
}

// countPrunable counts those of the idle roots that [store.Delete.IdleSince] would not spare.
func (rt *Runtime) countPrunable(ctx context.Context, idle store.Filter) (count int, err error) {
	for head, err := range actors.Heads(ctx, rt.settings.Store, idle) {
		if err != nil {
			return 0, actors.Unavailable(ctx, err)
		}
		var work unfinished
		if err := work.addDeliveries(ctx, rt, head.ID); err != nil {
			return 0, err
		}
		if len(work.parts) == 0 && head.Messages == head.Turn && head.Signals == head.SignalsRead {
			count++
		}
	}
	return count, nil
}
