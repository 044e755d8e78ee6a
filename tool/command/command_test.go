//go:build unix

package command

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/process/processtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func sh(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func run(ctx context.Context, c Command, arguments string) (string, error) {
	tool, err := Tool("t", "", nil, c)
	if err != nil {
		return "", err
	}
	call := agent.Call{Key: "key-1", AgentID: "child", RootID: "root", Metadata: map[string]string{"user": "$(x)\x00"}}
	out, err := tool.Run(agent.WithCall(ctx, call), json.RawMessage(arguments))
	return string(out.Value), err
}

func TestResults(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "sh")); err != nil {
		t.Fatal(err)
	}
	large := `{"a":"` + strings.Repeat("x", 1<<20) + `"}`
	for _, c := range []struct {
		command Command
		want    string
	}{
		{Command{Args: []string{"cat"}, MaxResultBytes: len(large)}, large},
		{Command{Args: []string{"echo", "$HOME; <b>"}}, `"$HOME; <b>\n"`},
		{Command{Args: []string{"./sh", "-c", "ls"}, Dir: dir}, `"sh\n"`},
		{sh(`printf %s "$LEGION_METADATA"`), `{"user":"$(x)\u0000"}`},
		{sh(`printf "$LEGION_IDEMPOTENCY_KEY $LEGION_AGENT_ID $LEGION_ROOT_ID"; echo noise >&2`), `"key-1 child root"`},
		{sh(`printf '\357\273\277{"a":1}'`), `{"a":1}`},
		{sh(`printf 'got 3\b, caf\351'`), `"got 3\b, caf` + "\uFFFD" + `"`},
		{sh(`exec >&-; cat >/dev/null`), `""`},
	} {
		if got, err := run(t.Context(), c.command, large); err != nil || got != c.want {
			t.Errorf("%v: got %.80s, %v", c.command.Args, got, err)
		}
	}
}

func TestSecretsAreNotInherited(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "LEGION_STORE", "LEGION_TOKEN", "MINE"} {
		t.Setenv(name, "SECRET")
	}
	t.Setenv("ORDINARY", "kept")
	got, err := run(t.Context(), Command{Args: []string{"env"}, Env: map[string]string{"LEGION_TOKEN": "passed"}, Withhold: []string{"MINE"}}, "{}")
	if err != nil || strings.Contains(got, "=SECRET") || !strings.Contains(got, "ORDINARY=kept") || !strings.Contains(got, "LEGION_TOKEN=passed") {
		t.Errorf("the environment is wrong, or %v", err)
	}
}

func script(t *testing.T, content string, mode os.FileMode) Command {
	path := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return Command{Args: []string{path}}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		command  Command
		says     string
		definite bool
	}{
		{Command{Args: []string{"./missing"}}, "did not start", true},
		{Command{Args: []string{"true"}, Dir: filepath.Join(t.TempDir(), "missing")}, "no such folder", true},
		{sh(`echo no such order >&2; exit 3`), "exit status 3: no such order", true},
		{sh(`yes 订单 | head -c 999999 >&2; echo the end >&2; exit 1`), "the end", true},
		{Command{Args: sh(`echo "bad $TOKEN" >&2; exit 1`).Args, Env: map[string]string{"TOKEN": "SECRET"}}, "bad [redacted]", true},
		{sh(`echo got 3, want 4; exit 1`), "exit status 1\nIts output:\ngot 3, want 4", true},
		{Command{Args: []string{"ls -l"}}, "no shell splits it", true},
		{script(t, "#!/bin/sh\r\ntrue\r\n", 0o700), "CRLF", true},
		{script(t, "#!/no/python\n", 0o700), `interpreter "/no/python" is missing`, true},
		{script(t, "true\n", 0o700), "#!/bin/sh", true},
		{script(t, "#!/bin/sh\n", 0o600), "chmod +x", true},
		{sh(`kill -KILL $$`), "signal: killed", false},
		{Command{Args: []string{"yes"}, MaxResultBytes: 100}, "limit of 100 bytes", false},
		{Command{}, "command is empty", false},
		{Command{Args: []string{"true"}, Env: map[string]string{"A=b": ""}}, `variable "A"`, false},
	} {
		_, err := run(t.Context(), c.command, "{}")
		if err == nil || !strings.Contains(err.Error(), c.says) || len(err.Error()) > 3000 || errors.Is(err, agent.ErrNotDone) != c.definite {
			t.Errorf("%v: got %.200v", c.command.Args, err)
		}
	}
}

