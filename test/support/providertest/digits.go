package providertest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
)

// ExactArguments are changed by any trip through a map or a float64.
const ExactArguments = `{"id":1234567890123456789,"rate":0.1234567890123456789,"amount":99000,"amount":5}`

// WantExactArguments fails the test unless the model's reply is one call, with [ExactArguments].
func WantExactArguments(t testing.TB, model agent.Model) {
	t.Helper()
	if calls := Generate(t, model, Hello).ToolCalls; len(calls) != 1 || calls[0].Arguments != ExactArguments {
		t.Errorf("got the calls %v, want one with %s", calls, ExactArguments)
	}
}

// digits puts a different long number in each part of a request.
func (s Suite[O]) digits(t *testing.T) {
	url, received := Serve(t, s.whole())
	model := s.Model("m", s.BaseURL(url),
		s.BodyField("metadata", json.RawMessage(`{"n":1234567890123456781}`)),
		s.BodyField("generationConfig", json.RawMessage(`{"seed":1234567890123456782}`)))
	const parameters = `{"properties":{"id":{"const":1234567890123456783}}}`
	Generate(t, model, agent.Request{
		Tools: []agent.ToolSpec{{Name: "get", Parameters: []byte(parameters)}},
		Messages: []agent.Message{
			Hello.Messages[0],
			{Role: agent.RoleAssistant, ToolCalls: []agent.ToolCall{
				{ID: "a", Name: "get", Arguments: `{"id":1234567890123456784}`},
				{ID: "b", Name: "get", Arguments: `{"id":1234567890123456785,"half":"\ud800"}`},
			}},
			{Role: agent.RoleTool, ToolCallID: "a", Content: `{"id":1234567890123456786}`},
			{Role: agent.RoleTool, ToolCallID: "b", Content: `0.1234567890123456787`},
		},
	})
	body := string((<-received).Body)
	for _, last := range "1234567" {
		if number := "123456789012345678" + string(last); !strings.Contains(body, number) {
			t.Errorf("%s is not in %s", number, body)
		}
	}
}
