package sandbox_test

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

// workerMemory returns a size in bytes from the only worker's status: VmRSS for now, or VmHWM for its peak.
func workerMemory(t *testing.T, field string) int {
	t.Helper()
	_, rest, _ := strings.Cut(proc(onlyChild(t, os.Getpid()), "status"), field+":")
	var kilobytes int
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		t.Fatal(err)
	}
	return kilobytes << 10
}

const holdTwentyMiB = `const a = new Uint8Array(20 << 20).fill(1);`

// peakOfTwelve runs twelve copies of a snippet that awaits two calls, and returns the peak memory of the only worker.
func peakOfTwelve(t *testing.T, box *sandbox.Sandbox, code string) int {
	t.Helper()
	s := snippet(code)
	s.Memory = 24 << 20
	runCopies(t, box, s, 12, `1`)
	return workerMemory(t, "VmHWM")
}

func TestAWorkerStaysWithinTheBudget(t *testing.T) {
	const budget = 150 << 20
	for name, code := range map[string]string{
		"from the start": holdTwentyMiB + `await tools.echo(); await tools.echo(); 1`,
		"after an await": `await tools.echo();` + holdTwentyMiB + `await tools.echo(); 1`,
	} {
		t.Run(name, func(t *testing.T) {
			box := newFastSandbox(t, sandbox.Workers(1), sandbox.Memory(budget))
			if peak := peakOfTwelve(t, box, code); peak > budget {
				t.Errorf("the worker used %d MiB", peak>>20)
			}
		})
	}
}

func TestByDefaultAWorkerStaysWithinAQuarterOfGosMemoryLimit(t *testing.T) {
	const limit = 600 << 20
	before := debug.SetMemoryLimit(limit)
	defer debug.SetMemoryLimit(before)
	box := newFastSandbox(t, sandbox.Workers(1))
	if peak := peakOfTwelve(t, box, holdTwentyMiB+`await tools.echo(); await tools.echo(); 1`); peak > limit/4 {
		t.Errorf("the worker used %d MiB", peak>>20)
	}
}

func TestFreedMemoryGoesBackToTheSystem(t *testing.T) {
	const (
		slack = 16 << 20
		large = `let a = new Uint8Array(50 << 20).fill(1);`
	)
	for name, code := range map[string]string{
		"a large block at the end": large,
		"small blocks at the end":  `const a = Array.from({length: 6000}, () => new Uint8Array(8000))`,
		"freed before an await":    large + `a = null; await tools.echo()`,
		"shrunk before an await":   `const a = new ArrayBuffer(5e7, {maxByteLength: 5e7}); a.resize(8); await sleep(1)`,
	} {
		t.Run(name, func(t *testing.T) {
			box := newFastSandbox(t, sandbox.Workers(1))
			run(t, box, snippet(`1`))
			before := workerMemory(t, "VmRSS")
			advance(t, box.Open(snippet(code)))
			if grown := workerMemory(t, "VmHWM") - before; grown < 2*slack {
				t.Fatalf("the snippet took only %d MiB", grown>>20)
			}
			await(t, "the worker to shrink", func() bool { return workerMemory(t, "VmRSS") < before+slack })
		})
	}
}

func TestAnIdleScriptKeepsNoDeepStack(t *testing.T) {
	box := newFastSandbox(t, sandbox.Workers(1))
	s := snippet(`try { (function f() { f() })() } catch {} await tools.echo()`)
	scripts := make([]agent.Script, 20)
	for i := range scripts {
		scripts[i] = box.Open(s)
		advance(t, scripts[i])
	}
	if used := workerMemory(t, "VmRSS"); used > 120<<20 {
		t.Errorf("the worker uses %d MiB", used>>20)
	}
	wantResult(t, advance(t, scripts[0], value(0, `1`)), `1`)
}
