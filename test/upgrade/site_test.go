//go:build unix

package upgrade

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/test/support/fakeopenai"
	"github.com/legion-go/legion/test/support/pgtest"
)

const (
	// versionOne is the commit that released format version 1.
	versionOne = "91dd507dd62f5a15557448340a69b9b5da45bc2c"
	// asLegion, when set, makes the test binary today's program.
	asLegion = "UPGRADE_TEST_AS_LEGION"
	patience = time.Minute
)

// buildDir is where the released program is built.
var buildDir string

func TestMain(m *testing.M) {
	if os.Getenv(asLegion) != "" {
		cli.Main(cli.App{Name: "legion"})
	}
	buildDir = must(os.MkdirTemp("", "legion-released-"))
	code := m.Run()
	_ = os.RemoveAll(buildDir)
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// With -trimpath, the build cache serves although the folder is new each time.
var buildReleased = sync.OnceValue(func() error {
	const script = `git -C ../.. archive "$1" | tar -x -C "$2" && cd "$2" &&
		CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags="-s -w" -o legion ./cmd/legion`
	if out, err := exec.Command("sh", "-c", script, "sh", versionOne, buildDir).CombinedOutput(); err != nil {
		return fmt.Errorf("build the released program: %w\n%s", err, out)
	}
	return nil
})

// site is a folder with a legion.yaml, a model that does as its message says, and the tools that it calls.
type site struct {
	*testing.T
	dir             string
	released, today string
	model           *fakeopenai.Server
	// held is sent each call of the tool slow, which lasts until mended is closed.
	held   chan struct{}
	mended chan struct{}

	mu    sync.Mutex
	calls []string
}

func needReleased(t *testing.T) {
	if exec.Command("git", "cat-file", "-e", versionOne).Run() != nil {
		t.Skip("this copy of the repository lacks the released commit")
	}
	if err := buildReleased(); err != nil {
		t.Fatal(err)
	}
}

func onEachStore(t *testing.T, test func(s *site, isPostgres bool)) {
	needReleased(t)
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(newSite(t, "sqlite:legion.db"), false) })
	t.Run("postgres", func(t *testing.T) { test(newSite(t, pgtest.URL(t)), true) })
}

func newSite(t *testing.T, store string) *site {
	s := &site{T: t, dir: t.TempDir(), released: filepath.Join(buildDir, "legion"), today: must(os.Executable()),
		held: make(chan struct{}, 10), mended: make(chan struct{})}
	s.model = fakeopenai.Start(s.reply)
	t.Cleanup(s.model.Close)
	tools := httptest.NewServer(http.HandlerFunc(s.serveTool))
	t.Cleanup(tools.Close)
	config := fmt.Sprintf(`store: %q
lease: 5s
providers: {fake: {api: openai, base_url: %q}}
agents:
  a: {model: "fake:m", tools: [slow, pay, charge], ask_human: true}
tools:
  slow: {http: "%[3]s/slow", guarantee: at_least_once}
  pay: {http: "%[3]s/pay", guarantee: at_least_once, approval: true}
  charge: {http: "%[3]s/charge", guarantee: at_most_once}
`, store, s.model.URL, tools.URL)
	must(0, os.WriteFile(filepath.Join(s.dir, "legion.yaml"), []byte(config), 0o600))
	return s
}

func (s *site) isMended() bool {
	select {
	case <-s.mended:
		return true
	default:
		return false
	}
}

func (s *site) reply(req fakeopenai.Request) fakeopenai.Reply {
	last := req.Last()
	verb, rest, _ := strings.Cut(last.Content, " ")
	name, arguments, _ := strings.Cut(rest, " ")
	switch {
	case slices.ContainsFunc(req.Messages, func(m fakeopenai.Message) bool { return len(m.Images) > 0 }):
		return fakeopenai.Reply{Status: http.StatusBadRequest, Text: "could not read the image"}
	case len(req.Body) > 20_000:
		return fakeopenai.Reply{Status: http.StatusBadRequest, Code: "context_length_exceeded"}
	case strings.HasPrefix(req.Messages[0].Content, "Summarise"):
		return fakeopenai.Reply{Text: "the gist"}
	case verb == "call":
		return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: name, Arguments: arguments}}}
	case verb == "fail" && !s.isMended():
		return fakeopenai.Reply{Status: http.StatusUnauthorized}
	case verb == "busy" && !s.isMended():
		return fakeopenai.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"200000"}}}
	default:
		return fakeopenai.Reply{Text: fmt.Sprintf("%.20s", last.Content)}
	}
}

func (s *site) serveTool(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.calls = append(s.calls, r.URL.Path[1:]+" "+r.Header.Get("Idempotency-Key"))
	s.mu.Unlock()
	switch {
	case r.URL.Path == "/charge":
		panic(http.ErrAbortHandler)
	case r.URL.Path == "/slow" && !s.isMended():
		s.held <- struct{}{}
		select {
		case <-s.mended:
		case <-s.Context().Done():
		}
	}
	_, _ = fmt.Fprint(w, "done")
}

// callsOf returns how often a tool was called, and under how many keys.
func (s *site) callsOf(tool string) (calls, keys int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(s.calls), func(call string) bool { return !strings.HasPrefix(call, tool) })
	return len(own), len(slices.Compact(own))
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{asLegion + "=1", "LEGION_TOKEN=sesame", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// try returns a command's exit code, and its standard output or else its error.
func (s *site) try(program string, args ...string) (code int, output string) {
	out, err := s.command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), string(out) + string(exit.Stderr)
	}
	return 0, string(bytes.TrimSpace(must(out, err)))
}

func (s *site) run(want int, program string, args ...string) string {
	s.Helper()
	code, output := s.try(program, args...)
	if code != want {
		s.Fatalf("%.80q exits %d, want %d: %s", args, code, want, output)
	}
	return output
}

// migrateOnceLeasesEnd asks again and again, since the end of a lease makes no event.
func (s *site) migrateOnceLeasesEnd() {
	s.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		code, output := s.try(s.today, "migrate")
		if code == 0 {
			return
		}
		if !strings.Contains(output, "older process") || time.Now().After(deadline) {
			s.Fatal(output)
		}
	}
}

// process is a program that was started, and the lines of its standard error.
type process struct {
	*exec.Cmd
	site  *site
	lines chan string
}

func (s *site) start(program string, args ...string) *process {
	p := &process{s.command(program, args...), s, make(chan string, 1000)}
	stderr := must(p.StderrPipe())
	must(0, p.Start())
	go func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			p.lines <- lines.Text()
		}
	}()
	s.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait() // It reports the signal.
}

func (p *process) awaitLine(part string) {
	p.site.Helper()
	for !strings.Contains(receive(p.site, p.lines), part) {
		continue
	}
}

func receive[T any](t testing.TB, from chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("the event did not come")
		panic("unreachable")
	}
}
