package demo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/model/openai"
)

const modelTimeout = 2 * time.Minute

// CheckModel reports what is wrong with a "provider:name", such as a missing API key.
func CheckModel(spec string) error {
	model := realModel(spec)
	if model == nil {
		return fmt.Errorf("%.80q is not openai:NAME, anthropic:NAME or gemini:NAME; for a local server, also set OPENAI_BASE_URL", spec)
	}
	return model.(interface{ Validate() error }).Validate()
}

func realModel(spec string) agent.Model {
	switch provider, name, _ := strings.Cut(spec, ":"); provider {
	case "openai":
		return openai.Model(name)
	case "anthropic":
		return anthropic.Model(name)
	case "gemini":
		return gemini.Model(name)
	}
	return nil
}

// define gives an agent its model, the job's real one or else the script, which writes down each call.
func (s *shop) define(a agent.Agent, script agent.Model) *agent.Agent {
	model := realModel(s.Model)
	if model == nil {
		model = script
	}
	a.Model, a.ModelTimeout = recordedModel{model, a.Name, s.book}, modelTimeout
	return &a
}

type recordedModel struct {
	agent.Model
	agentName string
	book      *book
}

func (m recordedModel) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	digest := sha256.Sum256(text.Append([]byte(m.agentName), req.Messages, 0))
	r := record{Name: modelCall, Subject: m.agentName, Key: hex.EncodeToString(digest[:8])}
	if err := m.book.write(r); err != nil {
		return agent.Response{}, err
	}
	response, err := m.Model.Generate(ctx, req)
	if err != nil {
		return response, err
	}
	r.Finished = true
	return response, m.book.write(r)
}
