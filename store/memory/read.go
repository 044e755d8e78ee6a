package memory

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/legion-go/legion/store"
)

// Load implements [store.Store].
func (s *Store) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	return batch(ctx, s, loads, s.load)
}

func (s *Store) load(l store.Load, _ time.Time) store.Loaded {
	a := s.byID[l.ID]
	if a == nil {
		return store.Loaded{Err: store.ErrNotFound}
	}
	loaded := store.Loaded{
		Agent:    store.Agent{Head: s.head(a)},
		Messages: cloneItems(window(a.messages, 0, l.Messages)),
		Signals:  cloneItems(a.signals),
	}
	if l.Journals {
		loaded.Entries = a.journal()
		for _, m := range s.index.open[l.ID] {
			descendant := store.Agent{Head: s.head(m.agent), Entries: m.agent.journal()}
			loaded.Descendants = append(loaded.Descendants, descendant)
		}
	}
	return loaded
}

func (a *agent) journal() [][]byte {
	return cloneEach(window(a.entries, a.head.Skip, len(a.entries)))
}

// Entries implements [store.Store]. A Limit of zero is no bound.
func (s *Store) Entries(ctx context.Context, r store.Range) (entries [][]byte, err error) {
	err = s.locked(ctx, func(time.Time) error {
		if a := s.byUID[r.UID]; a != nil {
			entries = cloneEach(window(a.entries, r.After, cmp.Or(r.Limit, len(a.entries))))
		}
		return nil
	})
	return entries, err
}

// window returns up to limit items after the first skip.
func window[T any](items []T, skip int64, limit int) []T {
	if skip >= int64(len(items)) || limit <= 0 {
		return nil
	}
	items = items[max(skip, 0):]
	return items[:min(limit, len(items))]
}

func cloneItems(items []store.Item) (clones []store.Item) {
	for _, item := range items {
		clones = append(clones, store.Item{N: item.N, Body: bytes.Clone(item.Body)})
	}
	return clones
}
