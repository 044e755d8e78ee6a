package process

import (
	"os"
	"strings"

	"github.com/legion-go/legion/internal/redact"
)

// Exit is how a program ended.
type Exit struct {
	// Stopped reports that [Process.Stop] cut the program short, whatever status it then chose.
	Stopped bool

	state  *os.ProcessState
	stderr string
}

// Success reports that the program exited with status 0.
func (e Exit) Success() bool { return e.Deliberate() && e.state.Success() }

// Deliberate reports that the program chose its exit status: no signal or crash ended it.
func (e Exit) Deliberate() bool {
	// A signal gives -1, and a crash on Windows an NTSTATUS from 0xC0000000 up.
	return uint32(e.state.ExitCode()) < 0xC0000000
}

// String returns the status and the redacted tail of standard error.
func (e Exit) String() string {
	if e.stderr == "" {
		return e.state.String()
	}
	return e.state.String() + ": " + e.stderr
}

const tailShown = 2 << 10

// tail keeps the end of what is written to it. It keeps more than it shows,
// so that a secret that spans the cut is still recognised.
type tail struct {
	secrets redact.Secrets
	data    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 * tailShown
	if t.data = append(t.data, p...); len(t.data) > 2*kept {
		t.data = append(t.data[:0], t.data[len(t.data)-kept:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	text := strings.TrimSpace(t.secrets.Redact(string(t.data)))
	if len(text) > tailShown {
		text = "…" + text[len(text)-tailShown:]
	}
	return strings.ToValidUTF8(text, "")
}
