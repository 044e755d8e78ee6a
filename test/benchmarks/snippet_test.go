package benchmarks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

func newCode(b *testing.B) *agent.Code {
	box := sandbox.New()
	b.Cleanup(func() { _ = box.Close() })
	return &agent.Code{Sandbox: box}
}

// thenDone takes step so many times in a turn, and then ends it.
func thenDone(times int, step at.Step) at.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.IsError {
			panic(last.Content)
		}
		if len(req.Messages) > 2*times {
			return agent.Response{}, nil
		}
		return step(ctx, req)
	}
}

// A snippet costs all from the model's reply to its next request: the commit of
// the code, three calls and the result. A commit costs what a plain step does.
func BenchmarkSnippetWithThreeCallsOverThreeCommits(b *testing.B) {
	onEachStore(b, func(b *testing.B, open func() store.Store) {
		const rounds = 50
		work := []agent.Tool{tool("work", ok)}
		rt := start(b, legion.Config{Store: open()},
			&agent.Agent{
				Name:          "plain",
				Tools:         work,
				MaxIterations: rounds + 1,
				Model:         thenDone(rounds, at.Call("work", "{}")),
			},
			&agent.Agent{Name: "code", Tools: work, MaxIterations: rounds + 1, Code: newCode(b),
				Model: thenDone(rounds,
					at.RunCode("await tools.work() + await tools.work() + await tools.work()", false))})
		turn := func(name string) func() { return func() { must(rt.Execute(b.Context(), name, "go")) } }
		var medians []float64
		for b.Loop() {
			medians = interleaved(21, turn("code"), turn("plain"))
		}
		snippet, commit := medians[0]/rounds, medians[1]/(2*rounds)
		b.ReportMetric(snippet/(3*commit), "time-ratio")
		b.ReportMetric(snippet/1e3, "µs/snippet")
		b.ReportMetric(commit/1e3, "µs/commit")
	})
}

func Benchmark10000CallsOver1000(b *testing.B) {
	for name, code := range map[string]string{
		"in turn":  "for (let i = 0; i < %d; i++) await tools.work(); 0",
		"together": "(await Promise.all(Array.from({length: %d}, () => tools.work()))).length",
	} {
		b.Run(name, func(b *testing.B) {
			onEachStore(b, func(b *testing.B, open func() store.Store) {
				box := newCode(b)
				making := func(calls int) *agent.Agent {
					return &agent.Agent{
						Name:  fmt.Sprint(calls),
						Code:  box,
						Tools: []agent.Tool{tool("work", ok)},
						Model: thenDone(1, at.RunCode(fmt.Sprintf(code, calls), false)),
					}
				}
				rt := start(b, legion.Config{Store: open()}, making(10_000), making(1000))
				turn := func(name string) func() { return func() { must(rt.Execute(b.Context(), name, "go")) } }
				var medians []float64
				for b.Loop() {
					medians = interleaved(3, turn("10000"), turn("1000"))
				}
				b.ReportMetric(medians[0]/medians[1], "time-ratio")
			})
		})
	}
}

func Benchmark1000SnippetsAwaitingSlowTools(b *testing.B) {
	for b.Loop() {
		var waiting sync.WaitGroup
		release := make(chan struct{})
		slow := tool("slow", func(context.Context) string {
			waiting.Done()
			<-release
			return "ok"
		})
		rt := start(b, legion.Config{Store: memory.New()}, &agent.Agent{
			Name:  "a",
			Code:  newCode(b),
			Tools: []agent.Tool{slow},
			Model: thenDone(1, at.RunCode("await tools.slow()", false)),
		})
		waiting.Add(1000)
		for range 1000 {
			must(rt.NewAgent("a").Cast(b.Context(), "go"))
		}
		waiting.Wait()
		processes, kilobytes := workers()
		close(release)
		b.ReportMetric(float64(processes), "processes")
		b.ReportMetric(float64(kilobytes)/1e3, "MB-in-workers")
	}
}

// workers returns how many sandbox workers this process has, and their resident memory.
func workers() (processes, kilobytes int) {
	for line := range strings.Lines(string(must(exec.Command("ps", "-A", "-o", "ppid=,rss=,args=").Output()))) {
		var parent, rss int
		var program string
		_, _ = fmt.Sscan(line, &parent, &rss, &program)
		if parent == os.Getpid() && program == "legion-sandbox-worker" {
			processes, kilobytes = processes+1, kilobytes+rss
		}
	}
	return processes, kilobytes
}
