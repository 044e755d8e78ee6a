package sandbox_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

// roomForOne is a budget below any snippet's limit, so a script that runs drops all the others.
var roomForOne = sandbox.Memory(1)

// dropAll runs a snippet in a sandbox that has room for one.
func dropAll(t *testing.T, box *sandbox.Sandbox) {
	t.Helper()
	wantResult(t, run(t, box, snippet(`1`)), `1`)
	if n := box.InMemory(); n > 0 {
		t.Fatalf("%d scripts are still in memory", n)
	}
}

// enqueue starts a script, and returns when it waits for room.
func enqueue(ctx context.Context, t *testing.T, box *sandbox.Sandbox, script agent.Script) <-chan outcome {
	t.Helper()
	before := box.Waiting()
	ended := make(chan outcome, 1)
	go func() {
		progress, err := script.Advance(ctx, nil)
		ended <- outcome{progress, err}
	}()
	await(t, "the script to wait for room", func() bool { return box.Waiting() > before })
	return ended
}

func TestAParentThatWaitsMakesRoomForItsChild(t *testing.T) {
	box := newSandbox(t, roomForOne)
	parent := box.Open(snippet(`const a = await tools.echo(); a + await tools.echo()`))
	advance(t, parent)
	first := value(0, `1`)
	advance(t, parent, first)
	dropAll(t, box)
	if kept := sandbox.History(parent)[0].Value; &kept[0] != &first.Value[0] {
		t.Error("the script keeps a copy of a settlement's value")
	}
	progress := advance(t, parent, value(1, `2`))
	wantResult(t, progress, `3`)
	if len(progress.Calls) > 0 {
		t.Errorf("calls were made again: %v", progress.Calls)
	}
}

// droppedScript is dropped before each Advance.
type droppedScript struct {
	agent.Script
	drop func()
}

func (s droppedScript) Advance(ctx context.Context, settlements []agent.Settlement) (agent.Progress, error) {
	s.drop()
	return s.Script.Advance(ctx, settlements)
}

func TestBeingDroppedChangesNothing(t *testing.T) {
	roomy, tight := newFastSandbox(t), newFastSandbox(t, roomForOne)
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := snippet("let n = 0; const out = await " + program(r, 3) + "; out")
		s.Seed, s.KeepBindings = seed, true
		want, settlements := record(t, r, roomy.Open(s))
		s.MaxCalls = len(want.Calls)
		script := droppedScript{tight.Open(s), func() { dropAll(t, tight) }}
		got := replay(t, script, settlements, func(left int) int { return min(left, 1) })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d, code %s:\n%s", seed, s.Code, diff)
		}
	}
}

func TestAReplayNeitherUsesNorRestoresRunningTime(t *testing.T) {
	box := newSandbox(t, roomForOne)
	s := snippet(endless)
	s.Timeout = time.Hour
	script := box.Open(s)
	advance(t, script)
	*sandbox.Spent(script) = s.Timeout
	dropAll(t, box)
	if err := sandbox.Replay(t.Context(), script); err != nil {
		t.Fatal(err)
	}
	if spent := *sandbox.Spent(script); spent != s.Timeout {
		t.Fatalf("the script has spent %v, want %v", spent, s.Timeout)
	}
	wantError(t, advance(t, script, value(0, `1`)), "time limit")
}

func TestAReplayThatDiffersIsALoss(t *testing.T) {
	box := newSandbox(t, roomForOne)
	script := box.Open(snippet(`if (await tools.echo() === 2) sleep(1); await tools.echo()`))
	first := value(0, `1`)
	advance(t, script, first)
	dropAll(t, box)
	first.Value[0] = '2'
	_, err := script.Advance(t.Context(), []agent.Settlement{value(1, `1`)})
	if err == nil || !strings.Contains(err.Error(), "did not repeat itself") {
		t.Errorf("got %v", err)
	}
}

func TestWaitingForRoomIsNotRunningTime(t *testing.T) {
	box := newFastSandbox(t, roomForOne)
	blocker, _ := launch(t.Context(), t, box, snippet(endless))
	s := snippet(`1`)
	s.Timeout = 500 * time.Millisecond
	ended := enqueue(t.Context(), t, box, box.Open(s))

	// The wait lasts for as long as a snippet with the same limit takes to run out of time.
	s.Code = `for (;;) {}`
	wantError(t, run(t, newFastSandbox(t), s), "time limit")
	blocker.Close()
	got := <-ended
	if got.err != nil {
		t.Fatal(got.err)
	}
	wantResult(t, got.progress, `1`)
}

func TestStoppingAScriptThatWaitsForRoom(t *testing.T) {
	for _, how := range []string{"context", "script", "sandbox"} {
		t.Run(how, func(t *testing.T) {
			box := newFastSandbox(t, roomForOne)
			blocker := snippet(endless)
			blocker.Timeout = time.Hour
			launch(t.Context(), t, box, blocker)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			script := box.Open(snippet(`1`))
			ended := enqueue(ctx, t, box, script)
			endBy(t, how, cancel, script, box, ended)
			if box.Waiting() > 0 {
				t.Error("the script is still in the queue")
			}
		})
	}
}

func TestScriptsThatDropEachOtherAllFinish(t *testing.T) {
	box := newSandbox(t, sandbox.Memory(8<<20))
	s := snippet(`const a = new ArrayBuffer(2 << 20); await tools.echo() + await tools.echo()`)
	s.Memory = 3 << 20
	runCopies(t, box, s, 6, `3`)
}

// runCopies runs copies of a snippet side by side. Each must await two calls, which give 1 and 2, and end with want.
func runCopies(t *testing.T, box *sandbox.Sandbox, s agent.Snippet, copies int, want string) {
	t.Helper()
	scripts := make([]agent.Script, copies)
	for i := range scripts {
		scripts[i] = box.Open(s)
	}
	advanceAll(t, scripts)
	advanceAll(t, scripts, value(0, `1`))
	for _, progress := range advanceAll(t, scripts, value(1, `2`)) {
		wantResult(t, progress, want)
	}
}
