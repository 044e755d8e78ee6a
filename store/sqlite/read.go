package sqlite

import (
	"context"

	"github.com/legion-go/legion/store"
)

const (
	selectOpen    = selectAgents + ` INDEXED BY legion_agents_open WHERE root = ? AND open ORDER BY uid`
	selectJournal = `SELECT body FROM legion_journal WHERE agent = ? AND seq > ? ORDER BY seq`
	// selectShortened reads the body of an entry only if it does not take the short form.
	selectShortened = `SELECT CASE WHEN s.seq IS NULL THEN j.body ELSE s.body END FROM legion_journal j
		LEFT JOIN legion_short_forms s ON s.agent = j.agent AND s.seq = j.seq AND j.seq <= ?3
		WHERE j.agent = ?1 AND j.seq > ?2 ORDER BY j.seq`
	selectRange = `SELECT body FROM legion_journal
		WHERE agent = (SELECT ref FROM legion_agents WHERE uid = ?) AND seq > ? ORDER BY seq` + limit
	selectInbox = `SELECT n, body FROM legion_inbox WHERE agent = ? AND lane = ? AND n > ? ORDER BY n` + limit
)

// Load implements [store.Store].
func (s *Store) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	return batch(ctx, s, reading, loads, (*tx).load)
}

func (t *tx) load(l store.Load) (loaded store.Loaded, err error) {
	a, err := t.byID(l.ID)
	if a == nil {
		return store.Loaded{Err: store.ErrNotFound}, err
	}
	loaded.Head = a.Head
	unread := a.Messages - a.Turn
	var after int64
	if !l.Journals {
		after = l.After
	}
	if loaded.Messages, err = t.inbox(a, store.Message, after, min(unread, int64(l.Messages))); err != nil {
		return loaded, err
	}
	if loaded.Signals, err = t.inbox(a, store.Signal, 0, a.Signals-a.SignalsRead); err != nil {
		return loaded, err
	}
	if !l.Journals {
		return loaded, nil
	}
	if loaded.Agent, err = t.withJournal(a, l.After, l.ShortThrough); err != nil {
		return loaded, err
	}
	loaded.Descendants, err = t.openDescendants(a.ID)
	return loaded, err
}

// inbox reads the first n items of a lane that follow the one numbered after.
func (t *tx) inbox(a *agent, lane store.Lane, after, n int64) ([]store.Item, error) {
	if n <= 0 {
		return nil, nil
	}
	return collect(t, itemFields, selectInbox, a.ref, lane, after, n)
}

func itemFields(i *store.Item) []any { return []any{&i.N, (*blob)(&i.Body)} }

func (t *tx) openDescendants(rootID string) (all []store.Agent, err error) {
	open, err := collect(t, (*agent).fields, selectOpen, rootID)
	if err != nil {
		return nil, err
	}
	for i := range open {
		descendant, err := t.withJournal(&open[i], 0, 0)
		if err != nil {
			return nil, err
		}
		all = append(all, descendant)
	}
	return all, nil
}

func (t *tx) withJournal(a *agent, after, shortThrough int64) (store.Agent, error) {
	after = max(after, a.Skip)
	query, args := selectJournal, []any{a.ref, after}
	if shortThrough > after {
		query, args = selectShortened, append(args, shortThrough)
	}
	entries, err := collect(t, entryFields, query, args...)
	return store.Agent{Head: a.Head, Entries: entries}, err
}

func entryFields(body *[]byte) []any { return []any{(*blob)(body)} }

// Entries implements [store.Store]. A Limit of zero is no bound.
func (s *Store) Entries(ctx context.Context, r store.Range) ([][]byte, error) {
	return fetch(ctx, s, reading, func(t *tx) ([][]byte, error) {
		size := 0
		fills := func(entry []byte) bool {
			size += len(entry)
			return r.Bytes > 0 && size >= r.Bytes
		}
		return collectUntil(t, fills, entryFields, selectRange, r.UID[:], r.After, bound(r.Limit))
	})
}
