// Package gemini is a model that streams from Google's Gemini API, with thought
// signatures carried from one request to the next.
package gemini

import (
	"context"
	"regexp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/modeloption"
	"github.com/legion-go/legion/model/internal/provider"
)

var api = provider.API{
	Name:        "gemini",
	DefaultURL:  "https://generativelanguage.googleapis.com",
	URLVariable: "GOOGLE_GEMINI_BASE_URL",
	KeyVariable: "GEMINI_API_KEY",
	KeyHeader:   "X-Goog-Api-Key",
	Reserved: []string{
		"model", "contents", "systemInstruction", "system_instruction", "tools", "stream",
	},
}

// Model returns the model with this name. It reads GEMINI_API_KEY and
// GOOGLE_GEMINI_BASE_URL now, unless options replace them, and does no I/O.
// A mistake in the options is reported when the runtime starts.
func Model(name string, options ...Option) agent.Model {
	m := &model{name: name, traits: traitsOf(name)}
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
	traits
	name string
}

// notInPath matches what a name must not hold, since it becomes part of the URL.
var notInPath = regexp.MustCompile(`[^\w./@-]|\.\.`)

func (m *model) mistakes() []error {
	t := m.Temperature
	return []error{
		provider.Check(!notInPath.MatchString(m.name),
			"the name may hold only letters, digits and . _ - / @"),
		provider.Check(t == nil || *t >= 0 && *t <= 2, "%s must be from 0 to 2", modeloption.Temperature),
		provider.Check(m.budget == nil || m.level == "",
			"give %s or %s, not both", modeloption.ThinkingLevel, modeloption.ThinkingBudget),
		m.checkLevel(m.level),
		m.checkBudget(m.budget),
	}
}

func (m *model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	return m.Exchange(ctx, func(ctx context.Context, exchange *provider.Exchange) (agent.Response, error) {
		m.form().Prepare(exchange, req.Messages)
		return m.readReply(stream(ctx, exchange, m.name, m.config(req)), exchange, req)
	})
}
