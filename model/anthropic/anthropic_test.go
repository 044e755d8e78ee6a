package anthropic_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/test/support/providertest"
)

func event(kind, members string) string {
	return fmt.Sprintf("event: %s\ndata: {%s\"type\":%[1]q}\n\n", kind, members)
}

func begin(index int, block string) string {
	return event("content_block_start", fmt.Sprintf(`"index":%d,"content_block":%s,`, index, block))
}

func delta(index int, kind, field, value string) string {
	return event("content_block_delta",
		fmt.Sprintf(`"index":%d,"delta":{"type":"%s_delta",%q:%q},`, index, kind, field, value))
}

func stop(reason string) string {
	const counts = `"usage":{"output_tokens":20,"output_tokens_details":{"thinking_tokens":12}},`
	return event("message_delta", `"delta":{"stop_reason":"`+reason+`"},`+counts) + event("message_stop", "")
}

var (
	start = event("message_start",
		`"message":{"usage":{"input_tokens":5,"cache_creation_input_tokens":30,`+
			`"cache_read_input_tokens":100,"output_tokens":1}},`) + event("ping", "")
	usage = agent.Usage{
		InputTokens:      135,
		OutputTokens:     20,
		CachedTokens:     100,
		CacheWriteTokens: 30,
		ReasoningTokens:  12,
	}
)

const (
	text     = `{"type":"text","text":""}`
	thinking = `{"type":"thinking","thinking":"","signature":""}`
)

func toolUse(id string) string {
	return `{"type":"tool_use","id":"` + id + `","name":"find","input":{}}`
}

func streaming(t *testing.T, events string, options ...anthropic.Option) (agent.Model, <-chan providertest.Received) {
	url, received := providertest.Serve(t, providertest.Stream(start+events))
	return anthropic.Model("m", append(options, anthropic.BaseURL(url))...), received
}

var suite = providertest.Suite[anthropic.Option]{
	Options: providertest.Options[anthropic.Option]{
		Model: anthropic.Model, BaseURL: anthropic.BaseURL, APIKey: anthropic.APIKey, HTTPClient: anthropic.HTTPClient,
		Header: anthropic.Header, MaxTokens: anthropic.MaxTokens, Temperature: anthropic.Temperature,
		StallTimeout: anthropic.StallTimeout, MaxReplyBytes: anthropic.MaxReplyBytes, BodyField: anthropic.BodyField,
	},
	URLVariable: "ANTHROPIC_BASE_URL", KeyVariable: "ANTHROPIC_API_KEY", KeyHeader: "X-Api-Key",
	Path:   "/v1/messages",
	Fields: map[string]string{"model": `"m"`, "stream": "true", "max_tokens": "70", "temperature": "0"},
	Start:  start + begin(0, text),
	End:    event("content_block_stop", `"index":0,`) + stop("end_turn"),
	Text:   func(piece string) string { return delta(0, "text", "text", piece) },
	Error:  func(body string) string { return "event: error\ndata: " + body + "\n\n" },
}

func TestSuite(t *testing.T)       { suite.Run(t) }
func BenchmarkStream(b *testing.B) { suite.Benchmark(b) }

