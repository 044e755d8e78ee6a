package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/legion-go/legion/agent"
)

// BenchmarkThreeCalls runs snippets back to back, so it includes the making of each VM.
func BenchmarkThreeCalls(b *testing.B) {
	box := newSandbox(b)
	s := snippet(`const a = await tools.echo({n: 1}); const b = await tools.echo(a); return await tools.echo(b)`)
	s.KeepBindings = true
	run(b, box, s)
	for b.Loop() {
		wantResult(b, run(b, box, s), `{"n":1}`)
	}
}

// BenchmarkManyCalls is linear if ns/call is the same at both sizes.
func BenchmarkManyCalls(b *testing.B) {
	box := newSandbox(b)
	run(b, box, snippet(``))
	for _, n := range []int{1000, 10_000} {
		sequential := snippet(fmt.Sprintf(`for (let i = 0; i < %d; i++) await tools.echo({i}); 1`, n))
		parallel := snippet(fmt.Sprintf(`await Promise.all(Array.from({length: %d}, (_, i) => tools.echo({i}))); 1`, n))
		var settlements []agent.Settlement
		for i := range n {
			settlements = append(settlements, value(i, `{"i":1}`))
		}
		measure := func(name string, f func(b *testing.B) agent.Progress) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for b.Loop() {
					wantResult(b, f(b), `1`)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/call")
			})
		}
		measure("sequential", func(b *testing.B) agent.Progress { return run(b, box, sequential) })
		measure("parallel", func(b *testing.B) agent.Progress { return run(b, box, parallel) })
		measure("replayed", func(b *testing.B) agent.Progress {
			return advance(b, box.Open(sequential), settlements...)
		})
	}
}
