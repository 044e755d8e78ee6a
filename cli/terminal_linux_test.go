package cli_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli"
)

// atTerminal runs a command on a pseudo-terminal, where it types keys, and returns what is shown.
// Unless stdout is nil, the results go there.
func (r *rig) atTerminal(code int, keys string, stdout io.Writer, args ...string) string {
	r.Helper()
	must := func(err error) {
		if err != nil {
			r.Fatal(err)
		}
	}
	person, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer person.Close()
	must(unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(person.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	_, err = person.WriteString(keys)
	must(err)
	shown := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(person) // It ends with an error once the terminal is closed.
		shown <- all
	}()
	if stdout == nil {
		stdout = terminal
	}
	got := cli.Run(r.Context(), r.app, args, terminal, stdout, terminal)
	must(terminal.Close())
	text := strings.ReplaceAll(string(receive(r, shown)), "\r\n", "\n")
	if got != code {
		r.Fatalf("%q exits %d, want %d:\n%s", args, got, code, text)
	}
	return text
}

func TestProgressAtATerminal(t *testing.T) {
	r := newRig(t)
	t.Setenv("TERM", "xterm")
	contains(t, r.atTerminal(0, "", nil, "run", "support", "call whoami {}"), "\x1b[32m✓\x1b[0m whoami")

	t.Setenv("NO_COLOR", "1")
	shown := r.atTerminal(0, "", nil, "run", "support", `call helper {"task":"call whoami {}"}`, "--id", "c", "--meta", "user=a\x1b[2Jnn\u202e")
	contains(t, shown, "  → helper", "  │ → whoami {}", "  │ ✓ whoami a[2Jnn", "  ✓ helper", "\nresult: result: a[2Jnn\n", "c · turn 1")
	if strings.Count(shown, "result: result:") != 1 || strings.ContainsAny(shown, "\x1b\u202e") {
		t.Errorf("shown: %q", shown)
	}
	// Nothing streams when a key's reply is only looked up.
	for range 2 {
		if shown := r.atTerminal(0, "", nil, "run", "support", "a\x1bb", "--key", "k"); strings.Count(shown, "echo: ab\n") != 1 {
			t.Errorf("shown: %q", shown)
		}
	}

	pipe := newOutput()
	if shown := r.atTerminal(0, "", pipe, "run", "support", "a\x1bb"); strings.Contains(shown, "echo") || pipe.String() != "echo: a\x1bb\n" {
		t.Errorf("shown: %q, piped: %q", shown, pipe)
	}

	r.interrupted("support", "hold", "i")
	r.heal()
	contains(t, r.atTerminal(0, "", nil, "recover", "i"), "↻ recovered", "echo: hold")
}

func TestTheRequestIsAskedForAtATerminal(t *testing.T) {
	r := newRig(t)
	t.Setenv("NO_COLOR", "1")
	r.waiting("c", `call pay {"note":"rent"} & pay {"note":"gas"}`)
	r.run(6, "run", "support", "never mind", "--id", "c")
	contains(t, r.atTerminal(2, "y\n", nil, "approve", "c"), "never mind", "[1] pay needs approval", "rent", "[2]", "gas", "Approve which? [1-2]", "nothing has changed")
	contains(t, r.atTerminal(6, "2\n", nil, "deny", "c"), "✗ pay", "is waiting", "rent")
	r.atTerminal(2, "\n", nil, "approve", "c")
	r.hasStatus("c", legion.Waiting)
	contains(t, r.atTerminal(0, "y\n", nil, "approve", "c"), "Approve this? [y/N]", "✓ pay paid", "echo: never mind")
}
