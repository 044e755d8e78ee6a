//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// asProgram, when set, makes the test binary the tour itself.
const asProgram = "TOUR_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// tour returns the tour as a process that is not yet started. The test fails if that leaves a temporary file.
func tour(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	temporary := t.TempDir()
	t.Cleanup(func() {
		if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
			t.Errorf("the tour left %v (%v)", left, err)
		}
	})
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "TMPDIR="+temporary, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestTheTourTellsTheWholeStory(t *testing.T) {
	out, err := tour(t).CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	rest := string(out)
	for _, part := range []string{
		"scripted", "Act 1", "SIGKILL", "✓ the card was charged once",
		"Act 2", "the demo approves it", "✓ each refund was made once",
		"4 kills", "go run ./cli/tour --ui", "go run ./cmd/legion demo --keep", "go run ./cmd/legion init",
	} {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", part, out)
		}
		rest = after
	}
}

func TestTheTourStartsWhenItsDashboardIsOpenedAndStopsAtAnInterrupt(t *testing.T) {
	cmd := tour(t, "--ui")
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	out := bufio.NewReader(pipe)
	awaitLine := func(pattern string) []string {
		for {
			line, err := out.ReadString('\n')
			if err != nil {
				t.Fatalf("no line matches %s: %v", pattern, err)
			}
			if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
				return match
			}
		}
	}
	page, err := http.Get(awaitLine(`Open (http://127\.0\.0\.1:\S+) to watch`)[1])
	if err != nil {
		t.Fatal(err)
	}
	_ = page.Body.Close()
	if page.StatusCode != http.StatusOK {
		t.Errorf("the dashboard answers %s", page.Status)
	}
	awaitLine("Watch it at http://")
	awaitLine("sends the message")

	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(out)
	_ = cmd.Wait() // The exit code says how it ended.
	if code := cmd.ProcessState.ExitCode(); code != exitFailed || !strings.HasSuffix(string(rest), "interrupted\n") {
		t.Errorf("it exits %d, after: %s", code, rest)
	}
}

func TestTheTourSaysWhereTheOtherFlagsAre(t *testing.T) {
	cmd := tour(t, "--model", "openai:m")
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != exitUsage || !strings.Contains(string(out), "./cmd/legion demo") {
		t.Errorf("it exits %d, after: %s", code, out)
	}
}
