package memory

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Claimed, error) {
	return batch(ctx, s, claims, func(c store.Claim, now time.Time) store.Claimed {
		a := s.byUID[c.UID]
		if a == nil {
			return store.Claimed{Err: store.ErrNotFound}
		}
		err := s.claim(a, c, now)
		return store.Claimed{Head: s.head(a), Err: err}
	})
}

func (s *Store) claim(a *agent, c store.Claim, now time.Time) error {
	if a.head.Owner != uuid.Nil && a.head.Owner == c.Process {
		return nil
	}
	if err := s.checkFree(a); err != nil {
		return err
	}
	if !a.meets(c.When, now) {
		return store.ErrCondition
	}
	if s.isFull(a, c.TenantRunning) {
		if !a.due(now) {
			s.update(a, a.head.UpdatedAt, func() { a.head.WakeAt = a.head.UpdatedAt })
		}
		return store.ErrTenantFull
	}
	s.update(a, now, func() { a.claim(c.Process) })
	return nil
}

func (a *agent) meets(when store.When, now time.Time) bool {
	switch when {
	case store.IfRunning:
		return a.head.Status == store.Running
	case store.IfInterrupted:
		return a.head.Status == store.Running && a.awake(now)
	case store.IfDue:
		return a.due(now)
	}
	return when == store.Always
}

func (a *agent) claim(process uuid.UUID) {
	h := &a.head
	h.TakenOver = h.Owner != uuid.Nil
	if h.TakenOver {
		h.Attempts++
	}
	h.Epoch++
	h.Writes = 0
	h.Owner = process
	h.Status = store.Running
	h.WakeAt = time.Time{}
}
