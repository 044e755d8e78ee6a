package sandbox_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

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
