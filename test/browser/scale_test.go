//go:build unix

package browser

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/test/support/pgtest"
)

// filled returns an app with so many agents, behind them one that asks, and one with a journal of so many turns.
func filled(b *testing.B, st store.Store, agents, turns int) *app {
	a := newAppOn(b, st, open)
	must(a.rt.Agent("asker", "oldest").Call(b.Context(), "Hello"))
	const workers = 100
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for n := first; n < agents; n += workers {
				must(a.rt.Agent("echo", fmt.Sprint("user-", n)).Call(b.Context(), "Hello"))
			}
		})
	}
	wg.Wait()
	for range turns - 1 {
		must(a.rt.Agent("echo", "long").Call(b.Context(), "Hello"))
	}
	must(a.rt.Agent("echo", "long").Call(b.Context(), "The last one."))
	return a
}

// The time until a page is drawn with 100,000 agents and a journal of 10,000
// entries, and that over the time with just enough to fill a page.
func BenchmarkPagesOfALargeStoreOverASmallOne(b *testing.B) {
	for name, open := range map[string]func(*testing.B) store.Store{
		"sqlite":   func(b *testing.B) store.Store { return sqlite.New(filepath.Join(b.TempDir(), "legion.db")) },
		"postgres": func(b *testing.B) store.Store { return must(postgres.FromURL(pgtest.URL(b))) },
	} {
		b.Run(name, func(b *testing.B) {
			apps := []*app{filled(b, open(b), 100_000, 3334), filled(b, open(b), 100, 134)}
			tab := newTab(b)
			for b.Loop() {
				for _, page := range []struct{ name, path, selector, shows string }{
					{"cards", "", ".card", "Which address"},
					{"agents", "", "td", "long"},
					{"search", "#/?search=oldest", "td", "oldest"},
					{"journal", "#/agents/long", ".conversation", "The last one."},
				} {
					var times [2][]float64
					for round := range 14 {
						began := time.Now()
						tab.open(apps[round%2].url + "/" + page.path)
						tab.sees(page.selector, page.shows)
						times[round%2] = append(times[round%2], time.Since(began).Seconds()*1000)
					}
					large := slices.Sorted(slices.Values(times[0]))[3]
					small := slices.Sorted(slices.Values(times[1]))[3]
					b.ReportMetric(large, page.name+"-ms")
					b.ReportMetric(large/small, page.name+"-ratio")
				}
			}
		})
	}
}
