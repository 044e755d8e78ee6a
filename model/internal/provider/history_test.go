package provider

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
)

var plainID = IDRule{Longest: 64, Punctuation: "_"}

func TestRepairKeepsCallsPairedAndPrefixesStable(t *testing.T) {
	var history []agent.Message
	for _, ids := range [][]string{{"a", "b.c"}, {"a", "b.c"}, {"", "", "a"}} {
		reply := agent.Message{Role: agent.RoleAssistant}
		var results []agent.Message
		for _, id := range ids {
			reply.ToolCalls = append(reply.ToolCalls, agent.ToolCall{ID: id})
			results = append(results, agent.Message{Role: agent.RoleTool, ToolCallID: id})
		}
		history = append(history, reply)
		history = append(history, results...)
	}
	before, _ := json.Marshal(history)
	repaired := sent(history, plainID)
	if after, _ := json.Marshal(history); string(after) != string(before) {
		t.Error("the shared history was changed")
	}
	seen := map[string]bool{}
	for i, m := range repaired {
		for j, call := range m.ToolCalls {
			if seen[call.ID] || !plainID.allows(call.ID) || repaired[i+1+j].ToolCallID != call.ID ||
				call.Name == "" {
				t.Errorf("call %+v is followed by %+v", call, repaired[i+1+j])
			}
			seen[call.ID] = true
		}
	}
	if len(seen) != 7 || !seen["a"] || repaired[0].Role != agent.RoleUser {
		t.Errorf("got %+v", repaired)
	}
	if diff := cmp.Diff(repaired[:7], sent(history[:6], plainID)); diff != "" {
		t.Error(diff)
	}
}

func TestRepairArguments(t *testing.T) {
	for given, want := range map[string]string{
		``: `{}`, `null`: `{}`, `[1]`: `{}`, `{"a":`: `{}`, `{}{}`: `{}`,
		`{"b": 1, "a": 2}`:                        `{"b": 1, "a": 2}`,
		`{"a":"\ud83d","n":12345678901234567890}`: "{\"a\":\"\uFFFD\",\"n\":12345678901234567890}",
		"{\"a\":\"\xff\"}":                        "{\"a\":\"\uFFFD\"}",
	} {
		if got := repairArguments(given); got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

func TestRepairLeavesOutUnreadableImagesAndEndsWithTheUser(t *testing.T) {
	got := sent([]agent.Message{
		{Role: agent.RoleUser, Images: []agent.Image{{MediaType: "image/svg+xml", Data: []byte("<svg/>")}, {}}},
		{Role: agent.RoleAssistant, Content: "Hm."},
	}, plainID)
	if len(got[0].Images) != 0 || !strings.Contains(got[0].Content, "2 image(s) left out") ||
		got[len(got)-1].Role != agent.RoleUser {
		t.Errorf("got %+v", got)
	}
}

func TestDeclare(t *testing.T) {
	for given, want := range map[string]string{
		``: `D.{"properties":{},"type":"object"}`,
		`{"$schema":"x","type":["null","object"],"anyOf":[{"required":["a"]}],"properties":{"b":{},"a":{}}}`: "D.\n" +
			`The arguments must also match {"anyOf": [{"required":["a"]}]}` +
			`{"properties":{"b":{},"a":{}},"type":"object"}`,
	} {
		description, schema := Declare(agent.ToolSpec{Description: "D.", Parameters: json.RawMessage(given)})
		if encoded, _ := json.Marshal(schema); description+string(encoded) != want {
			t.Errorf("got %s%s", description, encoded)
		}
	}
}

func TestARepeatedKeyIsNotSentBackToTheProvider(t *testing.T) {
	if got := repairArguments(`{"a":1,"a":1234567890123456789}`); got != `{"a":1234567890123456789}` {
		t.Errorf("got %s", got)
	}
}

// sent returns the messages that an adapter is given to encode.
func sent(history []agent.Message, rule IDRule) (messages []agent.Message) {
	for source := range repair(history, rule) {
		source.ToolCalls = repairCalls(source.ToolCalls)
		messages = append(messages, source.Message)
	}
	return messages
}
