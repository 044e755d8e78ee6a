package sandbox_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// buildDirectory holds the fast worker, once a test has asked for it.
var buildDirectory string

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		os.RemoveAll(buildDirectory)
		os.Exit(status)
	}))
}

var buildFastWorker = sync.OnceValues(func() (path string, err error) {
	if buildDirectory, err = os.MkdirTemp("", "sandbox"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDirectory, "worker.exe")
	output, err := exec.Command("go", "build", "-race=false", "-o", path, "./testdata/worker").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// newFastSandbox returns a sandbox whose workers have no race detector, which makes the engine
// many times slower and larger. It is for tests of much computation, and of real memory.
func newFastSandbox(t testing.TB, options ...sandbox.Option) *sandbox.Sandbox {
	t.Helper()
	path, err := buildFastWorker()
	if err != nil {
		t.Fatal(err)
	}
	return newSandbox(t, append(options, sandbox.Program(path))...)
}

func newSandbox(t testing.TB, options ...sandbox.Option) *sandbox.Sandbox {
	box := sandbox.New(options...)
	t.Cleanup(func() { box.Close() })
	return box
}

func snippet(code string) agent.Snippet {
	return agent.Snippet{
		Code: code, Tools: []string{"echo", "fail", "get-user"}, Now: epoch, Seed: 1,
		Timeout: time.Minute, Memory: 64 << 20, MaxCalls: 10_000, MaxBindingBytes: 10 << 20,
	}
}

// answer settles a call a second after the one before: fail fails, and every other tool echoes.
func answer(index int, call agent.ScriptCall) agent.Settlement {
	settlement := agent.Settlement{
		Index: index,
		Value: call.Arguments,
		At:    epoch.Add(time.Duration(index+1) * time.Second),
	}
	if call.Tool == "fail" {
		settlement.Error = "card declined"
	}
	return settlement
}

func advance(t testing.TB, script agent.Script, settlements ...agent.Settlement) agent.Progress {
	t.Helper()
	progress, err := script.Advance(t.Context(), settlements)
	if err != nil {
		t.Fatal(err)
	}
	return progress
}

// advanceAll gives all the scripts the same settlements, at the same time.
func advanceAll(t testing.TB, scripts []agent.Script, settlements ...agent.Settlement) []agent.Progress {
	t.Helper()
	progress := make([]agent.Progress, len(scripts))
	var group errgroup.Group
	for i, script := range scripts {
		group.Go(func() (err error) {
			progress[i], err = script.Advance(t.Context(), settlements)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	return progress
}

// await returns once something has happened that can only be polled for.
func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// run answers each call in order, and returns the last progress with all the calls.
func run(t testing.TB, box *sandbox.Sandbox, s agent.Snippet) agent.Progress {
	t.Helper()
	script := box.Open(s)
	defer script.Close()
	progress := advance(t, script)
	calls := progress.Calls
	for next := 0; !progress.Done; next++ {
		progress = advance(t, script, answer(next, calls[next]))
		calls = append(calls, progress.Calls...)
	}
	progress.Calls = calls
	return progress
}

func wantResult(t testing.TB, progress agent.Progress, want string) {
	t.Helper()
	if !progress.Done || progress.Error != "" || string(progress.Result) != want {
		t.Errorf("got done %v, result %.200s, error %q; want result %.200s", progress.Done, progress.Result,
			progress.Error, want)
	}
}

func wantError(t testing.TB, progress agent.Progress, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !progress.Done || progress.Result != nil || !strings.Contains(progress.Error, part) {
			t.Errorf("got done %v, result %.200s, error %q; want an error with %q", progress.Done, progress.Result,
				progress.Error, part)
		}
	}
}

func value(index int, text string) agent.Settlement {
	return agent.Settlement{Index: index, Value: json.RawMessage(text), At: epoch}
}
