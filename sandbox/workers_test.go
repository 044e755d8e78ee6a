package sandbox_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
	_ "github.com/legion-go/legion/sandbox/testdata/noisy" // every worker of these tests prints
)

const (
	endless = `await tools.echo(); for (;;) {}`
	// native spends far longer than any test in one call that never checks for an interrupt.
	native = `await tools.echo(); new Array(1e9).indexOf(1)`
	// crashing overflows the Go stack, by a recursion in the engine that has no depth check.
	crashing = `let it = [1].values(); for (let i = 0; i < 2e5; i++) it = it.drop(0); it.next()`
)

type outcome struct {
	progress agent.Progress
	err      error
}

// launch runs a script to its first call, then leaves it running from there.
func launch(ctx context.Context, t *testing.T, box *sandbox.Sandbox, s agent.Snippet) (agent.Script, <-chan outcome) {
	script := box.Open(s)
	advance(t, script)
	ended := make(chan outcome, 1)
	go func() {
		progress, err := script.Advance(ctx, []agent.Settlement{value(0, `1`)})
		ended <- outcome{progress, err}
	}()
	for box.Running() == 0 && len(ended) == 0 {
		time.Sleep(time.Millisecond)
	}
	return script, ended
}

func TestARunawayDoesNotStallItsWorker(t *testing.T) {
	for _, code := range []string{endless, native} {
		box := newSandbox(t, sandbox.Workers(1))
		_, ended := launch(t.Context(), t, box, snippet(code))
		wantResult(t, run(t, box, snippet(`tools.echo()`)), `{}`)
		if len(ended) > 0 {
			t.Errorf("the other snippet finished only after %s: %v", code, <-ended)
		}
		box.Close()
		<-ended
	}
}

func TestStoppingARunningScript(t *testing.T) {
	for _, how := range []string{"context", "script", "sandbox"} {
		t.Run(how, func(t *testing.T) {
			box := newSandbox(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			script, ended := launch(ctx, t, box, snippet(endless))
			endBy(t, how, cancel, script, box, ended)
			if _, err := script.Advance(t.Context(), nil); err == nil {
				t.Error("a stopped script advanced")
			}
			script.Close()
		})
	}
}

func TestAClosedSandboxRunsNothing(t *testing.T) {
	box := newSandbox(t)
	box.Close()
	_, err := box.Open(snippet(`1`)).Advance(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("got %v", err)
	}
}

func TestAnOverrunInNativeCodeKillsTheWorker(t *testing.T) {
	box := newSandbox(t, sandbox.Workers(1))
	waiting := box.Open(snippet(`tools.echo()`))
	advance(t, waiting)
	_, running := launch(t.Context(), t, box, snippet(endless))

	s := snippet(`console.log("before"); sleep(1); new Array(1e9).indexOf(1)`)
	s.Timeout = time.Second
	progress := run(t, box, s)
	wantError(t, progress, "time limit")
	if progress.Log != "before" || len(progress.Calls) != 1 {
		t.Errorf("got log %q and %d calls", progress.Log, len(progress.Calls))
	}

	if got := <-running; got.err == nil {
		t.Errorf("the running script got %v, want to be lost", got.progress)
	}
	if progress, err := waiting.Advance(t.Context(), []agent.Settlement{value(0, `1`)}); err == nil {
		t.Errorf("the waiting script got %v, want to be lost", progress)
	}
	wantResult(t, advance(t, box.Open(snippet(`tools.echo()`)), value(0, `1`)), `1`)
}

func TestOnlyTheSnippetThatCrashesItsWorkerIsBlamed(t *testing.T) {
	box := newFastSandbox(t, sandbox.Workers(1))
	innocent := snippet(`if (await tools.echo() === 1) for (;;) {} "fine"`)
	innocent.Timeout = time.Hour
	_, running := launch(t.Context(), t, box, innocent)

	culprit := snippet(crashing)
	culprit.Memory, culprit.Timeout = 256<<20, time.Hour
	_, err := box.Open(culprit).Advance(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "stack overflow") || !strings.Contains(err.Error(), "noise") {
		t.Fatalf("got %v, want a loss with the worker's output", err)
	}
	if got := <-running; got.err == nil {
		t.Fatalf("the other script got %v, want to be lost", got.progress)
	}

	// Both are suspects now, and the second crash takes the innocent one with it again.
	replayed := box.Open(innocent)
	advance(t, replayed)
	wantError(t, run(t, box, culprit), "crashed")
	if progress, err := replayed.Advance(t.Context(), []agent.Settlement{value(0, `2`)}); err == nil {
		t.Errorf("the other script got %v, want to be lost", progress)
	}
	wantResult(t, run(t, box, innocent), `"fine"`)
}

// endBy ends the context, the script or the sandbox of an Advance, and checks the error that it then returns.
func endBy(t *testing.T, how string, cancel func(), script agent.Script, box *sandbox.Sandbox, ended <-chan outcome) {
	t.Helper()
	switch how {
	case "context":
		cancel()
	case "script":
		script.Close()
	case "sandbox":
		box.Close()
	}
	if got := <-ended; got.err == nil || errors.Is(got.err, context.Canceled) != (how == "context") {
		t.Errorf("got %v", got)
	}
}
