package legion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
)

// ModelCheck is what one real request to a model showed.
type ModelCheck struct {
	// Model is "provider:model", if it has a name.
	Model string `json:"model"`
	// Agents are the names of the definitions that use it.
	Agents []string `json:"agents"`
	// Error says why the model did not call the tool. It is empty if the model did.
	Error   string      `json:"error,omitempty"`
	Seconds float64     `json:"seconds"`
	Usage   agent.Usage `json:"usage"`
}

const (
	checkTimeout = 30 * time.Second
	// checksAtOnce keeps a large configuration from drawing a rate limit.
	checksAtOnce = 16
)

// callATool asks a model to call a tool that does not exist.
var callATool = agent.Request{
	Instructions: "This is a test of tool calls. Answer with a call, and no text.",
	Messages:     []agent.Message{{Role: agent.RoleUser, Content: "Call the tool look_up_order for order 1017."}},
	Tools: []agent.ToolSpec{{
		Name:        "look_up_order",
		Description: "Look up an order.",
		Parameters:  json.RawMessage(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`),
	}},
}

// CheckModels asks each model, those of fallbacks and sub-agents too, to call a
// made-up tool. That is one small request each, which the provider charges for, and
// takes at most 30 seconds. It runs no tool and does not touch the store.
// Its error is that of [Config.Validate].
func (c Config) CheckModels(ctx context.Context) ([]ModelCheck, error) {
	s, err := c.resolve()
	if err != nil {
		return nil, err
	}
	models := modelsInUse(s.catalog)
	checks := make([]ModelCheck, len(models))
	slots := make(chan struct{}, checksAtOnce)
	var wg sync.WaitGroup
	for i, m := range models {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			checks[i] = m.check(ctx)
		})
	}
	wg.Wait()
	return checks, ctx.Err()
}

// usedModel is a model with the names of the definitions that use it.
type usedModel struct {
	model   *step.Model
	agents  []string
	timeout time.Duration
}

// modelsInUse lists each model once, however many definitions use it.
func modelsInUse(catalog *step.Catalog) []usedModel {
	var used []usedModel
	for _, definition := range catalog.All() {
		for _, m := range definition.Models() {
			i := slices.IndexFunc(used, func(other usedModel) bool { return sameModel(m.Model, other.model.Model) })
			if i < 0 {
				i = len(used)
				used = append(used, usedModel{model: m, timeout: min(definition.ModelTimeout, checkTimeout)})
			}
			used[i].agents = append(used[i].agents, definition.Name)
		}
	}
	return used
}

// sameModel reports whether a == b. That comparison alone would panic on a model that is a function.
func sameModel(a, b agent.Model) bool { return reflect.ValueOf(a).Comparable() && a == b }

func (u usedModel) check(ctx context.Context) ModelCheck {
	ctx, cancel := context.WithTimeout(ctx, u.timeout)
	defer cancel()
	began := time.Now()
	var resp agent.Response
	err := panics.Try(func() (err error) {
		resp, err = u.model.Generate(ctx, callATool)
		return err
	})
	result := ModelCheck{
		Model:   u.model.Name,
		Agents:  u.agents,
		Seconds: time.Since(began).Round(time.Millisecond).Seconds(),
		Usage:   u.model.Priced(resp.Usage),
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		result.Error = fmt.Sprintf("it gave no reply within %v", u.timeout)
	case err != nil:
		result.Error = err.Error()
	default:
		result.Error = whyNoCall(resp)
	}
	return result
}

// whyNoCall says what is wrong with a reply to [callATool]. It returns "" if the reply makes the call.
func whyNoCall(resp agent.Response) string {
	if resp.Truncated {
		return "its reply was cut off at the output limit: raise max_tokens"
	}
	if len(resp.ToolCalls) == 0 {
		return fmt.Sprintf("it made no call, and said %.200q: the model or its server may not support tools", resp.Text)
	}
	call := resp.ToolCalls[0]
	if call.Name != callATool.Tools[0].Name {
		return fmt.Sprintf("it called %.100q, which it was not offered", call.Name)
	}
	var arguments struct{ Order json.RawMessage }
	if err := json.Unmarshal([]byte(call.Arguments), &arguments); err != nil || arguments.Order == nil {
		return fmt.Sprintf("it called the tool with %.200q, which does not fit the schema", call.Arguments)
	}
	return ""
}
