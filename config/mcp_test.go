package config_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/internal/text"
)

func beMCPServer() {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, nil)
	for name, readOnly := range map[string]bool{"look": true, "touch": false} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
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
		{Name: "hinted__look", Guarantee: agent.GuaranteeAtLeastOnce},
		{Name: "hinted__touch", Guarantee: agent.GuaranteeAtMostOnce},
		{Name: "strict__look", Guarantee: agent.GuaranteeAtMostOnce, Timeout: 5 * time.Second},
		{Name: "strict__touch", Guarantee: agent.GuaranteeAtMostOnce, Timeout: 5 * time.Second},
	} {
		if got := tools[i]; got.Name != want.Name || got.Guarantee != want.Guarantee || got.Timeout != want.Timeout || (got.Approval != nil) != (i >= 2) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if out, err := tools[0].Run(t.Context(), json.RawMessage(`{}`)); err != nil || text.Plain(out.Value) != wantSurroundings {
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
