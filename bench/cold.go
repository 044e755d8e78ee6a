package main

import (
	"context"
	"sync/atomic"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// A conversation of so many turns, each with one result of so many bytes, has 5 MB. The model is sent 40 kB of each.
const (
	coldTurns     = 50
	coldPageBytes = 100_000
)

// meteredStore counts the entries that are read.
type meteredStore struct {
	store.Store
	// stored counts them as they come from the store, and expanded once they are decompressed.
	stored, expanded atomic.Int64
}

func (s *meteredStore) count(entries [][]byte) {
	for _, entry := range entries {
		record, _ := journal.Split(entry) // One that is damaged fails its turn.
		s.stored.Add(int64(len(entry)))
		s.expanded.Add(int64(len(record.Data)))
	}
}

func (s *meteredStore) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	answers, err := s.Store.Load(ctx, loads)
	for _, answer := range answers {
		s.count(answer.Entries)
	}
	return answers, err
}

func (s *meteredStore) Entries(ctx context.Context, r store.Range) ([][]byte, error) {
	entries, err := s.Store.Entries(ctx, r)
	s.count(entries)
	return entries, err
}

// cold measures what is read for a conversation whose turns each start in a new
// runtime, and for one whose turns go to two runtimes by turns.
func (b *bench) cold(ctx context.Context) error {
	turns := b.shrunk(coldTurns)
	turn := func(rt *legion.Runtime) error { return ask(ctx, rt.Agent("reader", "long")) }
	read, seen, err := b.meter(ctx, func(with runtimes) error {
		return repeat(ctx, 1, times(turns), func(context.Context, int) error { return with(turn) })
	})
	if err != nil {
		return err
	}
	b.note("MB read for a conversation of 5 MB whose turns start cold", float64(read.stored.Load())/1e6)
	b.note("the same, decompressed", float64(read.expanded.Load())/1e6)
	overSent := float64(read.expanded.Load()) / float64(seen.OpeningBytes)
	b.aim(under("bytes read for turns that start cold, over what the model is sent", overSent, 1.1))

	read, _, err = b.meter(ctx, func(with runtimes) error {
		return with(func(one *legion.Runtime) error {
			return with(func(other *legion.Runtime) error {
				both := []*legion.Runtime{one, other}
				return repeat(ctx, 1, times(turns), func(_ context.Context, i int) error { return turn(both[i%2]) })
			})
		})
	})
	if err != nil {
		return err
	}
	b.note("MB read for it by two processes that take turns", float64(read.stored.Load())/1e6)
	overWhole := float64(read.expanded.Load()) / float64(turns*coldPageBytes)
	b.aim(under("bytes read by two processes that take turns, over the conversation", overWhole, 1))
	return nil
}

// runtimes runs use on a new runtime.
type runtimes func(use func(*legion.Runtime) error) error

// meter runs work on runtimes that share a new database.
func (b *bench) meter(ctx context.Context, work func(runtimes) error) (*meteredStore, traffic, error) {
	metered := &meteredStore{}
	seen, err := withDatabase(ctx, b.server, contender{Kind: kindLegion}, func(db *database) (_ traffic, err error) {
		if metered.Store, err = legionStore(kindLegion, db.address); err != nil {
			return traffic{}, err
		}
		return withProvider(ctx, behaviour{Calls: 1}, func(url string) error {
			return work(func(use func(*legion.Runtime) error) error {
				return withRuntime(ctx, metered, legion.Limits{}, reader(url, coldPageBytes), use)
			})
		})
	})
	return metered, seen, err
}
