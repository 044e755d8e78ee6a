package sqlite

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	return batch(ctx, s, writing, writes, (*tx).commit)
}

func (t *tx) commit(w store.Write) (store.Committed, error) {
	if len(w.Changes) == 0 {
		return store.Committed{Err: errors.New("the write has no change for its root")}, nil
	}
	root, err := t.byUID(w.Changes[0].UID)
	switch {
	case root == nil || !root.isRoot() || root.Epoch != w.Epoch:
		return store.Committed{Err: store.ErrFenced}, err
	case root.Owner != uuid.Nil && root.Owner != w.Process:
		return store.Committed{Err: store.ErrFenced}, nil
	case root.Writes == w.N:
		return store.Committed{Counts: root.Counts}, nil // This write was applied before.
	case root.Owner == uuid.Nil || root.Writes != w.N-1:
		return store.Committed{Err: store.ErrFenced}, nil
	}
	refused, err := t.allOrNothing(func() error { return t.apply(root, w) })
	return store.Committed{Counts: root.Counts, Err: refused}, err
}

func (t *tx) apply(root *agent, w store.Write) error {
	if err := t.changeRoot(root, w); err != nil {
		return err
	}
	for _, c := range w.Changes[1:] {
		if err := t.changeDescendant(root, c); err != nil {
			return err
		}
	}
	for _, d := range w.Deliveries {
		if err := t.addDelivery(root.ID, d); err != nil {
			return err
		}
	}
	for _, u := range w.Uses {
		if err := t.spend(u, 0); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) changeRoot(root *agent, w store.Write) error {
	c := w.Changes[0]
	if err := t.consume(root, store.Message, root.Turn, c.Turn); err != nil {
		return err
	}
	if err := t.consume(root, store.Signal, root.SignalsRead, w.SignalsRead); err != nil {
		return err
	}
	root.Writes = w.N
	root.SignalsRead = w.SignalsRead
	root.Attempts = w.Attempts
	if root.Messages <= w.Seen.Messages && root.Signals <= w.Seen.Signals {
		root.WakeAt = w.WakeAt
	}
	if w.Needs != nil {
		root.Needs = *w.Needs
	}
	if w.Release {
		root.Owner = uuid.Nil
	}
	return t.change(root, c)
}

// consume drops the items that a write has read, if it has read any.
func (t *tx) consume(root *agent, lane store.Lane, before, after int64) error {
	if after <= before {
		return nil
	}
	return t.exec(`DELETE FROM legion_inbox WHERE agent = ? AND lane = ? AND n <= ?`, root.ref, lane, after)
}

func (t *tx) changeDescendant(root *agent, c store.Change) error {
	if n := c.New; n != nil {
		if n.Parent == "" {
			return refuse("sub-agent %s has no parent", n.ID)
		}
		a := &agent{Head: store.Head{UID: c.UID, ID: n.ID, Name: n.Name, Parent: n.Parent, Root: root.ID}}
		return t.change(a, c)
	}
	a, err := t.byUID(c.UID)
	if err != nil {
		return err
	}
	if a == nil || a.isRoot() || a.Root != root.ID {
		return refuse("descendant %s of %s: %w", c.UID, root.ID, store.ErrNotFound)
	}
	return t.change(a, c)
}
