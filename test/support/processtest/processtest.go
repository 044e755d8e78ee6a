//go:build unix

// Package processtest lets a test wait for a tree of processes to start and to end.
package processtest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Descendants is shell code that leaves a grandchild running, which ignores
// SIGTERM and holds open the [Witness] whose path is in $WITNESS.
const Descendants = `exec 3>"$WITNESS"; (trap '' TERM HUP; sleep 300 & echo >&3; wait) & `

const longestWait = time.Minute

// Witness is a named pipe, which reads as ended once no process holds it.
type Witness struct {
	Path string

	t       *testing.T
	started chan struct{}
	ended   chan struct{}
}

// NewWitness returns a witness for one run of [Descendants].
func NewWitness(t *testing.T) *Witness {
	w := &Witness{
		Path:    filepath.Join(t.TempDir(), "witness"),
		t:       t,
		started: make(chan struct{}),
		ended:   make(chan struct{}),
	}
	if err := syscall.Mkfifo(w.Path, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() {
		pipe, err := os.Open(w.Path)
		if err != nil {
			return
		}
		defer pipe.Close()
		lines := bufio.NewScanner(pipe)
		if lines.Scan() {
			close(w.started)
		}
		if !lines.Scan() {
			close(w.ended)
		}
	}()
	return w
}

// Started waits until the grandchild runs.
func (w *Witness) Started() { w.await(w.started, "the grandchild did not start") }

// Ended waits until every descendant has ended.
func (w *Witness) Ended() { w.await(w.ended, "a descendant is still running") }

func (w *Witness) await(event <-chan struct{}, failure string) {
	select {
	case <-event:
	case <-time.After(longestWait):
		w.t.Error(failure)
	}
}

// KillHost runs host in a copy of the test binary, giving it a witness's path.
// Once the grandchild runs it kills the copy with SIGKILL, and no descendant may be left.
func KillHost(t *testing.T, host func(witness string)) {
	const variable = "PROCESSTEST_WITNESS"
	if path := os.Getenv(variable); path != "" {
		host(path)
		time.Sleep(longestWait)
		return
	}
	w := NewWitness(t)
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+w.Path)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	w.Started()
	_ = cmd.Process.Signal(syscall.SIGKILL)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != -1 {
		t.Errorf("the host ended by itself: %v", err)
	}
	w.Ended()
}
