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
	var passedOver int64
	if !l.Journals {
		passedOver = l.After - a.head.Turn
	}
	loaded := store.Loaded{
		Agent:    store.Agent{Head: s.head(a)},
		Messages: cloneItems(window(a.messages, passedOver, l.Messages)),
		Signals:  cloneItems(a.signals),
	}
	if l.Journals {
		loaded.Entries = a.journal(l.After, l.ShortThrough)
		for _, m := range s.index.open[l.ID] {
			descendant := store.Agent{Head: s.head(m.agent), Entries: m.agent.journal(0, 0)}
			loaded.Descendants = append(loaded.Descendants, descendant)
		}
	}
	return loaded
}

func (a *agent) journal(after, shortThrough int64) (entries [][]byte) {
	seq := max(a.head.Skip, after)
	for _, entry := range window(a.entries, seq, len(a.entries)) {
		seq++
		if seq <= shortThrough && a.short[seq] != nil {
			entry = a.short[seq]
		}
		entries = append(entries, bytes.Clone(entry))
	}
	return entries
}

// Entries implements [store.Store]. A Limit of zero is no bound.
func (s *Store) Entries(ctx context.Context, r store.Range) (entries [][]byte, err error) {
	err = s.locked(ctx, func(time.Time) error {
		if a := s.byUID[r.UID]; a != nil {
			counted := window(a.entries, r.After, cmp.Or(r.Limit, len(a.entries)))
			entries = cloneEach(upToSize(counted, r.Bytes))
		}
		return nil
	})
	return entries, err
}

// upToSize ends entries with the one that brings their size to bound or more. A bound of zero is none.
func upToSize(entries [][]byte, bound int) [][]byte {
	size := 0
	for i, entry := range entries {
		size += len(entry)
		if bound > 0 && size >= bound {
			return entries[:i+1]
		}
	}
	return entries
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