func TestThinkingGoesBackInOrder(t *testing.T) {
	model, _ := streaming(t,
		begin(0, thinking)+delta(0, "thinking", "thinking", "Let me ")+delta(0, "thinking", "thinking", "<see>.")+
			delta(0, "signature", "signature", "c2ln")+
			begin(1, text)+delta(1, "text", "text", "First 订单")+
			begin(2, toolUse("a"))+delta(2, "input_json", "partial_json", `{"z":`)+
			delta(2, "input_json", "partial_json", `1}`)+
			begin(3, `{"type":"redacted_thinking","data":"c2VjcmV0"}`)+
			begin(4, thinking)+delta(4, "signature", "signature", "b25seQ==")+
			begin(5, text)+delta(5, "text", "text", ", then all.")+
			begin(6, toolUse("b"))+delta(6, "input_json", "partial_json", "")+stop("tool_use"))
	var streamed strings.Builder
	req := providertest.Hello
	req.OnText = func(piece string) { streamed.WriteString(piece) }
	resp := providertest.Generate(t, model, req)
	if resp.Text != "First 订单, then all." || streamed.String() != resp.Text || resp.Usage != usage ||
		strings.Contains(string(resp.Opaque), "First") {
		t.Errorf("got %q and %+v, having streamed %q and kept %s", resp.Text, resp.Usage, &streamed, resp.Opaque)
	}

	restarted, received := streaming(t, stop("end_turn"), anthropic.ThinkingBudget(2000), anthropic.NoPromptCache())
	req = providertest.After(resp)
	req.Tools = []agent.ToolSpec{
		{Name: "find", Description: "Find.", Parameters: []byte(`{"type":"object","required":["z"]}`)},
	}
	providertest.Generate(t, restarted, req)
	r := <-received
	if r.Header.Get("Anthropic-Version") == "" {
		t.Error("no version header")
	}
	providertest.EqualJSON(t, r.Body,
		`{"model":"m","stream":true,"max_tokens":10192,"thinking":{"type":"enabled","budget_tokens":2000},
		"tools":[{"name":"find","description":"Find.",
			"input_schema":{"type":"object","properties":{},"required":["z"]}}],
		"messages":[
		{"role":"user","content":[{"type":"text","text":"Hello."}]},
		{"role":"assistant","content":[
			{"type":"thinking","thinking":"Let me <see>.","signature":"c2ln"},
			{"type":"text","text":"First 订单"},
			{"type":"tool_use","id":"a","name":"find","input":{"z":1}},
			{"type":"redacted_thinking","data":"c2VjcmV0"},
			{"type":"thinking","thinking":"","signature":"b25seQ=="},
			{"type":"text","text":", then all."},
			{"type":"tool_use","id":"b","name":"find","input":{}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"ok"}]},
			{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"ok"}]}]}]}`)
}

func TestEndings(t *testing.T) {
	cut := begin(0, toolUse("a")) + delta(0, "input_json", "partial_json", `{"x`)
	for events, want := range map[string]agent.Response{
		begin(0, text) + delta(0, "text", "text", "Hi.") + stop("end_turn"): {Text: "Hi.", Usage: usage},
		cut + stop("max_tokens"): {
			Truncated: true,
			Usage:     usage,
			ToolCalls: []agent.ToolCall{{ID: "a", Name: "find", Arguments: `{"x`}},
		},
		begin(0, thinking) + delta(0, "thinking", "thinking", "Hm") + stop("model_context_window_exceeded"): {
			Truncated: true,
			Usage:     usage,
		},
	} {
		model, _ := streaming(t, events)
		if diff := cmp.Diff(want, providertest.Generate(t, model, providertest.Hello)); diff != "" {
			t.Error(diff)
		}
	}
	for events, retryable := range map[string]bool{
		cut + stop("refusal"):                            false,
		delta(7, "text", "text", "?") + stop("end_turn"): true,
	} {
		model, _ := streaming(t, events)
		if err := providertest.Failure(t, model); err.Retryable != retryable {
			t.Errorf("%s: got %+v", events, *err)
		}
	}
}

func TestArgumentsArriveAsTheyWereWritten(t *testing.T) {
	for _, call := range []string{
		begin(0, toolUse("a")) + delta(0, "input_json", "partial_json", providertest.ExactArguments),
		begin(0, `{"type":"tool_use","id":"a","name":"pay","input":`+providertest.ExactArguments+`}`),
	} {
		model, _ := streaming(t, start+call+stop("tool_use"))
		providertest.WantExactArguments(t, model)
	}
}

func TestAStreamThatStaysOpenDoesNotHoldUpItsReply(t *testing.T) {
	url, _ := providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		providertest.Stream(suite.Start+suite.Text("Hi.")+suite.End)(w, r)
		<-r.Context().Done()
	})
	model := anthropic.Model("m", anthropic.BaseURL(url), anthropic.StallTimeout(time.Hour))
	if resp := providertest.Generate(t, model, providertest.Hello); resp.Text != "Hi." {
		t.Errorf("got %q", resp.Text)
	}
}
