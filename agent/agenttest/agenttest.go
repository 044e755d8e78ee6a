// Package agenttest has scripted models, for testing agents without a provider.
package agenttest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/legion-go/legion/agent"
)

// Step produces one reply of a scripted model. It is an [agent.Model] itself,
// for a model that is all one function.
type Step func(ctx context.Context, req agent.Request) (agent.Response, error)

// Generate calls s, and passes its text to the request's OnText.
func (s Step) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	resp, err := s(ctx, req)
	if err == nil && resp.Text != "" && req.OnText != nil {
		req.OnText(resp.Text)
	}
	return resp, err
}

// Model plays a script, and records what it was asked.
type Model struct {
	steps []Step

	mu       sync.Mutex
	requests []agent.Request
}

// Script returns a model that takes one step for each reply of a conversation.
// It picks the step by counting the replies in the request, so one
// model serves many conversations, and carries on in the right place after a
// restart. A request past the last step fails the turn.
func Script(steps ...Step) *Model { return &Model{steps: steps} }

// Generate plays the step that is next in the request's conversation.
func (m *Model) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	m.mu.Lock()
	m.requests = append(m.requests, req)
	m.mu.Unlock()
	replies := countReplies(req.Messages)
	if replies >= len(m.steps) {
		err := fmt.Errorf("the script has %d steps, but the conversation needs step %d", len(m.steps), replies+1)
		return agent.Response{}, &agent.ModelError{Err: err}
	}
	return m.steps[replies].Generate(ctx, req)
}

// countReplies counts the assistant messages that the model wrote. The others are
// written by the runtime, after a final snippet has succeeded, to hold its result.
func countReplies(messages []agent.Message) (n int) {
	isFinal := map[string]bool{} // by the id of the call
	afterFinalResult := false
	for _, m := range messages {
		if m.Role == agent.RoleAssistant && !afterFinalResult {
			n++
		}
		for _, call := range m.ToolCalls {
			isFinal[call.ID] = isFinalSnippet(call)
		}
		if m.Role != agent.RoleTool {
			afterFinalResult = false
		} else if isFinal[m.ToolCallID] && !m.IsError {
			afterFinalResult = true
		}
	}
	return n
}

func isFinalSnippet(call agent.ToolCall) bool {
	if call.Name != "run_code" {
		return false
	}
	var args struct{ Final bool }
	err := json.Unmarshal([]byte(call.Arguments), &args)
	return err == nil && args.Final
}

// Requests returns every request so far, in order.
func (m *Model) Requests() []agent.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Say replies with text, which ends the turn.
func Say(text string) Step {
	return func(context.Context, agent.Request) (agent.Response, error) { return agent.Response{Text: text}, nil }
}

// Echo replies with the content of the last message, such as a tool's result.
func Echo() Step {
	return func(_ context.Context, req agent.Request) (agent.Response, error) {
		return agent.Response{Text: req.Messages[len(req.Messages)-1].Content}, nil
	}
}

// Call calls a tool, with arguments as the model would write them: JSON text.
func Call(tool, arguments string) Step {
	return func(context.Context, agent.Request) (agent.Response, error) {
		return agent.Response{ToolCalls: []agent.ToolCall{{Name: tool, Arguments: arguments}}}, nil
	}
}

// RunCode runs a snippet, for an agent in code mode. With final, its result ends the turn.
func RunCode(code string, final bool) Step {
	quoted, _ := json.Marshal(code) // A string always encodes.
	return Call("run_code", fmt.Sprintf(`{"code":%s,"final":%t}`, quoted, final))
}

// Together makes one reply of several steps, so that their calls run in parallel.
func Together(steps ...Step) Step {
	return func(ctx context.Context, req agent.Request) (all agent.Response, err error) {
		for _, step := range steps {
			resp, err := step(ctx, req)
			if err != nil {
				return agent.Response{}, err
			}
			all.Text += resp.Text
			all.ToolCalls = append(all.ToolCalls, resp.ToolCalls...)
			all.Usage = all.Usage.Add(resp.Usage)
		}
		return all, nil
	}
}

// Fail fails the request with err. Unless that is an [agent.ModelError] that
// says otherwise, the runtime retries, and reaches the same step again.
func Fail(err error) Step {
	return func(context.Context, agent.Request) (agent.Response, error) { return agent.Response{}, err }
}
