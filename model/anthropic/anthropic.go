// Package anthropic is a model that streams from Anthropic's Messages API,
// with prompt caching and thinking.
package anthropic

import (
	"context"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

var api = provider.API{
	Name:        "anthropic",
	DefaultURL:  "https://api.anthropic.com",
	URLVariable: "ANTHROPIC_BASE_URL",
	KeyVariable: "ANTHROPIC_API_KEY",
	KeyHeader:   "X-Api-Key",
	Reserved:    []string{"model", "system", "messages", "tools", "stream"},
}

// Model returns the model with this name. It reads ANTHROPIC_API_KEY and
// ANTHROPIC_BASE_URL now, unless options replace them, and does no I/O.
// A mistake in the options is reported when the runtime starts.
func Model(name string, options ...Option) agent.Model {
	m := &model{name: name}
	for _, apply := range options {
		apply(&m.settings)
	}
	m.client, m.invalid = provider.NewClient(api, name, m.Settings, m.mistakes()...)
	return m
}

type model struct {
	settings
	name    string
	client  *provider.Client
	invalid error
}

func (s *settings) mistakes() []error {
	t, thinks := s.Temperature, s.adaptive || s.budget != nil
	return []error{
		provider.Check(t == nil || *t >= 0 && *t <= 1, "Temperature must be from 0 to 1"),
		provider.Check(t == nil || *t == 1 || !thinks, "a model that thinks takes no Temperature: remove one or the other"),
		provider.Check(s.budget == nil || !s.adaptive, "give ThinkingBudget or AdaptiveThinking, not both"),
		provider.Check(s.budget == nil || *s.budget >= 1024 && *s.budget < s.maxTokens(), "ThinkingBudget must be at least 1024 and less than MaxTokens"),
	}
}

func (m *model) Validate() error { return m.invalid }

func (m *model) Identity() (provider, model string) { return "anthropic", m.name }

func (m *model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	if m.invalid != nil {
		return agent.Response{}, &agent.ModelError{Err: m.invalid}
	}
	params := m.params(req)
	ctx, exchange := m.client.Begin(ctx)
	// A service made without sdk.NewClient takes no credential from the environment or from disk.
	service := sdk.NewMessageService(option.WithBaseURL(provider.PlaceholderURL),
		option.WithHTTPClient(exchange), option.WithMaxRetries(0), option.WithoutOpenTelemetry())
	resp, err := readReply(service.NewStreaming(ctx, params), exchange, req.OnText)
	return resp, exchange.End(err)
}
