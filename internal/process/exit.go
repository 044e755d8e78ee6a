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
func (e Exit) Success() bool { return e.state.Success() }

// Code returns the exit status, which is -1 after a signal.
func (e Exit) Code() int { return e.state.ExitCode() }

// Status says how the program ended, without any words of its own.
func (e Exit) Status() string { return e.state.String() }

// StderrSuffix returns a colon and the redacted tail of standard error, or "" if that is empty.
func (e Exit) StderrSuffix() string {
	if e.stderr == "" {
		return ""
	}
	return ": " + e.stderr
}

// String returns the status and the tail of standard error.
func (e Exit) String() string { return e.Status() + e.StderrSuffix() }

const tailShown = 2 << 10

// tail keeps the end of what is written to it. It keeps more than it shows,
// so that a secret that spans the cut is still recognised.
type tail struct {
	secrets redact.Secrets
	data    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 * tailShown
	t.data = append(t.data, p...)
	if len(t.data) > 2*kept {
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
