package recordings

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/legion-go/legion/agent"
)

// question returns the user's message that a recording begins with.
func (c *cassette) question() agent.Message {
	m := agent.Message{Role: agent.RoleUser}
	for _, p := range c.accepted(0).parts {
		if p.Kind == "image" {
			m.Images = append(m.Images, agent.Image{
				MediaType: "image/png",
				Data:      must(base64.StdEncoding.DecodeString(p.Value)),
			})
		} else {
			m.Content += p.Value
		}
	}
	return m
}

// resultOf returns what a tool answered in the recording.
func (c *cassette) resultOf(tool string) string {
	parts := c.accepted(1).parts
	calls := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.Kind != "call" })
	results := slices.DeleteFunc(parts, func(p part) bool { return p.Kind != "result" })
	return results[slices.IndexFunc(calls, func(p part) bool { return p.Name == tool })].Value
}

func isReasoning(p part) bool { return p.Kind == "reasoning" }

// checkSentBack compares a request with the one that the provider accepted in its place. Ours
// may hold more of what the model said, since the client that made the recordings left some out.
func checkSentBack(t *testing.T, c *cassette, i int, body string) {
	t.Helper()
	want, got := c.accepted(i), c.protocol().request(gjson.Parse(body))
	carried := fmt.Sprint(slices.DeleteFunc(slices.Clone(got.parts), func(p part) bool { return !isReasoning(p) }))
	said := part{Role: "assistant", Kind: "text", Value: c.answered(0).text}
	got.parts = slices.DeleteFunc(got.parts, func(p part) bool {
		return (isReasoning(p) || p == said) && !slices.Contains(want.parts, p)
	})
	if diff := cmp.Diff(want.parts, got.parts); diff != "" {
		t.Errorf("request %d (-accepted +sent):\n%s", i+1, diff)
	}
	if i == 0 {
		return
	}
	for _, seal := range c.answered(i - 1).seals {
		if !strings.Contains(carried, seal) {
			t.Errorf("request %d lacks the signature or the reasoning %.40s", i+1, seal)
		}
	}
}

func TestEveryRecordingGoesThroughItsAdapter(t *testing.T) {
	forEach(t, 1, func(t *testing.T, c *cassette) {
		player := play(t, c)
		first := c.accepted(0)
		req := agent.Request{
			Instructions: first.instructions,
			Tools:        first.tools,
			Messages:     []agent.Message{c.question()},
		}
		for i := range c.Interactions {
			streamed := ""
			req.OnText = func(piece string) { streamed += piece }
			got, err := c.model(player.url).Generate(t.Context(), req)
			if err != nil {
				t.Fatal(err)
			}
			checkReply(t, c.answered(i), got, streamed)
			sent := player.requests()[i]
			checkSentBack(t, c, i, sent.body)
			checkAddressAndTools(t, c, sent)

			req.Messages = append(req.Messages, agent.Message{
				Role:      agent.RoleAssistant,
				Content:   got.Text,
				ToolCalls: got.ToolCalls,
				Opaque:    got.Opaque,
			})
			for _, call := range got.ToolCalls {
				if i+1 < len(c.Interactions) {
					req.Messages = append(req.Messages, agent.Message{
						Role:       agent.RoleTool,
						ToolCallID: call.ID,
						Content:    c.resultOf(call.Name),
					})
				}
			}
		}
	})
}

func checkReply(t *testing.T, want reply, got agent.Response, streamed string) {
	t.Helper()
	if got.Text != want.text || streamed != want.text || len(got.ToolCalls) != want.calls || got.Truncated ||
		want.text == "" && want.calls == 0 {
		t.Errorf("got %q, streamed as %q, with %v; want %q with %d calls", got.Text, streamed, got.ToolCalls, want.text,
			want.calls)
	}
	for _, call := range got.ToolCalls {
		if !json.Valid([]byte(call.Arguments)) {
			t.Errorf("the arguments are %s", call.Arguments)
		}
	}
	u := got.Usage
	if u.InputTokens != want.input || u.OutputTokens != want.output ||
		u.CachedTokens+u.CacheWriteTokens > u.InputTokens {
		t.Errorf("got %+v, want %d tokens in and %d out", u, want.input, want.output)
	}
}

func checkAddressAndTools(t *testing.T, c *cassette, sent sent) {
	t.Helper()
	// Gemini on Vertex answers as Gemini does, but at a path that the adapter does not know.
	u := c.url()
	if !strings.Contains(u.Path, "/publishers/google/") &&
		(sent.Host != u.Host || sent.URL.Path != u.Path || sent.URL.RawQuery != u.RawQuery) {
		t.Errorf("sent to %s%s, want %s", sent.Host, sent.URL, u)
	}
	if sent.Header.Get("Authorization")+sent.Header.Get("X-Api-Key")+sent.Header.Get("X-Goog-Api-Key") == "" {
		t.Error("no credentials were sent")
	}
	want, got := c.accepted(0), c.protocol().request(gjson.Parse(sent.body))
	sameSchema := cmp.Transformer("schema", func(raw json.RawMessage) any {
		return gjson.Parse(strings.ToLower(string(raw))).Value()
	})
	if diff := cmp.Diff(want.tools, got.tools, sameSchema); diff != "" || got.instructions != want.instructions {
		t.Errorf("the instructions are %q, and the tools (-accepted +sent):\n%s", got.instructions, diff)
	}
	version := "anthropic_version"
	accepted, ours := gjson.Get(c.Interactions[0].Request.Body, version), gjson.Get(sent.body, version)
	if accepted.Exists() != ours.Exists() {
		t.Errorf("%s is %s, want %s", version, ours, accepted)
	}
}
