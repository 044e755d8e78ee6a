//go:build unix

package mcp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/test/support/processtest"
)

func TestServerDiesMidCall(t *testing.T) {
	config := fakeCommand()
	program := filepath.Join(t.TempDir(), "server")
	self, _ := os.Executable()
	if err := os.Symlink(self, program); err != nil {
		t.Fatal(err)
	}
	config.Command = []string{program}
	s := connect(t, config)
	first := mustRun(t, s, "pid", "{}")
	wantFailure(t, s, "garble", "{}", outcome.NoAnswer, "hologram")
	if mustRun(t, s, "pid", "{}") != first {
		t.Error("one unreadable result ended the server")
	}
	wantFailure(t, s, "die", "{}", outcome.NoAnswer, "signal: killed: last words")
	if mustRun(t, s, "pid", "{}") == first {
		t.Error("the same process answered")
	}

	_ = os.Remove(program)
	wantFailure(t, s, "die", "{}", outcome.NoAnswer, "killed")
	wantFailure(t, s, "pid", "{}", outcome.NotYet, "cannot connect")
}

func signal(t *testing.T, s *Server, signal syscall.Signal) {
	pid, err := strconv.Atoi(mustRun(t, s, "pid", "{}"))
	if err == nil {
		err = syscall.Kill(pid, signal)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestServerDiesBetweenCalls(t *testing.T) {
	s := connect(t, fakeCommand())
	signal(t, s, syscall.SIGKILL)
	<-s.current.link.(*stdioLink).process.Exited()
	mustRun(t, s, "pid", "{}")
}

func TestServerThatStopsReadingBlocksNeitherCallNorClose(t *testing.T) {
	s := connect(t, fakeCommand())
	signal(t, s, syscall.SIGSTOP)
	for range 2 {
		ctx, cancel := context.WithTimeout(process.AllowLingering(t.Context()), 200*time.Millisecond)
		_, err := run(ctx, s, "echo", `{"a":"`+strings.Repeat("x", 200_000)+`"}`)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestServerInheritsOnlyHarmlessVariables(t *testing.T) {
	withheld := map[string]string{
		"OPENAI_API_KEY": "SECRET", "AWS_SECRET_ACCESS_KEY": "SECRET", "ANYTHING": "else",
		"SSH_AUTH_SOCK": "/run/agent", "HTTPS_PROXY": "http://me:SECRET@127.0.0.1:1", "all_proxy": "me:pw@127.0.0.1:1",
	}
	inherited := map[string]string{
		"HOME": t.TempDir(), "LC_ALL": "C", "http_proxy": "http://127.0.0.1:1", "NODE_EXTRA_CA_CERTS": "/ca.pem",
	}
	for _, variables := range []map[string]string{withheld, inherited} {
		for name, value := range variables {
			t.Setenv(name, value)
		}
	}
	config := fakeCommand()
	config.Env["GITHUB_TOKEN"], inherited["GITHUB_TOKEN"] = "SECRET", "SECRET"
	got := strings.Fields(mustRun(t, connect(t, config), "variables", "{}"))
	for name := range withheld {
		if slices.Contains(got, name) {
			t.Errorf("it has %s", name)
		}
	}
	for name := range inherited {
		if !slices.Contains(got, name) {
			t.Errorf("it lacks %s", name)
		}
	}
}

// A server that carried on could act after a reconciler has said "not done".
func TestServerDoesNotOutliveTheDeadlineOfACallThatItLeftUnanswered(t *testing.T) {
	s := connect(t, fakeCommand())
	first := s.current.link.(*stdioLink).process
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := run(ctx, s, "meet", "{}"); outcome.Of(err) != outcome.NoAnswer {
		t.Errorf("got %v", err)
	}
	select {
	case <-first.Exited():
	case <-time.After(time.Second):
		t.Error("the server still runs")
	}
	mustRun(t, s, "pid", "{}")
}

func TestServerThatDoesNotStart(t *testing.T) {
	for says, config := range map[string]Config{
		"exit status 2: no such directory": {
			Name:    "s",
			Command: []string{"sh", "-c", "echo no such directory >&2; exit 2"},
		},
		"ConnectTimeout": {
			Name:           "s",
			Command:        []string{"sh", "-c", "cat >/dev/null"},
			ConnectTimeout: 50 * time.Millisecond,
		},
	} {
		if _, err := Connect(t.Context(), config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

// launched starts the server from a shell that outlives it, and has other descendants.
func launched(witness string) Config {
	config := fakeCommand()
	config.Command = []string{"sh", "-c", processtest.Descendants + `"$0"; wait`, config.Command[0]}
	config.Env["WITNESS"] = witness
	return config
}

func TestCloseLeavesNoDescendant(t *testing.T) {
	witness := processtest.NewWitness(t)
	s := connect(t, launched(witness.Path))
	witness.Started()
	_ = s.Close()
	witness.Ended()
}

func TestKillingLegionLeavesNoDescendant(t *testing.T) {
	processtest.KillHost(t, func(witness string) { connect(t, launched(witness)) })
}

func TestServerOutlivesATimeoutOfAToolWithNoReconciler(t *testing.T) {
	s := connect(t, fakeCommand())
	first := mustRun(t, s, "pid", "{}")
	ctx, cancel := context.WithTimeout(process.AllowLingering(t.Context()), 100*time.Millisecond)
	defer cancel()
	if _, err := run(ctx, s, "meet", "{}"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if mustRun(t, s, "pid", "{}") != first {
		t.Error("another process answered")
	}
}

func TestServerIsToldTheDeadline(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Date(2200, 1, 2, 3, 4, 5, 0, time.UTC))
	defer cancel()
	out, err := run(ctx, connect(t, fakeCommand()), "deadline", "{}")
	if err != nil || string(out.Value) != `"2200-01-02T03:04:05.000Z"` {
		t.Errorf("got %s, %v", out.Value, err)
	}
}
