//go:build unix

package integration

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/test/support/fakeopenai"
)

// bank pays when it is asked, over HTTP or MCP, and then gives the answers that it was set up with.
type bank struct {
	url string

	mu sync.Mutex
	// keys has the idempotency key of each request.
	keys []string
}

func newBank(t *testing.T, statuses ...int) *bank {
	b := &bank{}
	pay := func(key string) (nth int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.keys = append(b.keys, key)
		return len(b.keys)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/pay", func(w http.ResponseWriter, r *http.Request) {
		if nth := pay(r.Header.Get("Idempotency-Key")); nth <= len(statuses) {
			w.WriteHeader(statuses[nth-1])
			return
		}
		fmt.Fprint(w, "paid")
	})
	tools := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil)
	payAndFail := func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		pay(fmt.Sprint(call.Params.Meta["legion/idempotency-key"]))
		content := []mcp.Content{&mcp.TextContent{Text: "no receipt"}}
		return &mcp.CallToolResult{IsError: true, Content: content}, nil, nil
	}
	mcp.AddTool(tools, &mcp.Tool{Name: "now"}, payAndFail)
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func TestAModelThatTriesAgainPaysOnce(t *testing.T) {
	t.Parallel()
	const finished, inDoubt = 0, 6
	script := func(end string) string {
		return fmt.Sprintf(`command: [sh, -c, 'echo $LEGION_IDEMPOTENCY_KEY >> paid; %s'], `, end)
	}
	const endpoint = `http: "BANK/pay", `
	for name, c := range map[string]struct {
		tool           string
		statuses       []int
		exit, requests int
	}{
		"a 504, then a 409 for the resend": {
			endpoint + atLeastOnce + ", retry: {backoff: 1ms}", []int{504, 409}, finished, 3,
		},
		"a 429, with retries": {
			endpoint + atMostOnce + ", retry: {backoff: 1ms}", []int{429}, finished, 2,
		},
		"a 500 from a tool that states nothing": {endpoint, []int{500}, inDoubt, 1},
		"a 503":                                 {endpoint + atMostOnce, []int{503}, inDoubt, 1},
		"a 408":                                 {endpoint + atMostOnce, []int{408}, inDoubt, 1},
		"a 499":                                 {endpoint + atMostOnce, []int{499}, inDoubt, 1},
		"a script that fails after it paid":     {script("exit 1") + atMostOnce, nil, inDoubt, 1},
		"a script whose child is killed":        {script("exit 137") + atMostOnce, nil, inDoubt, 1},
		"an MCP tool that answers isError":      {`mcp: {url: "BANK/mcp"}, ` + atMostOnce, nil, inDoubt, 1},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBank(t, c.statuses...)
			model := newModel(t, func(req fakeopenai.Request) fakeopenai.Reply {
				if req.Last().Content == "paid" {
					return fakeopenai.Reply{Text: "done"}
				}
				return calling(req.Tools[0].Name, "{}")
			})
			p := newProject(t, "sqlite:legion.db", model.URL, fmt.Sprintf(
				"agents:\n  a: {model: \"local:test\", tools: [pay]}\ntools:\n  pay: {description: Pay., %s}",
				strings.ReplaceAll(c.tool, "BANK", b.url)))
			p.run(c.exit, "run", "a", "Pay.")

			byScript, _ := os.ReadFile(filepath.Join(p.dir, "paid")) // Only a script writes it.
			b.mu.Lock()
			defer b.mu.Unlock()
			keys := append(strings.Fields(string(byScript)), b.keys...)
			equal(t, "requests", len(keys), c.requests)
			equal(t, "the last key", keys[len(keys)-1], keys[0])
		})
	}
}
