// Package openai is a model that streams from OpenAI's Responses API, or from the
// Chat Completions API of a compatible server such as Ollama, vLLM or llama.cpp.
package openai

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"regexp"

	"github.com/openai/openai-go/v3/option"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

var api = provider.API{
	Name:        "openai",
	DefaultURL:  "https://api.openai.com/v1",
	URLVariable: "OPENAI_BASE_URL",
	KeyVariable: "OPENAI_API_KEY",
	KeyHeader:   "Authorization",
	KeyPrefix:   "Bearer ",
	Reserved:    []string{"model", "messages", "input", "instructions", "tools", "stream", "n"},
}

// Model returns the model with this name. It reads OPENAI_API_KEY and
// OPENAI_BASE_URL now, unless options replace them, and does no I/O.
// A mistake in the options is reported when the runtime starts.
func Model(name string, options ...Option) agent.Model {
	m := &model{name: name}
	for _, apply := range options {
		apply(&m.settings)
	}
	m.Client = provider.NewClient(api, name, m.Settings)
	if m.protocol == byHost {
		m.protocol = chatAPI
		if m.Hosted {
			m.protocol = responsesAPI
		}
	}
	m.Refuse(m.mistakes()...)
	return m
}

type model struct {
	*provider.Client
	settings
	name string
}

func (m *model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	return m.Exchange(ctx, func(ctx context.Context, exchange *provider.Exchange) (agent.Response, error) {
		// A service made without the SDK's NewClient takes nothing from the environment.
		options := []option.RequestOption{
			option.WithBaseURL(provider.PlaceholderURL), option.WithHTTPClient(exchange), option.WithMaxRetries(0),
		}
		if m.protocol == responsesAPI {
			return m.respond(ctx, options, exchange, req)
		}
		return m.chat(ctx, options, exchange, req)
	})
}

var callIDs = provider.IDRule{Longest: 40, Punctuation: "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"}

func imageURL(image agent.Image) string {
	if image.URL != "" {
		return image.URL
	}
	return dataURL(image.MediaType, image.Data)
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

var startsWithError = regexp.MustCompile(`^(?i)error`)

// resultText marks a failure in words, since neither API has a field for it.
func resultText(m agent.Message) string {
	if m.IsError && !startsWithError.MatchString(m.Content) {
		return "Error: " + m.Content
	}
	return m.Content
}

// formatsOutput reports whether the request should carry its output schema.
// Servers that enforce a format by grammar leave the model no way to call a tool.
func (m *model) formatsOutput(req agent.Request) bool {
	if !m.structured || len(req.Tools) > 0 {
		return false
	}
	var schema struct{ Type string }
	err := json.Unmarshal(req.OutputSchema, &schema)
	return err == nil && schema.Type == "object"
}

// withAllOutput returns a usage whose output includes its reasoning. OpenAI
// counts it so. Some servers count it only in the total, or only by itself.
func withAllOutput(u agent.Usage, total int64) agent.Usage {
	u.OutputTokens = max(u.OutputTokens, total-u.InputTokens)
	if u.OutputTokens < u.ReasoningTokens && total == 0 {
		u.OutputTokens += u.ReasoningTokens
	}
	u.ReasoningTokens = min(u.ReasoningTokens, u.OutputTokens)
	return u
}
