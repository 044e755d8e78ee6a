package sqlite

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, c store.Create) error {
	return s.transact(ctx, writing, func(t *tx) error {
		a := newRoot(c.UID, c.ID, c.Name, c.Identity, c.Labels)
		a.Messages = c.Turn
		if err := t.advance(a, c.Checkpoint, c.Entries); err != nil || c.Lineage == 0 {
			return err
		}
		return t.exec(`UPDATE legion_agents SET lineage = ? WHERE ref = ?`, c.Lineage, a.ref)
	})
}

// Delete implements [store.Store]. What it deleted is erased from the files soon afterwards, and
// by the end of Close. The file then shrinks too, if a tenth of it is free.
func (s *Store) Delete(ctx context.Context, d store.Delete) error {
	return s.transact(ctx, writing, func(t *tx) error {
		a, err := t.existingRoot(d.UID)
		switch {
		case err != nil:
			return err
		case a.Live:
			return store.ErrOwned
		case !d.IdleSince.IsZero():
			if err := t.checkIdle(a, d.IdleSince); err != nil {
				return err
			}
		}
		return t.remove(a)
	})
}

// existingRoot returns the root with a UID, or else [store.ErrNotFound] or [store.ErrNotRoot].
func (t *tx) existingRoot(uid uuid.UUID) (*agent, error) {
	a, err := t.byUID(uid)
	switch {
	case err != nil:
		return nil, err
	case a == nil:
		return nil, store.ErrNotFound
	case !a.isRoot():
		return nil, store.ErrNotRoot
	default:
		return a, nil
	}
}

func (t *tx) checkIdle(a *agent, since time.Time) error {
	idle := a.Status == store.Idle && a.UpdatedAt.Before(since)
	hasUnread := a.Messages > a.Turn || a.Signals > a.SignalsRead
	if !idle || hasUnread {
		return store.ErrCondition
	}
	const selectUnsent = `SELECT 1 FROM legion_deliveries WHERE agent_id = ? AND status NOT IN ('sent', 'discarded')`
	unsent, err := t.row(selectUnsent, []any{a.ID}, new(int))
	if unsent {
		return store.ErrCondition
	}
	return err
}

const selectFamily = `SELECT ?1 UNION ALL SELECT ref FROM legion_agents WHERE root = ?2 AND parent <> ''`

// removals delete all that belongs to a root. Their parameters are its ref and its ID.
var removals = []string{
	`DELETE FROM legion_journal WHERE agent IN (` + selectFamily + `)`,
	`DELETE FROM legion_short_forms WHERE agent IN (` + selectFamily + `)`,
	`DELETE FROM legion_inbox WHERE agent = ?1`,
	`DELETE FROM legion_keys WHERE agent = ?1`,
	`DELETE FROM legion_deliveries WHERE agent_id = ?2`,
	`DELETE FROM legion_agents WHERE root = ?2 AND parent <> ''`,
	`DELETE FROM legion_agents WHERE ref = ?1`,
}

func (t *tx) remove(root *agent) error {
	for _, query := range removals {
		if err := t.exec(query, root.ref, root.ID); err != nil {
			return err
		}
	}
	if err := t.untag(root); err != nil {
		return err
	}
	return t.eraser.countDeletion(t)
}
