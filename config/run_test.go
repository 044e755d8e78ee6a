package config_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// surroundings is what a child process can see.
func surroundings() string {
	note, _ := os.ReadFile("note.txt")
	return fmt.Sprintf("note=%s secret=%s passed=%s plain=%s home=%v",
		note, os.Getenv("SECRET"), os.Getenv("PASSED"), os.Getenv("PLAIN"), os.Getenv("HOME") != "")
}

const wantSurroundings = "note=beside secret= passed=[redacted] plain=visible home=true"

func beCommand() { fmt.Print(surroundings()) }

// selfAs is the keys that run this test binary in a role.
func selfAs(role string) string {
	return `command: ["${SELF}"], env: {BE: ` + role + `, PASSED: "${SECRET}", ` +
		`CACHE: "${HOME}/c", GORACE: atexit_sleep_ms=0}`
}

// loadWithChildren loads a file that uses selfAs.
func loadWithChildren(t *testing.T, source string) *config.File {
	self, err := os.Executable()
	must(t, err)
	for name, value := range map[string]string{
		"SELF": self, "SECRET": "hunter2", "PLAIN": "visible", "HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	path := write(t, source)
	must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "note.txt"), []byte("beside"), 0o600))
	return loadPath(t, path, config.Options{})
}

func call(t *testing.T, file *config.File, name string) legion.Reply {
	built, err := file.Build(t.Context())
	must(t, err)
	rt, err := legion.Start(t.Context(), built)
	must(t, err)
	t.Cleanup(func() { must(t, rt.Close()) })
	reply, err := rt.Agent(name, "id").Call(t.Context(), "Go.")
	must(t, err)
	return reply
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %s", part, text)
		}
	}
}

func TestARunWithToolsAndAWebhook(t *testing.T) {
	delivered := make(chan string, 1)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/replies" {
			delivered <- r.Header.Get("Webhook-Signature") + string(body)
			return
		}
		fmt.Fprintf(w, "refunded %s for %s", body, r.Header.Get("X-Key"))
	}))
	t.Cleanup(backend.Close)
	model := fakeopenai.Start(func(r fakeopenai.Request) fakeopenai.Reply {
		if r.Last().Role == "tool" {
			return fakeopenai.Reply{Text: r.Messages[len(r.Messages)-2].Content + "; " + r.Last().Content}
		}
		return fakeopenai.Reply{
			ToolCalls: []fakeopenai.ToolCall{
				{Name: "refund", Arguments: `{"amount":5}`}, {Name: "report", Arguments: `{}`},
			},
		}
	})
	t.Cleanup(model.Close)
	t.Setenv("MODEL_URL", model.URL)
	t.Setenv("BACKEND", backend.URL)
	reply := call(t, loadWithChildren(t, `
providers:
  local: {api: openai, base_url: "${MODEL_URL}", api_key: "${SECRET}", headers: {X-Team: blue}}
agents:
  support:
    model: local:qwen3:8b
    instructions: Be ${PLAIN}.
    tools: [refund, report]
    deliver_to: ops
    temperature: 0
    max_tokens: 99
    reasoning_effort: low
    extra_body: {seed: 7}
tools:
  refund:
    parameters: {type: object, properties: {order: {type: string}, amount: {type: number}}}
    http: {url: "${BACKEND}/refund", headers: {X-Key: abc}}
    approval: {argument: amount, above: 100}
  report: {`+selfAs("command")+`}
channels:
  ops: {webhook: {url: "${BACKEND}/replies", secret: "${SECRET}"}}
`), "support")

	if want := `refunded {"amount":5} for abc; ` + wantSurroundings; reply.Text != want {
		t.Fatalf("got %+v, want %s", reply, want)
	}
	wantAll(t, <-delivered, "v1,", `"type":"reply"`, "refunded")
	first := model.Requests()[0]
	wantAll(t, first.Header.Get("Authorization")+" "+first.Header.Get("X-Team"), "Bearer hunter2 blue")
	wantAll(t, string(first.Body), `"model":"qwen3:8b"`, "Be visible.", `"temperature":0`, `"max_tokens":99`,
		`"reasoning_effort":"low"`, `"seed":7`, `{"order":{"type":"string"},"amount":{"type":"number"}}`)
}

func TestCodeModeSharesOneSandbox(t *testing.T) {
	model := fakeopenai.Start(func(fakeopenai.Request) fakeopenai.Reply {
		return fakeopenai.Reply{
			ToolCalls: []fakeopenai.ToolCall{{Name: "run_code", Arguments: `{"code":"6*7","final":true}`}},
		}
	})
	t.Cleanup(model.Close)
	t.Setenv("OPENAI_BASE_URL", model.URL)
	const source = "store: 'memory:'\nsandbox: {memory: 300MB}\nagents: {a: &a {model: 'openai:m', mode: code}, b: *a}"
	file := load(t, source, config.Options{})
	if reply := call(t, file, "a"); reply.Text != "42" {
		t.Errorf("got %+v", reply)
	}
	built, err := file.Build(t.Context())
	must(t, err)
	if built.Agents[0].Code.Sandbox != built.Agents[1].Code.Sandbox {
		t.Error("the agents have a sandbox each")
	}
	// A sandbox does not export its settings.
	if got := reflect.ValueOf(built.Agents[0].Code.Sandbox).Elem().FieldByName("memory").Int(); got != 300e6 {
		t.Errorf("the sandbox has %d bytes of memory", got)
	}
}

func TestAnthropicOptionsAreSent(t *testing.T) {
	bodies := make(chan json.RawMessage, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer server.Close()
	for keys, want := range map[string][]string{
		"thinking: 2048, max_tokens: 4000, prompt_cache: false": {`"budget_tokens":2048`, `"max_tokens":4000`},
		"thinking: adaptive, reasoning_effort: high": {
			`"type":"adaptive"`, `"effort":"high"`, "cache_control",
		},
	} {
		built := build(t, fmt.Sprintf("providers: {anthropic: {base_url: %q}}\nagents: {a: {model: 'anthropic:m', %s}}",
			server.URL, keys))
		if _, err := built.Agents[0].Model.Generate(t.Context(), agent.Request{Instructions: "Hi."}); err == nil {
			t.Fatal("the request was not refused")
		}
		body := string(<-bodies)
		wantAll(t, body, want...)
		if strings.Contains(keys, "prompt_cache") && strings.Contains(body, "cache_control") {
			t.Errorf("the cache is on: %s", body)
		}
	}
}
