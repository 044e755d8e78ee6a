package command

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/legion-go/legion/test/support/processtest"
)

const asHost = "COMMAND_TEST_AS_HOST"

// inHost runs a test again in a process of its own, and fails if it fails there.
func inHost(t *testing.T, prepare func(*exec.Cmd)) {
	host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	host.Env = append(os.Environ(), asHost+"=1")
	prepare(host)
	if out, err := host.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestACommandThatEndsWhileLegionIsPausedKeepsItsOutput(t *testing.T) {
	if os.Getenv(asHost) == "" {
		inHost(t, func(*exec.Cmd) {})
		return
	}
	// The pause begins just after the exit, and outlasts the wait for more output.
	// The daemon that makes it also keeps the output open until then.
	c := sh(fmt.Sprintf(`mkfifo left; setsid sh -c 'echo >left; while kill -0 $0; do :; done;
			kill -STOP %d; sleep 2.5; kill -CONT %[1]d' $$ &
		read _ <left; seq 10000`, os.Getpid()))
	c.Dir = t.TempDir()
	if got, err := run(t.Context(), c, "{}"); err != nil || !strings.HasSuffix(got, `\n10000\n"`) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

// atTerminal gives a process a terminal of its own, at which nobody types.
func atTerminal(t *testing.T, host *exec.Cmd) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	person, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(person.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { _, _ = terminal.Close(), person.Close() })
	host.Stdin, host.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
}

func TestACommandThatReadsTheTerminalFailsAtOnce(t *testing.T) {
	if os.Getenv(asHost) == "" {
		inHost(t, func(host *exec.Cmd) { atTerminal(t, host) })
		return
	}
	_, err := run(t.Context(), sh("read password </dev/tty"), "{}")
	if err == nil || !strings.Contains(err.Error(), "/dev/tty") {
		t.Errorf("got %v", err)
	}
}

func TestDescendantsEndWhenLegionIsKilledAtATerminal(t *testing.T) {
	if os.Getenv(asHost) == "" {
		inHost(t, func(host *exec.Cmd) { atTerminal(t, host) })
		return
	}
	processtest.KillHost(t, func(witness string) {
		_, _ = run(t.Context(), withDescendants(witness, "cat; ", "wait"), "{}")
	})
}
