package benchmarks

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/faultstore"
	"github.com/legion-go/legion/test/support/pgtest"
)

// Steps 10 to 30 and 990 to 1,010 of the same turns, with 1 KiB results.
func BenchmarkStep1000OverStep10(b *testing.B) {
	onEachStore(b, func(b *testing.B, open func() store.Store) {
		const steps = 1010
		var times [2][]time.Duration
		var written [2]int
		var last time.Time
		step, window := 0, -1
		counting := faultstore.Wrap(open(), func(call faultstore.Call, apply func() error) error {
			for _, w := range call.Writes {
				for _, entry := range append(w.Changes[0].Entries, w.Changes[0].Execution) {
					if window >= 0 {
						written[window] += len(entry)
					}
				}
			}
			return apply()
		})
		next := func() {
			if now := time.Now(); window >= 0 {
				times[window] = append(times[window], now.Sub(last))
			}
			step++
			switch {
			case step >= 10 && step < 30:
				window = 0
			case step >= steps-20 && step < steps:
				window = 1
			default:
				window = -1
			}
			last = time.Now()
		}
		result := strings.Repeat("x", 1024)
		rt := start(b, legion.Config{Store: counting}, &agent.Agent{Name: "a", MaxIterations: steps,
			Tools: []agent.Tool{tool("work", func(context.Context) string { next(); return result })},
			Model: at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
				next()
				if step > steps {
					return agent.Response{}, nil
				}
				return at.Together(at.Say(result), at.Call("work", "{}"))(ctx, req)
			})})
		for b.Loop() {
			for range 10 {
				step = 0
				must(rt.Execute(b.Context(), "a", "go"))
			}
		}
		b.ReportMetric(median(times[1])/median(times[0]), "time-ratio")
		b.ReportMetric(float64(written[1])/float64(written[0]), "bytes-ratio")
	})
}

// PostgreSQL's index of open runs keeps an entry for each turn that has ended
// until it is vacuumed, so there the ratio is also taken after that.
func BenchmarkSweepBeside100000IdleOverNone(b *testing.B) {
	compare := func(b *testing.B, full, none store.Store, vacuum func()) {
		a := &agent.Agent{Name: "a", Model: at.Echo()}
		crowded, empty := start(b, legion.Config{Store: full}, a), start(b, legion.Config{Store: none}, a)
		populate(b, crowded, "a", 100_000)
		sweep := func(rt *legion.Runtime) func() {
			return func() {
				if err := rt.RecoverAll(b.Context(), nil); err != nil {
					b.Fatal(err)
				}
			}
		}
		for b.Loop() {
			medians := interleaved(500, sweep(crowded), sweep(empty))
			b.ReportMetric(medians[0]/medians[1], "time-ratio")
			if vacuum != nil {
				vacuum()
				medians = interleaved(500, sweep(crowded), sweep(empty))
				b.ReportMetric(medians[0]/medians[1], "vacuumed-ratio")
			}
		}
	}
	b.Run("sqlite", func(b *testing.B) { compare(b, newSQLite(b), newSQLite(b), nil) })
	b.Run("postgres", func(b *testing.B) {
		pool := must(pgxpool.New(b.Context(), pgtest.URL(b)))
		b.Cleanup(pool.Close)
		compare(b, postgres.New(pool), newPostgres(b), func() { must(pool.Exec(b.Context(), "VACUUM legion_agents")) })
	})
}

func Benchmark100000WaitingForApproval(b *testing.B) {
	onEachStore(b, func(b *testing.B, open func() store.Store) {
		for b.Loop() {
			st := open()
			rt := start(b, legion.Config{Store: st}, &agent.Agent{
				Name:  "a",
				Model: at.Call("refund", "{}"),
				Tools: []agent.Tool{tool("refund", ok, agent.NeedsApproval())},
			})
			memory, goroutines := memoryInUse(), runtime.NumGoroutine()
			populate(b, rt, "a", 100_000)
			if waiting := must(st.Totals(b.Context())).Waiting; waiting != 100_000 {
				b.Fatalf("%d are waiting", waiting)
			}
			b.ReportMetric((memoryInUse()-memory)/1e6, "MB")
			b.ReportMetric(float64(runtime.NumGoroutine()-goroutines), "goroutines")
		}
	})
}

// A turn runs for a second in one runtime while another waits for it. A waiter
// that is notified reads the store a few times, however long the turn is.
func BenchmarkWaitForATurnInAnotherRuntime(b *testing.B) {
	for _, kind := range []string{"postgres", "pgbouncer"} {
		b.Run(kind, func(b *testing.B) {
			url := pgtest.URL(b)
			if kind == "pgbouncer" {
				url = pgtest.Bouncer(b, url)
			}
			var ended atomic.Pointer[time.Time]
			slow := at.Step(func(context.Context, agent.Request) (agent.Response, error) {
				time.Sleep(time.Second)
				ended.Store(new(time.Now()))
				return agent.Response{}, nil
			})
			owner := start(b, legion.Config{Store: must(postgres.FromURL(url))}, &agent.Agent{Name: "a", Model: slow})
			var reads atomic.Int64
			countReads := func(call faultstore.Call, apply func() error) error {
				if call.Method == "List" || call.Method == "Load" || call.Method == "Entries" {
					reads.Add(1)
				}
				return apply()
			}
			waiter := start(b, legion.Config{Store: faultstore.Wrap(must(postgres.FromURL(url)), countReads)})
			var delays []time.Duration
			for b.Loop() {
				for range 7 {
					receipt := must(owner.NewAgent("a").Cast(b.Context(), "go"))
					must(waiter.Wait(b.Context(), receipt.AgentID, receipt.Turn))
					delays = append(delays, time.Since(*ended.Load()))
				}
			}
			b.ReportMetric(median(delays)/1e6, "ms-late")
			b.ReportMetric(float64(reads.Load())/float64(len(delays)), "reads/wait")
		})
	}
}
