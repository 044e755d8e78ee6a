package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/tool/mcp"
)

func ExampleConnect() {
	ctx := context.Background()
	server := httptest.NewServer(shopServer())
	defer server.Close()

	// For a server that is a program, give a Command in place of the URL, such as
	// []string{"npx", "@modelcontextprotocol/server-filesystem", "./workspace"}.
	shop, err := mcp.Connect(ctx, mcp.Config{Name: "shop", URL: server.URL})
	if err != nil {
		log.Fatal(err)
	}
	defer shop.Close()

	// Put these in the Tools of an agent.Agent. The runtime then calls them like this.
	for _, tool := range shop.Tools() {
		out, err := tool.Run(ctx, json.RawMessage(`{"id": "1017"}`))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(tool.Name, tool.Guarantee, string(out.Value))
	}
	// Output: shop__find_order read_only {"id":"1017","status":"shipped"}
}

type order struct {
	ID     string `json:"id"`
	Status string `json:"status,omitempty"`
}

// shopServer stands in for your MCP server. It has one tool, which it marks as read-only.
func shopServer() http.Handler {
	find := func(_ context.Context, _ *sdk.CallToolRequest, in order) (*sdk.CallToolResult, order, error) {
		return nil, order{ID: in.ID, Status: "shipped"}, nil
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "find_order", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}, find)
	return sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true})
}
