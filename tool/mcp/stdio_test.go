//go:build unix

package mcp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/legion-go/legion/internal/process/processtest"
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
	wantFailure(t, s, "garble", "{}", inDoubt, "hologram")
	if mustRun(t, s, "pid", "{}") != first {
		t.Error("one unreadable result ended the server")
	}
	wantFailure(t, s, "die", "{}", inDoubt, "signal: killed: last words")
	if mustRun(t, s, "pid", "{}") == first {
		t.Error("the same process answered")
	}

	_ = os.Remove(program)
	wantFailure(t, s, "die", "{}", inDoubt, "killed")
	wantFailure(t, s, "pid", "{}", definite, "cannot connect")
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
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if _, err := run(ctx, s, "echo", `{"a":"`+strings.Repeat("x", 200_000)+`"}`); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestServerInheritsNoKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "SECRET")
	if got := mustRun(t, connect(t, fakeCommand()), "key", "{}"); got != `"key="` {
		t.Errorf("got %s", got)
	}
}

func TestServerThatDoesNotStart(t *testing.T) {
	for says, config := range map[string]Config{
		"exit status 2: no such directory": {Name: "s", Command: []string{"sh", "-c", "echo no such directory >&2; exit 2"}},
		"ConnectTimeout":                   {Name: "s", Command: []string{"sh", "-c", "cat >/dev/null"}, ConnectTimeout: 50 * time.Millisecond},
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
