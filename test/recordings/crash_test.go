package recordings

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/store/sqlite"
	httptool "github.com/legion-go/legion/tool/http"
)

// role, when set, makes the test binary another program.
const role = "RECORDINGS_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(role) {
	case "legion":
		cli.Main(cli.App{Name: "legion"})
	case "app":
		c := load(os.Args[1])
		q := c.question()
		must(start(c, os.Args[2], os.Args[3], os.Args[4]).Agent("a", "c").Call(context.Background(), q.Content))
	default:
		os.Exit(m.Run())
	}
}

func program(t *testing.T, name, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Dir, cmd.Env = dir, []string{role + "=" + name, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// start runs the agent of a recording, with its tools at an address.
func start(c *cassette, player, tools, dir string) *legion.Runtime {
	first := c.accepted(0)
	a := &agent.Agent{Name: "a", Model: c.model(player), Instructions: first.instructions}
	for _, spec := range first.tools {
		tool := must(httptool.Tool(spec.Name, spec.Description, spec.Parameters,
			httptool.Endpoint{URL: tools + "/" + spec.Name}))
		tool.Guarantee = agent.GuaranteeAtLeastOnce
		a.Tools = append(a.Tools, tool)
	}
	return must(legion.Start(context.Background(), legion.Config{
		Store:    sqlite.New(filepath.Join(dir, "legion.db")),
		Agents:   []*agent.Agent{a},
		OnDemand: true,
		Logger:   slog.New(slog.DiscardHandler),
	}))
}

// toolServer holds every call until it is told to answer, and then answers as the recording's tools did.
type toolServer struct {
	url    string
	called chan struct{}

	mu        sync.Mutex
	answering bool
	// held and answered are the idempotency keys of the calls.
	held, answered map[string]bool
}

func serveTools(t *testing.T, c *cassette) *toolServer {
	s := &toolServer{called: make(chan struct{}, 100), held: map[string]bool{}, answered: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Idempotency-Key")
		s.mu.Lock()
		if s.answering {
			defer s.mu.Unlock()
			s.answered[key] = true
			_, _ = fmt.Fprint(w, c.resultOf(r.URL.Path[1:]))
			return
		}
		s.held[key] = true
		s.mu.Unlock()
		s.called <- struct{}{}
		<-t.Context().Done()
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// killInTool starts a program, and kills it with SIGKILL once it has made every call of the recording's first reply.
func (s *toolServer) killInTool(t *testing.T, c *cassette, cmd *exec.Cmd) {
	t.Helper()
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	must(0, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for range c.answered(0).calls {
		select {
		case <-s.called:
		case err := <-ended:
			t.Fatalf("it ended before its calls: %v\n%s", err, &output)
		}
	}
	must(0, cmd.Process.Kill())
	<-ended
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answering = true
}

// checkRecovery fails unless the calls ran again under their keys, and the
// model was asked only for what it had not said.
func checkRecovery(t *testing.T, c *cassette, p *player, tools *toolServer, reply legion.Reply) {
	t.Helper()
	first, last := c.answered(0), c.answered(1)
	var text string
	if json.Unmarshal(reply.Result, &text) != nil || text != last.text ||
		reply.Usage.Total() != first.input+first.output+last.input+last.output {
		t.Errorf("got %s for %+v, want %q", reply.Result, reply.Usage, last.text)
	}
	tools.mu.Lock()
	defer tools.mu.Unlock()
	if fmt.Sprint(tools.held) != fmt.Sprint(tools.answered) {
		t.Errorf("the keys were %v, and then %v", tools.held, tools.answered)
	}
	if n := len(p.requests()); n != 2 {
		t.Fatalf("the model was asked %d times", n)
	}
	checkSentBack(t, c, 1, p.requests()[1].body)
}

func TestEveryRecordedCallSurvivesAKillBeforeItsResult(t *testing.T) {
	forEach(t, 2, func(t *testing.T, c *cassette) {
		player, tools, dir := play(t, c), serveTools(t, c), t.TempDir()
		tools.killInTool(t, c, program(t, "app", dir, must(filepath.Abs(c.path)), player.url, tools.url, dir))
		rt := start(c, player.url, tools.url, dir)
		defer rt.Close()
		reply, err := rt.Recover(t.Context(), "c")
		if err != nil {
			t.Fatal(err)
		}
		checkRecovery(t, c, player, tools, reply)
	})
}

func TestTheStarterConfigurationRunsOnEachProviderAndIsRecovered(t *testing.T) {
	for recording, setup := range map[string]struct{ provider, model string }{
		"TestOpenAIResponsesWithSummaryThinking/openai-gpt-5": {
			"openai: {api: openai-responses, base_url: %q}", "openai:gpt-6.1-terra",
		},
		"TestAnthropicThinking/claude-sonnet-4":   {"anthropic: {base_url: %q}", "anthropic:claude-sonnet-5-5"},
		"TestGoogleThinking/gemini-3-pro-preview": {"gemini: {base_url: %q}", "gemini:gemini-3.8-flash"},
	} {
		t.Run(setup.model, func(t *testing.T) {
			t.Parallel()
			c := load(filepath.Join(folder(t), recording, "thinking-streaming.yaml"))
			player, tools, dir := play(t, c), serveTools(t, c), t.TempDir()
			must(program(t, "legion", dir, "init").Output())
			path := filepath.Join(dir, "legion.yaml")
			starter := string(must(os.ReadFile(path)))
			if !strings.Contains(starter, setup.model) {
				t.Fatalf("the starter does not name %s", setup.model)
			}
			config := strings.NewReplacer("model: openai:gpt-6.1-terra", "model: "+setup.model,
				"# tools: [find_order, refund]", "tools: [weather]").Replace(starter) +
				fmt.Sprintf("providers:\n  "+setup.provider+"\n", player.url) +
				fmt.Sprintf("tools:\n  weather: {http: %q, guarantee: at_least_once}\n", tools.url+"/weather")
			must(0, os.WriteFile(path, []byte(config), 0o600))

			tools.killInTool(t, c, program(t, "legion", dir, "run", "assistant", c.question().Content, "--id", "c"))
			printed, err := program(t, "legion", dir, "recover", "c", "--json").Output()
			var reply legion.Reply
			if err != nil || json.Unmarshal(printed, &reply) != nil || reply.Usage.CostUSD == nil {
				t.Fatalf("got %s, %v", printed, err)
			}
			checkRecovery(t, c, player, tools, reply)
		})
	}
}
