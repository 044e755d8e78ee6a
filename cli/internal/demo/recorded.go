package demo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
)

const modelTimeout = 2 * time.Minute

// withModel gives a definition the job's real model or, if there is none, the scripted one.
func (w *worker) withModel(a agent.Agent, scripted agent.Model) *agent.Agent {
	model := scripted
	if w.realModel != nil {
		model = w.realModel
	}
	a.Model = recordedModel{Model: model, agentName: a.Name, recorder: w.recorder}
	a.ModelTimeout = modelTimeout
	return &a
}

// recordedModel writes a record when each call begins, and when it finishes.
type recordedModel struct {
	agent.Model
	agentName string
	recorder  *recorder
}

func (m recordedModel) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	digest := sha256.Sum256(text.Append([]byte(m.agentName), req.Messages, 0))
	r := record{Name: modelCall, Subject: m.agentName, Key: hex.EncodeToString(digest[:8])}
	if err := m.recorder.write(r); err != nil {
		return agent.Response{}, err
	}
	response, err := m.Model.Generate(ctx, req)
	if err != nil {
		return response, err
	}
	r.Finished = true
	return response, m.recorder.write(r)
}

// toolInput is the argument of a recorded tool.
type toolInput interface {
	// subject returns the order that the call is about, or "".
	subject() string
}

// recordedTool makes a tool that writes a record when each call begins, and when it finishes.
// The call that the worker's job names never finishes: it blocks until the process is killed.
func recordedTool[In toolInput, Out any](
	w *worker, name, description string, do func(In) (Out, error), options ...agent.ToolOption,
) agent.Tool {
	return agent.Func(name, description, func(ctx context.Context, in In) (Out, error) {
		out, err := do(in)
		if err != nil {
			return out, agent.NotDone(err)
		}
		r := record{Name: name, Subject: in.subject(), Key: agent.CallFrom(ctx).Key}
		if err := w.recorder.write(r); err != nil {
			return out, agent.NotDone(err)
		}
		if w.Watched {
			if slept := pace.Sleep(ctx, w.scenario.callTime); !slept {
				return out, ctx.Err()
			}
		}
		if w.BlockIn == (toolCall{Tool: name, Order: r.Subject}) {
			w.send(report{Kind: blocked})
			<-ctx.Done()
			return out, ctx.Err()
		}
		r.Finished = true
		return out, w.recorder.write(r)
	}, options...)
}
