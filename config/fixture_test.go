package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
)

func TestMain(m *testing.M) {
	switch os.Getenv("BE") {
	case "command":
		beCommand()
	case "mcp":
		beMCPServer()
	default:
		for _, name := range []string{
			"LEGION_STORE", "LEGION_RECOVER_ON_START", "OPENAI_API_KEY", "OPENAI_BASE_URL",
			"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL",
		} {
			os.Unsetenv(name)
		}
		goleak.VerifyTestMain(m)
	}
}

// local defines a provider that needs no key, in one line.
const local = `providers: {local: {api: openai, base_url: "http://127.0.0.1:1/v1"}}` + "\n"

func write(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "legion.yaml")
	must(t, os.WriteFile(path, []byte(source), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, source string, options config.Options) *config.File {
	t.Helper()
	return loadPath(t, write(t, source), options)
}

func loadPath(t *testing.T, path string, options config.Options) *config.File {
	t.Helper()
	file, err := config.Load(path, options)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

func build(t *testing.T, source string, agents ...string) legion.Config {
	t.Helper()
	built, err := load(t, source, config.Options{}).Build(t.Context(), agents...)
	must(t, err)
	return built
}

func agentNamed(c legion.Config, name string) *agent.Agent {
	return c.Agents[slices.IndexFunc(c.Agents, func(a *agent.Agent) bool { return a.Name == name })]
}

// wantMistakes checks that err has just these lines, each of which begins as given after "legion.yaml:".
func wantMistakes(t *testing.T, err error, want ...string) {
	t.Helper()
	if !errors.Is(err, config.ErrInvalid) {
		t.Fatalf("got %v, want ErrInvalid", err)
	}
	matches := func(line, start string) bool {
		if _, after, inFile := strings.Cut(line, "legion.yaml:"); inFile {
			line = after
		}
		return strings.HasPrefix(line, start)
	}
	if !slices.EqualFunc(strings.Split(err.Error(), "\n"), want, matches) {
		t.Errorf("got:\n%v\nwant:\n%s", err, strings.Join(want, "\n"))
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is shown: %v", err)
	}
}
