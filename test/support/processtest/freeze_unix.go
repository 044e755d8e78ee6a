//go:build unix

package processtest

import (
	"os"
	"syscall"
	"testing"
)

// Freeze stops a child of this process, and returns once all its threads have stopped.
// On a busy machine they run on for a while after the signal is sent.
func Freeze(t testing.TB, child *os.Process) {
	t.Helper()
	if err := child.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(child.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
		t.Fatalf("the process did not stop: status %#x, error %v", status, err)
	}
}
