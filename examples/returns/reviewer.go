package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/model/openai"
)

var reviewer = &agent.Agent{
	Name:         "reviewer",
	Model:        model(),
	Instructions: "Accept a claim if the goods arrived damaged or wrong. Refuse it if the customer has used them.",
}

func model() agent.Model {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.Model("gpt-6-luna")
	}
	return scriptedModel
}

var scriptedModel = agenttest.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
	fmt.Fprintln(os.Stderr, "reviewer: OPENAI_API_KEY is not set, so a script judges the claim.")
	if strings.Contains(req.Messages[0].Content, "worn") {
		return agent.Response{Text: `{"accept": false, "why": "the goods were used"}`}, nil
	}
	return agent.Response{Text: `{"accept": true, "why": "the goods were faulty"}`}, nil
})
