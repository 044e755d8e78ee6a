package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	return batch(ctx, s, writes, s.commit)
}

func (s *Store) commit(w store.Write, now time.Time) store.Committed {
	if len(w.Changes) == 0 {
		return store.Committed{Err: errors.New("the write has no change for its root")}
	}
	root := s.byUID[w.Changes[0].UID]
	if root == nil || !root.isRoot() || root.head.Epoch != w.Epoch {
		return store.Committed{Err: store.ErrFenced}
	}
	if root.head.Owner != uuid.Nil && root.head.Owner != w.Process {
		return store.Committed{Err: store.ErrFenced}
	}
	if root.head.Writes == w.N {
		return store.Committed{Counts: root.head.Counts} // This write was applied before.
	}
	if root.head.Owner == uuid.Nil || root.head.Writes != w.N-1 {
		return store.Committed{Err: store.ErrFenced}
	}
	if err := errors.Join(s.checkChanges(root, w.Changes), s.outbox.checkNew(w.Deliveries)); err != nil {
		return store.Committed{Err: err}
	}

	s.update(root, now, func() { root.commit(w) })
	for _, c := range w.Changes[1:] {
		if c.New != nil {
			head := store.Head{UID: c.UID, ID: c.New.ID, Name: c.New.Name, Parent: c.New.Parent, Root: root.head.ID}
			s.add(head, now)
		}
		a := s.byUID[c.UID]
		s.update(a, now, func() { a.apply(c) })
	}
	for _, d := range w.Deliveries {
		s.outbox.add(root.head.ID, d, now)
	}
	for _, u := range w.Uses {
		s.meter.add(u, 0, now)
	}
	return store.Committed{Counts: root.head.Counts}
}

// checkChanges finds beforehand whatever would stop the changes halfway, since this store cannot roll back.
func (s *Store) checkChanges(root *agent, changes []store.Change) error {
	changed := map[uuid.UUID]bool{}
	created := map[string]bool{}
	for _, c := range changes {
		var seq int64
		switch a := s.byUID[c.UID]; {
		case changed[c.UID]:
			return fmt.Errorf("the write changes agent %s twice", c.UID)
		case c.New != nil && (s.taken(c.UID, c.New.ID) || created[c.New.ID]):
			return fmt.Errorf("create sub-agent %s: %w", c.New.ID, store.ErrExists)
		case c.New != nil && c.New.Parent == "":
			return fmt.Errorf("sub-agent %s has no parent", c.New.ID)
		case c.New != nil:
			created[c.New.ID] = true
		case a == nil || a.head.Root != root.head.ID:
			return fmt.Errorf("descendant %s of %s: %w", c.UID, root.head.ID, store.ErrNotFound)
		default:
			seq = a.head.Seq
		}
		if seq+int64(len(c.Entries)) != c.Seq {
			return fmt.Errorf("the journal of %s ends at %d, so %d entries do not bring it to %d",
				c.UID, seq, len(c.Entries), c.Seq)
		}
		if c.Short != nil && len(c.Short) != len(c.Entries) {
			return fmt.Errorf("agent %s has %d short forms for %d entries", c.UID, len(c.Short), len(c.Entries))
		}
		changed[c.UID] = true
	}
	return nil
}

// commit applies the root's own part of w.
func (a *agent) commit(w store.Write) {
	a.apply(w.Changes[0])
	h := &a.head
	h.Writes = w.N
	h.SignalsRead = w.SignalsRead
	h.Attempts = w.Attempts
	a.messages = consume(a.messages, h.Turn)
	a.signals = consume(a.signals, h.SignalsRead)
	if h.Messages <= w.Seen.Messages && h.Signals <= w.Seen.Signals {
		h.WakeAt = w.WakeAt
	}
	if w.Needs != nil {
		h.Needs = *w.Needs
	}
	if w.Release {
		h.Owner = uuid.Nil
	}
}

// consume drops the items up to number n.
func consume(lane []store.Item, n int64) []store.Item {
	i := 0
	for i < len(lane) && lane[i].N <= n {
		i++
	}
	return slices.Delete(lane, 0, i)
}
