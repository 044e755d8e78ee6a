package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

// evading wraps code in every means of carrying on after an error.
func evading(code string) string {
	return `console.log("before"); try { await (async () => {` + code +
		`})().catch(() => {}) } catch {} finally { return "escaped" }`
}

func TestTimeLimit(t *testing.T) {
	box := newSandbox(t, sandbox.Workers(1))
	bystander := box.Open(snippet(`tools.echo()`))
	advance(t, bystander)
	for _, code := range []string{
		`for (;;) {}`,
		`for (;;) await null`,
		`for (;;) try { (function f(n) { if (n) f(n - 1); throw 0 })(20) } catch {}`,
		`/(a+)+$/.test("a".repeat(60) + "b")`,
	} {
		s := snippet(evading(code))
		s.Timeout = 300 * time.Millisecond
		t.Run(code, func(t *testing.T) { wantError(t, run(t, box, s), "time limit", "300ms") })
	}
	// None of them cost the worker its life.
	wantResult(t, advance(t, bystander, value(0, `1`)), `1`)
}

// This has no bystander, since the worker may be killed. With the race detector the Go stack grows to over
// 100 MB, and on a busy machine that can take longer than a script is given to notice an interrupt.
func TestCatchingStackOverflowsDoesNotEvadeTheTimeLimit(t *testing.T) {
	s := snippet(evading(`for (;;) try { (function f() { f() })() } catch {}`))
	s.Timeout = 300 * time.Millisecond
	wantError(t, run(t, newSandbox(t), s), "time limit", "300ms")
}

func TestRunningTimeIsSummedOverAdvances(t *testing.T) {
	s := snippet(`for (;;) { for (let i = 0; i < 1e5; i++); await sleep(0) }`)
	s.Timeout = 300 * time.Millisecond
	wantError(t, run(t, newSandbox(t), s), "time limit")
}

func TestWaitingIsNotRunningTime(t *testing.T) {
	box := newSandbox(t)
	s := snippet(`tools.echo()`)
	s.Timeout = time.Second
	waiting := box.Open(s)
	advance(t, waiting)
	s.Code = `for (;;) {}`
	wantError(t, run(t, box, s), "time limit")
	wantResult(t, advance(t, waiting, value(0, `1`)), `1`)
}

func TestMemoryLimit(t *testing.T) {
	box := newFastSandbox(t)
	for _, code := range []string{
		`const a = []; for (;;) a.push({})`,
		`let s = "x"; for (;;) s = (s + s).toUpperCase()`,
		`new ArrayBuffer(1e9)`,
		`for (;;) Promise.resolve().then(() => {})`,
	} {
		s := snippet(evading(code))
		s.Memory = 4 << 20
		t.Run(code, func(t *testing.T) {
			progress := run(t, box, s)
			wantError(t, progress, "memory limit", "4.0 MiB")
			if progress.Log != "before" {
				t.Errorf("log is %q", progress.Log)
			}
		})
	}
}

func TestGarbageDoesNotCountAgainstMemory(t *testing.T) {
	s := snippet(`const live = new ArrayBuffer(6 << 20)
		for (let i = 0; i < 1e3; i++) { const a = {b: new ArrayBuffer(1e4)}; a.a = a }
		live.byteLength`)
	s.Memory = 8 << 20
	wantResult(t, run(t, newSandbox(t), s), `6291456`)
}

func TestDeepRecursion(t *testing.T) {
	box := newFastSandbox(t)
	for _, code := range []string{
		`(function f() { f() })()`,
		`const o = {get a() { return [1].map(() => o.a) }}; o.a`,
		`JSON.parse("[".repeat(1e5))`,
		strings.Repeat("(", 1e5),
	} {
		wantError(t, run(t, box, snippet(code)), "stack overflow")
	}
}

func TestCallLimit(t *testing.T) {
	box := newSandbox(t)
	s := snippet(`await sleep(1); await tools.echo(); await tools.echo()`)
	s.MaxCalls = 3
	wantResult(t, run(t, box, s), `{}`)

	s.Code = evading(`for (;;) await tools.echo()`)
	progress := run(t, box, s)
	wantError(t, progress, "call limit", "3 calls")
	if len(progress.Calls) != 3 {
		t.Errorf("got %d calls, want 3", len(progress.Calls))
	}
}

func TestSizeAndNestingLimits(t *testing.T) {
	box := newFastSandbox(t)
	nest := func(depth int) string {
		return fmt.Sprintf(`let a = []; for (let i = 1; i < %d; i++) a = [a];`, depth)
	}
	wantResult(t, run(t, box, snippet(nest(200)+`a`)), nested(200))
	wantResult(t, run(t, box, snippet(nest(199)+`tools.echo({a})`)), `{"a":`+nested(199)+`}`)
	wantError(t, run(t, box, snippet(nest(201)+`a`)), "result", "limit of 200")
	wantError(t, run(t, box, snippet(evading(nest(200)+`tools.echo({a})`))), "argument of echo", "limit of 200")
	wantError(t, run(t, box, snippet(evading(nest(20_000)+`tools.echo({a})`))), "limit of 200")

	s := snippet(`Array(17).fill("x".repeat(1 << 20))`)
	wantError(t, run(t, box, s), "result", "limit of 16 MiB")
	s.Code, s.Memory = evading(`const a = "x".repeat(1e5); for (;;) tools.echo({a})`), 2<<20
	wantError(t, run(t, box, s), "arguments", "2.0 MiB")
}

func TestExtremeLimitsDoNotOverflow(t *testing.T) {
	const most = int(^uint(0) >> 1)
	s := agent.Snippet{Code: `1`, Timeout: 1<<63 - 1, Memory: most, MaxCalls: most, MaxBindingBytes: most}
	box := newSandbox(t)
	wantResult(t, run(t, box, s), `1`)
	wantError(t, run(t, box, agent.Snippet{Code: `1`}), "limit")
}
