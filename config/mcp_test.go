package config_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/internal/text"
)

func beMCPServer() {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
	for name, readOnly := range map[string]bool{"look": true, "touch": false} {
		tool := &sdk.Tool{
			Name:        name,
			InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly},
		}
		server.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: surroundings()}}}, nil
		})
	}
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func TestMCPServers(t *testing.T) {
	file := loadWithChildren(t, local+`agents:
  a: {model: "local:m", tools: [hinted, strict]}
  b: {model: "local:m", tools: [hinted, absent]}
  c: {model: "local:m", tools: [hinted, hinted__look]}
tools:
  absent: {mcp: {`+selfAs("command")+`}}
  hinted: {mcp: {`+selfAs("mcp")+`}}
  strict: {mcp: {`+selfAs("mcp")+`}, guarantee: at_most_once, approval: true, timeout: 5s}
  hinted__look: {`+selfAs("command")+`}
`)
	built, err := file.Build(t.Context(), "a")
	must(t, err)
	tools := built.Agents[0].Tools
	for i, want := range []agent.Tool{
		{Name: "hinted__look", Guarantee: agent.GuaranteeReadOnly},
		{Name: "hinted__touch"},
		{Name: "strict__look", Guarantee: agent.GuaranteeAtMostOnce, Timeout: 5 * time.Second},
		{Name: "strict__touch", Guarantee: agent.GuaranteeAtMostOnce, Timeout: 5 * time.Second},
	} {
		got := tools[i]
		same := got.Name == want.Name && got.Guarantee == want.Guarantee && got.Timeout == want.Timeout
		if !same || (got.Approval != nil) != (i >= 2) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	const want = "note=beside secret= passed=[redacted] plain= home=true"
	if out, err := tools[0].Run(t.Context(), json.RawMessage(`{}`)); err != nil || text.Plain(out.Value) != want {
		t.Errorf("got %s, %v", out.Value, err)
	}
	must(t, file.Close())
	if _, err := tools[0].Run(t.Context(), json.RawMessage(`{}`)); err == nil {
		t.Error("the server outlived Close")
	}

	// The leak check in TestMain fails if either of these leaves a server running.
	_, err = file.Build(t.Context(), "b")
	if err == nil || errors.Is(err, config.ErrInvalid) {
		t.Fatalf("got %v, want an error that is not ErrInvalid", err)
	}
	wantAll(t, err.Error(), `legion.yaml:7: MCP server "absent"`)
	_, err = file.Build(t.Context(), "c")
	wantMistakes(t, err, `5: agents.c: tool "hinted__look": the agent already has`)
}

// serverAt returns the address of an MCP server of so many tools, which answers once up is closed.
func serverAt(t *testing.T, tools int, up chan struct{}) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
	for i := range tools {
		server.AddTool(&sdk.Tool{Name: fmt.Sprint("t", i), InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true})
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-up:
			handler.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestAServerThatHangsKeepsOnlyItsOwnAgentsFromBeingServed(t *testing.T) {
	up := make(chan struct{})
	logged := make(logLines, 100)
	log := slog.New(slog.NewTextHandler(logged, nil))
	file := load(t, local+`store: "memory:"
agents:
  plain: {model: "local:m"}
  parent: {model: "local:m", agents: [needy]}
  needy: {model: "local:m", tools: [slow]}
tools:
  slow: {mcp: {type: http, url: "`+serverAt(t, 2, up)+`"}}
`, config.Options{Logger: log})
	built, err := file.BuildAvailable(t.Context(), time.Millisecond)
	must(t, err)
	built.Logger = log
	rt, err := legion.Start(t.Context(), built)
	must(t, err)
	defer rt.Close()
	_, err = rt.NewAgent("parent").Cast(t.Context(), "go")
	if !errors.Is(err, legion.ErrNotReady) || fmt.Sprint(rt.Agents()) != "[plain]" {
		t.Errorf("got %v, with the agents %v", err, rt.Agents())
	}

	close(up)
	for served := 0; served < 2; {
		served += strings.Count(<-logged, "agent is now served")
	}
	needy, err := built.LateAgents[0].Define(t.Context())
	if err != nil || len(needy.Tools) != 2 || fmt.Sprint(rt.Agents()) != "[needy parent plain]" {
		t.Errorf("got %v, with the agents %v", err, rt.Agents())
	}
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestMoreToolsThanTheModelTakesIsSaidAtStartAndOnlyIsTheRemedy(t *testing.T) {
	up := make(chan struct{})
	close(up)
	url := serverAt(t, 130, up)
	file := load(t, local+`agents:
  all: {model: "local:gpt-6-luna", tools: [whole]}
  few: {model: "local:gpt-6-luna", tools: [part]}
tools:
  whole: {mcp: {url: "`+url+`"}}
  part: {mcp: {url: "`+url+`", only: [t1, t7]}}
`, config.Options{})
	_, err := file.Build(t.Context())
	wantMistakes(t, err,
		"3: agents.all: it has 130 tools, but local:gpt-6-luna takes at most 128: offer fewer, as with only")
	built, err := file.BuildAvailable(t.Context(), time.Minute)
	if err != nil || len(built.Agents) != 1 || len(built.Agents[0].Tools) != 2 {
		t.Errorf("got %v, %v", built.Agents, err)
	}
}

func TestAnEntryFromAnEditorsFileIsAccepted(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	built := build(t, local+`agents: {a: {model: "local:m", tools: [pasted]}}
tools:
  pasted:
    mcp: {"type": "stdio", "command": `+strconv.Quote(self)+`, "args": ["--any"],
      "env": {"BE": "mcp", "GORACE": "atexit_sleep_ms=0"}}
`)
	if len(built.Agents[0].Tools) != 2 {
		t.Errorf("got %v", built.Agents[0].Tools)
	}
}
