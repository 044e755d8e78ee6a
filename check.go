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
	// Model is "provider:model", if it has a name. Agents are those that use it.
	Model  string   `json:"model"`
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

var callATool = agent.Request{
	Instructions: "This is a test of tool calls. Answer with a call, and no text.",
	Messages:     []agent.Message{{Role: agent.RoleUser, Content: "Call the tool look_up_order for order 1017."}},
	Tools: []agent.ToolSpec{{Name: "look_up_order", Description: "Look up an order.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`)}},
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
	var models []*step.Model
	var timeouts []time.Duration
	checks := []ModelCheck{}
	for _, d := range s.catalog.All() {
		for _, m := range d.Models() {
			i := slices.IndexFunc(models, func(other *step.Model) bool { return sameModel(m.Model, other.Model) })
			if i < 0 {
				i = len(models)
				models, timeouts = append(models, m), append(timeouts, min(d.ModelTimeout, checkTimeout))
				checks = append(checks, ModelCheck{Model: m.Name})
			}
			checks[i].Agents = append(checks[i].Agents, d.Name)
		}
	}
	var wg sync.WaitGroup
	places := make(chan struct{}, checksAtOnce)
	for i, m := range models {
		places <- struct{}{}
		wg.Go(func() {
			defer func() { <-places }()
			checks[i].run(ctx, m, timeouts[i])
		})
	}
	wg.Wait()
	return checks, ctx.Err()
}

// sameModel is ==, which would panic on a model that is a function.
func sameModel(a, b agent.Model) bool { return reflect.ValueOf(a).Comparable() && a == b }

func (c *ModelCheck) run(ctx context.Context, m *step.Model, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	var resp agent.Response
	err := panics.Try(func() (err error) {
		resp, err = m.Generate(ctx, callATool)
		return err
	})
	c.Seconds, c.Usage = time.Since(began).Round(time.Millisecond).Seconds(), m.Priced(resp.Usage)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		c.Error = fmt.Sprintf("it gave no reply within %v", timeout)
	case err != nil:
		c.Error = err.Error()
	default:
		c.Error = whyNoCall(resp)
	}
}

// whyNoCall returns "" for a reply that calls the tool as it was asked to.
func whyNoCall(resp agent.Response) string {
	var arguments struct{ Order json.RawMessage }
	switch {
	case resp.Truncated:
		return "its reply was cut off at the output limit: raise max_tokens"
	case len(resp.ToolCalls) == 0:
		return fmt.Sprintf("it made no call, and said %.200q: the model or its server may not support tools", resp.Text)
	case resp.ToolCalls[0].Name != callATool.Tools[0].Name:
		return fmt.Sprintf("it called %.100q, which it was not offered", resp.ToolCalls[0].Name)
	case json.Unmarshal([]byte(resp.ToolCalls[0].Arguments), &arguments) != nil || arguments.Order == nil:
		return fmt.Sprintf("it called the tool with %.200q, which does not fit the schema", resp.ToolCalls[0].Arguments)
	}
	return ""
}
