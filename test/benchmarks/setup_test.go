package benchmarks

import (
	"context"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/test/support/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onEachStore runs a benchmark on both durable stores. Each call of open gives an empty one.
func onEachStore(b *testing.B, run func(b *testing.B, open func() store.Store)) {
	b.Run("sqlite", func(b *testing.B) {
		run(b, func() store.Store { return newSQLite(b) })
	})
	b.Run("postgres", func(b *testing.B) {
		run(b, func() store.Store { return newPostgres(b) })
	})
}

func newSQLite(b *testing.B) store.Store { return sqlite.New(filepath.Join(b.TempDir(), "legion.db")) }

func newPostgres(b *testing.B) store.Store { return must(postgres.FromURL(pgtest.URL(b))) }

func start(b *testing.B, config legion.Config, agents ...*agent.Agent) *legion.Runtime {
	config.Agents, config.Logger = agents, slog.New(slog.DiscardHandler)
	rt := must(legion.Start(b.Context(), config))
	b.Cleanup(func() { _ = rt.Close() })
	return rt
}

func tool(name string, run func(context.Context) string, options ...agent.ToolOption) agent.Tool {
	fn := func(ctx context.Context, _ struct{}) (string, error) { return run(ctx), nil }
	return agent.Func(name, "", fn, agent.AtLeastOnce()).With(options...)
}

func ok(context.Context) string { return "ok" }

// populate runs a turn of so many new conversations, 256 at a time.
func populate(b *testing.B, rt *legion.Runtime, name string, n int64) {
	var begun atomic.Int64
	var wg sync.WaitGroup
	for range 256 {
		wg.Go(func() {
			for begun.Add(1) <= n {
				must(rt.Execute(b.Context(), name, "go"))
			}
		})
	}
	wg.Wait()
}

func timed(fn func()) time.Duration {
	began := time.Now()
	fn()
	return time.Since(began)
}

func median(samples []time.Duration) float64 {
	slices.Sort(samples)
	return float64(samples[len(samples)/2])
}

// interleaved times each function in turn, so many times, and returns their medians in nanoseconds.
func interleaved(times int, fns ...func()) (medians []float64) {
	samples := make([][]time.Duration, len(fns))
	for range times {
		for i, fn := range fns {
			samples[i] = append(samples[i], timed(fn))
		}
	}
	for _, s := range samples {
		medians = append(medians, median(s))
	}
	return medians
}

// memoryInUse returns the bytes of live heap and of stacks.
func memoryInUse() float64 {
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc + m.StackInuse)
}
