package sqlite

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Claimed, error) {
	return batch(ctx, s, writing, claims, (*tx).claim)
}

func (t *tx) claim(c store.Claim) (store.Claimed, error) {
	a, err := t.byUID(c.UID)
	switch {
	case a == nil:
		return store.Claimed{Err: store.ErrNotFound}, err
	case !a.isRoot():
		return store.Claimed{Head: a.Head, Err: store.ErrNotRoot}, nil
	case a.Owner != uuid.Nil && a.Owner == c.Process:
		return store.Claimed{Head: a.Head}, nil
	case a.Live:
		return store.Claimed{Head: a.Head, Err: store.ErrOwned}, nil
	case !a.meets(c.When, t.now):
		return store.Claimed{Head: a.Head, Err: store.ErrCondition}, nil
	}
	isFull, err := t.isFull(a, c.TenantRunning)
	if err != nil {
		return store.Claimed{}, err
	}
	if isFull {
		return t.queue(a)
	}
	err = t.take(a, c.Process)
	if err == nil {
		err = t.save(a)
	}
	return store.Claimed{Head: a.Head}, err
}

func (a *agent) due(now time.Time) bool { return !a.WakeAt.IsZero() && !a.WakeAt.After(now) }

func (a *agent) meets(when store.When, now time.Time) bool {
	switch when {
	case store.IfRunning:
		return a.Status == store.Running
	case store.IfInterrupted:
		return a.Status == store.Running && !a.WakeAt.After(now)
	case store.IfDue:
		return a.due(now)
	}
	return when == store.Always
}

// take makes process the owner of a, which is still to be saved.
func (t *tx) take(a *agent, process uuid.UUID) (err error) {
	a.TakenOver = a.Owner != uuid.Nil
	if a.TakenOver {
		a.Attempts++
	}
	a.Epoch++
	a.Writes = 0
	a.Owner = process
	a.Status = store.Running
	a.WakeAt = time.Time{}
	a.Live, err = t.registered(process)
	return err
}
