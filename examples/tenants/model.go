package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/model/openai"
)

func model() agent.Model {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.Model("gpt-6-luna")
	}
	return script{}
}

// script is a model that charges a tenth of a cent for each call. It asks for a refund
// whenever the customer does, even if it has not been offered that tool.
type script struct{}

func (script) Identity() (provider, id string) { return "example", "script" }

func (script) Price() (agent.Price, bool) { return agent.Price{Input: 1}, true }

func (script) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	fmt.Fprintln(os.Stderr, "support: OPENAI_API_KEY is not set, so a script answers.")
	time.Sleep(50 * time.Millisecond)
	last := req.Messages[len(req.Messages)-1]
	step := agenttest.Call("find_order", "{}")
	switch {
	case last.Role == agent.RoleTool:
		step = agenttest.Say(fmt.Sprintf("(%s) %s", req.Instructions, last.Content))
	case strings.Contains(strings.ToLower(last.Content), "refund"):
		step = agenttest.Call("refund", "{}")
	}
	resp, err := step.Generate(ctx, req)
	resp.Usage = agent.Usage{InputTokens: 1000}
	return resp, err
}
