// Package openai is a model that streams from the Chat Completions API: OpenAI's
// own, or that of a compatible server such as Ollama, vLLM or llama.cpp.
package openai

import (
	"cmp"
	"context"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

var api = provider.API{
	Name:        "openai",
	DefaultURL:  "https://api.openai.com/v1",
	URLVariable: "OPENAI_BASE_URL",
	KeyVariable: "OPENAI_API_KEY",
	KeyHeader:   "Authorization",
	KeyPrefix:   "Bearer ",
	Reserved:    []string{"model", "messages", "tools", "stream", "n"},
}

// Model returns the model with this name. It reads OPENAI_API_KEY and
// OPENAI_BASE_URL now, unless options replace them, and does no I/O.
// A mistake in the options is reported when the runtime starts.
func Model(name string, options ...Option) agent.Model {
	m := &model{name: name}
	for _, apply := range options {
		apply(&m.settings)
	}
	t := m.Temperature
	m.client, m.invalid = provider.NewClient(api, name, m.Settings,
		provider.Check(t == nil || *t >= 0 && *t <= 2, "Temperature must be from 0 to 2"))
	return m
}

type model struct {
	settings
	name    string
	client  *provider.Client
	invalid error
}

func (m *model) Validate() error { return m.invalid }

func (m *model) Identity() (provider, model string) { return cmp.Or(m.Provider, api.Name), m.name }

func (m *model) Price() (agent.Price, bool) {
	if m.invalid != nil {
		return agent.Price{}, false
	}
	return m.client.Price()
}

func (m *model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	if m.invalid != nil {
		return agent.Response{}, &agent.ModelError{Err: m.invalid}
	}
	params := m.params(req)
	ctx, exchange := m.client.Begin(ctx)
	// A service made without sdk.NewClient takes nothing from the environment.
	service := sdk.NewChatCompletionService(
		option.WithBaseURL(provider.PlaceholderURL), option.WithHTTPClient(exchange), option.WithMaxRetries(0))
	resp, err := readReply(service.NewStreaming(ctx, params).WithEventsMode(), exchange, req.OnText)
	return resp, exchange.End(err)
}