func TestDaemonThatKeepsTheOutputDoesNotHoldTheCall(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("this system has no setsid")
	}
	// The daemon ends when its output is closed.
	c := sh(`mkfifo left; echo 1; setsid sh -c 'echo >left; while echo; do sleep 0.1; done' & read _ <left`)
	c.Dir = t.TempDir()
	if got, err := run(t.Context(), c, "{}"); err != nil || got != "1" {
		t.Errorf("got %s, %v", got, err)
	}
}

func withDescendants(witness, before, after string) Command {
	c := sh(before + processtest.Descendants + after)
	c.Env = map[string]string{"WITNESS": witness}
	return c
}

func TestDescendantsEndWithTheCall(t *testing.T) {
	witness, gate := processtest.NewWitness(t), filepath.Join(t.TempDir(), "gate")
	go func() {
		witness.Started()
		_ = os.WriteFile(gate, nil, 0o600)
	}()
	got, err := run(t.Context(), withDescendants(witness.Path, "", `until [ -e "`+gate+`" ]; do sleep 0.01; done; echo 1`), "{}")
	if err != nil || got != "1" {
		t.Errorf("got %s, %v", got, err)
	}
	witness.Ended()
}

func TestDescendantsEndOnCancel(t *testing.T) {
	witness := processtest.NewWitness(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		witness.Started()
		cancel()
	}()
	if _, err := run(ctx, withDescendants(witness.Path, "", "wait"), "{}"); !errors.Is(err, context.Canceled) || errors.Is(err, agent.ErrNotDone) {
		t.Errorf("got %v", err)
	}
	witness.Ended()
}

func TestDescendantsEndWhenLegionIsKilled(t *testing.T) {
	processtest.KillHost(t, func(witness string) {
		// Signalling its own group, as scripts do to tidy up, must not disarm the watchdog.
		_, _ = run(t.Context(), withDescendants(witness, "trap '' TERM; kill 0; ", "wait"), "{}")
	})
}

func TestACancelledCommandCanTidyUp(t *testing.T) {
	witness := processtest.NewWitness(t)
	c := withDescendants(witness.Path, "touch lock; trap 'rm lock; exit 0' TERM; exec 2>/dev/null; ", "wait")
	c.Dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		witness.Started()
		cancel()
	}()
	// Its exit status is 0, but it did not finish its work.
	if _, err := run(ctx, c, "{}"); !errors.Is(err, context.Canceled) || errors.Is(err, agent.ErrNotDone) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(c.Dir, "lock")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the lock is still there: %v", err)
	}
	witness.Ended()
}

func TestLongMetadataComesInAFileThatIsThenRemoved(t *testing.T) {
	tool, err := Tool("t", "", nil, sh(`printf '{"path":"%s","bytes":%d}' "$LEGION_METADATA_FILE" $(wc -c <"$LEGION_METADATA_FILE")`))
	if err != nil {
		t.Fatal(err)
	}
	out, err := tool.Run(agent.WithCall(t.Context(), agent.Call{Metadata: map[string]string{"a": strings.Repeat("x", 140_000)}}), nil)
	var got struct {
		Path  string
		Bytes int
	}
	if err != nil || json.Unmarshal(out.Value, &got) != nil || got.Bytes != 140_008 || syscall.Access(got.Path, 0) == nil {
		t.Errorf("got %s, %v", out.Value, err)
	}
}
