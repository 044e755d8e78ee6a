package sandbox_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

func TestClock(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	const code = `
		class Day extends Date {}
		const read = () => [Date.now(), +new Date(), +new Day(), +new (new Date(0).constructor)(), Date.parse(Date())]
			.map(t => t - Date.UTC(2030, 0, 2, 3, 4, 5)).concat(performance.now(), new Date().getHours())
		const before = read()
		await sleep(1)
		return [before, read(), new Date(2020, 0, 1), new Day(0) instanceof Date]`
	wantResult(t, run(t, newSandbox(t), snippet(code)),
		`[[0,0,0,0,0,0,3],[1000,1000,1000,1000,1000,1000,3],"2020-01-01T00:00:00.000Z",true]`)
}

// A journal outlives a deploy, so the numbers of a seed must never change.
func TestRandomNumbersFollowTheSeed(t *testing.T) {
	box := newSandbox(t)
	for seed, want := range map[uint64]string{
		0: `[0.7610123835487592,0.2288986498163681]`,
		1: `[0.2248961292319418,0.7726836916977149]`,
	} {
		s := snippet(`[Math.random(), Math.random()]`)
		s.Seed = seed
		wantResult(t, run(t, box, s), want)
	}
}

func TestASettlementThatNoCallAwaitsEndsTheScript(t *testing.T) {
	box := newSandbox(t)
	for _, index := range []int{-1, 0, 2} {
		progress := advance(t, box.Open(snippet(`await tools.echo(); await sleep(1)`)), value(0, `1`),
			value(index, `1`))
		wantError(t, progress, "replay diverged")
		if len(progress.Calls) != 2 {
			t.Errorf("got %d calls, want 2", len(progress.Calls))
		}
	}
}

func TestALargeReplayIsOneAdvance(t *testing.T) {
	var settlements []agent.Settlement
	for i := range 3 {
		settlements = append(settlements, value(i, `"`+strings.Repeat("x", 2<<20)+`"`))
	}
	script := newFastSandbox(t).Open(
		snippet(`let n = 0; for (let i = 0; i < 3; i++) n += (await tools.echo()).length; n >> 20`))
	progress := advance(t, script, settlements...)
	wantResult(t, progress, `6`)
	if len(progress.Calls) != 3 {
		t.Errorf("got %d calls, want 3", len(progress.Calls))
	}
}

// program returns an expression whose calls depend on the clock, the random
// numbers and the order in which earlier calls settled.
func program(r *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{
			`tools.echo({n: n++, at: Date.now(), r: Math.random()})`,
			`tools.fail({n: n++}).catch(e => e.message)`,
			`sleep(n++).then(() => performance.now())`,
			`tools.echo({n}).then(v => console.log(v, n++))`,
		}[r.IntN(4)]
	}
	a, b := program(r, depth-1), program(r, r.IntN(depth))
	return fmt.Sprintf([]string{
		`Promise.all([%s, %s])`,
		`Promise.race([%s, %s])`,
		`Promise.allSettled([%s, tools.fail(), %s])`,
		`(async () => [await %s, n++, await %s])()`,
		`(async () => { const v = await %s; return n %% 2 ? v : %s })()`,
		`(async () => { %s; await null; return %s })()`,
	}[r.IntN(6)], a, b)
}

// record runs a snippet, settling its open calls in a random order.
func record(t *testing.T, r *rand.Rand, script agent.Script) (agent.Progress, []agent.Settlement) {
	var calls []agent.ScriptCall
	var open []int
	var settlements []agent.Settlement
	for progress := advance(t, script); ; {
		for _, call := range progress.Calls {
			open = append(open, len(calls))
			calls = append(calls, call)
		}
		if progress.Done {
			progress.Calls = calls
			return progress, settlements
		}
		pick := r.IntN(len(open))
		settlement := answer(open[pick], calls[open[pick]])
		settlement.At = epoch.Add(time.Duration(len(settlements)) * time.Minute)
		open = slices.Delete(open, pick, pick+1)
		settlements = append(settlements, settlement)
		progress = advance(t, script, settlement)
	}
}

func replay(
	t *testing.T, script agent.Script, settlements []agent.Settlement, split func(left int) int,
) agent.Progress {
	var calls []agent.ScriptCall
	for {
		n := split(len(settlements))
		progress := advance(t, script, settlements[:n]...)
		calls = append(calls, progress.Calls...)
		settlements = settlements[n:]
		if progress.Done || len(settlements) == 0 {
			progress.Calls = calls
			return progress
		}
	}
}

func TestReplayInAnySplitIsTheSame(t *testing.T) {
	live, other := newFastSandbox(t), newFastSandbox(t, sandbox.Workers(1))
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := snippet("let n = 0; const out = await " + program(r, 4) + "; out")
		s.Seed, s.KeepBindings = seed, true
		want, settlements := record(t, r, live.Open(s))
		if want.Error != "" {
			t.Fatalf("seed %d: %s", seed, want.Error)
		}
		for _, split := range []func(int) int{
			func(left int) int { return left },
			func(left int) int { return r.IntN(min(left, 4) + 1) },
		} {
			if diff := cmp.Diff(want, replay(t, other.Open(s), settlements, split)); diff != "" {
				t.Fatalf("seed %d, code %s:\n%s", seed, s.Code, diff)
			}
		}
	}
}

func TestTheOrderOfSettlementsPicksTheWinnerOfARace(t *testing.T) {
	box := newSandbox(t)
	s := snippet(`Promise.race([tools.echo(), tools.echo()])`)
	wantResult(t, advance(t, box.Open(s), value(1, `"b"`), value(0, `"a"`)), `"b"`)
	wantResult(t, advance(t, box.Open(s), value(0, `"a"`), value(1, `"b"`)), `"a"`)
}
