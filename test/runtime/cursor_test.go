package runtime_test

import (
	"errors"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/store/memory"
)

// Whatever a client passes as a cursor or an id is used, or refused as its own mistake.
func FuzzCursors(f *testing.F) {
	rt := must(legion.Start(f.Context(), legion.Config{Store: memory.New(), OnDemand: true}))
	f.Cleanup(func() { _ = rt.Close() })
	for _, seed := range []string{
		"", "7", "-1", "0198c0de-0000-7000-8000-000000000000", "urn:uuid:", "\x00", "99999999999999999999",
	} {
		f.Add(seed, 0)
	}
	f.Fuzz(func(t *testing.T, cursor string, limit int) {
		_, listing := rt.List(t.Context(), legion.Filter{Cursor: cursor, Search: cursor, Limit: limit})
		_, outbox := rt.Deliveries(t.Context(), legion.DeliveryFilter{Cursor: cursor, Limit: limit})
		_, journal := rt.Journal(t.Context(), cursor, int64(limit), limit)
		for _, err := range []error{listing, outbox, journal, rt.RetryDelivery(t.Context(), cursor)} {
			if err != nil && !errors.Is(err, legion.ErrInvalid) && !errors.Is(err, legion.ErrNotFound) {
				t.Fatal(err)
			}
		}
	})
}
