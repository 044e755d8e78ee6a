// Package anthropic is a model that streams from Anthropic's Messages API, with
// prompt caching and thinking: on Anthropic's own host, on Amazon Bedrock or on Vertex AI.
package anthropic

import (
	"context"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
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
	m := &model{name: name, release: releaseOf(name)}
	for _, apply := range options {
		apply(&m.settings)
	}
	m.Client = provider.NewClient(api, name, m.Settings)
	m.Refuse(m.mistakes()...)
	return m
}

type model struct {
	*provider.Client
	settings
	name    string
	release release
}

func (m *model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	return m.Exchange(ctx, func(ctx context.Context, exchange *provider.Exchange) (agent.Response, error) {
		params, betas := m.params(req, m.form().Prepare(exchange, req.Messages))
		// A service made without sdk.NewClient takes no credential from the environment or from disk.
		service := sdk.NewMessageService(m.route(exchange)...)
		options := []option.RequestOption{option.WithMaxRetries(0), option.WithoutOpenTelemetry()}
		if betas != "" {
			options = append(options, option.WithHeader(betaHeader, betas))
		}
		return readReply(service.NewStreaming(ctx, params, options...), exchange, req.OnText)
	})
}

// route returns the options that take a request to its host.
func (m *model) route(exchange *provider.Exchange) []option.RequestOption {
	if !m.SDKRoutes {
		return []option.RequestOption{option.WithBaseURL(provider.PlaceholderURL), option.WithHTTPClient(exchange)}
	}
	// The exchange is the outermost middleware, so it sees a reply as the SDK has translated it.
	own := []option.RequestOption{
		option.WithBaseURL(api.DefaultURL),
		option.WithHTTPClient(exchange.HTTPClient()),
		option.WithMiddleware(exchange.Through),
	}
	return append(own, m.sdkOptions...)
}
