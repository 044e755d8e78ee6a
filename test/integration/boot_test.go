//go:build unix

package integration

import (
	"testing"
	"time"

	"github.com/legion-go/legion/test/support/pgtest"
)

// From starting a server, just after another was killed, until its run calls a tool again.
func BenchmarkBootUntilAKilledRunMoves(b *testing.B) {
	for _, kind := range []string{onSQLite, onPostgres} {
		b.Run(kind, func(b *testing.B) {
			store := "sqlite:legion.db"
			if kind == onPostgres {
				store = pgtest.URL(b)
			}
			// Each kill uses up an attempt of the call's, and one of the run's.
			shipping := atLeastOnce + ", retry: {attempts: 1000}"
			d := newOrderDesk(b, store, shipping, func(r request, _ int) bool { return r.tool == "ship" },
				longLease+"recovery: {max_attempts: 1000}")
			server := d.serve()
			server.post("order", "a", "1017")
			await(b, d.shop.held, "the call of ship")
			var slowest time.Duration
			for b.Loop() {
				for range 10 {
					server.kill()
					began := time.Now()
					server = d.serve()
					await(b, d.shop.held, "the call of ship")
					slowest = max(slowest, time.Since(began))
				}
			}
			b.ReportMetric(slowest.Seconds()*1e3, "ms-slowest")
		})
	}
}
