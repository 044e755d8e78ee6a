package openai_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/test/support/fakeopenai"
	"github.com/legion-go/legion/test/support/providertest"
)

func delta(delta string) string {
	return `data: {"choices":[{"index":0,"delta":` + delta + `,"finish_reason":null}],"usage":null,"error":null}` +
		"\n\n"
}

func finish(reason string) string {
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}` + "\n\ndata: [DONE]\n\n"
}

func streaming(t *testing.T, events string, options ...openai.Option) (agent.Model, <-chan providertest.Received) {
	url, received := providertest.Serve(t, providertest.Stream(events))
	return openai.Model("m", append(options, openai.BaseURL(url))...), received
}

var suite = providertest.Suite[openai.Option]{
	Options: providertest.Options[openai.Option]{
		Model: openai.Model, BaseURL: openai.BaseURL, APIKey: openai.APIKey, HTTPClient: openai.HTTPClient,
		Header: openai.Header, MaxTokens: openai.MaxTokens, Temperature: openai.Temperature,
		StallTimeout: openai.StallTimeout, MaxReplyBytes: openai.MaxReplyBytes, BodyField: openai.BodyField,
	},
	URLVariable: "OPENAI_BASE_URL", KeyVariable: "OPENAI_API_KEY", KeyHeader: "Authorization",
	Path:   "/chat/completions",
	Fields: map[string]string{"model": `"m"`, "stream": "true", "max_tokens": "70", "temperature": "0"},
	Start:  ": keep-alive\n\n" + delta(`{"role":"assistant"}`),
	End:    finish("stop"),
	Text:   func(text string) string { return delta(fmt.Sprintf(`{"content":%q}`, text)) },
	Error:  func(body string) string { return "data: " + body + "\n\n" },
}

func TestSuite(t *testing.T)       { suite.Run(t) }
func BenchmarkStream(b *testing.B) { suite.Benchmark(b) }

func TestReplyFromFakeServer(t *testing.T) {
	const text = "Let me look at both, 稍等一下 🙂."
	server := fakeopenai.Start(func(fakeopenai.Request) fakeopenai.Reply {
		return fakeopenai.Reply{
			Text: text,
			ToolCalls: []fakeopenai.ToolCall{
				{Name: "find", Arguments: `{"order": "1017"}`},
				{ID: "mine", Name: "list"},
			},
			Usage: fakeopenai.Usage{Input: 100, Output: 20, Cached: 64},
		}
	})
	defer server.Close()
	var pieces []string
	req := providertest.Hello
	req.OnText = func(piece string) { pieces = append(pieces, piece) }
	got := providertest.Generate(t, openai.Model("m", openai.BaseURL(server.URL)), req)
	want := agent.Response{
		Text: text,
		ToolCalls: []agent.ToolCall{
			{ID: "call_1_0", Name: "find", Arguments: `{"order": "1017"}`},
			{ID: "mine", Name: "list", Arguments: "{}"},
		},
		Usage: agent.Usage{InputTokens: 100, OutputTokens: 20, CachedTokens: 64},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(pieces) < 2 || strings.Join(pieces, "") != text {
		t.Errorf("streamed %q", pieces)
	}
}

func TestCallsAsServersStreamThem(t *testing.T) {
	f := func(index int, id, name, arguments string) string {
		return delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%q}}]}`, index,
			id, name, arguments))
	}
	for name, c := range map[string]struct{ events, want string }{
		"interleaved": {
			f(0, "1", "a", "") + f(1, "2", "b", `{"y"`) + f(0, "", "", `{}`) + f(1, "", "", `:2}`),
			`[{1 a {}} {2 b {"y":2}}]`,
		},
		"all at 0": {
			f(0, "1", "a", `{"x"`) + f(0, "", "", `:1}`) + f(0, "2", "a", "") + f(0, "", "", `{"x":2}`),
			`[{1 a {"x":1}} {2 a {"x":2}}]`,
		},
		"all at 0, interleaved": {
			f(0, "1", "a", `{"x"`) + f(0, "2", "b", `{"y"`) + f(0, "1", "", `:1}`) + f(0, "2", "", `:2}`),
			`[{1 a {"x":1}} {2 b {"y":2}}]`,
		},
		"all at 0, no ids": {
			f(0, "", "a", `{"x":"}"}`) + f(0, "", "a", `{}`) + f(0, "", "b", "") + f(0, "", "c", ""),
			`[{ a {"x":"}"}} { a {}} { b {}} { c {}}]`,
		},
		"all at 0, one id": {f(0, "1", "a", `{"x":1}`) + f(0, "1", "a", `{"x":2}`), `[{1 a {"x":1}} {1 a {"x":2}}]`},
		"no index": {
			delta(`{"tool_calls":[{"id":"1","function":{"name":"a"}},` +
				`{"id":"2","function":{"name":"b","arguments":{"y":2}}}]}`),
			`[{1 a {}} {2 b {"y":2}}]`,
		},
		"id and name repeated": {
			f(0, "1", "a", `{"x":"\"}`) + f(0, "1", "a", `","y":{}`) + f(0, "1", "a", `}`) + f(0, "1", "a", ""),
			`[{1 a {"x":"\"}","y":{}}}]`,
		},
		"a new id each time": {f(0, "1", "a", `{"x"`) + f(0, "2", "", `:1}`), `[{1 a {"x":1}}]`},
		"name in pieces":     {f(0, "1", "get_", "") + f(0, "", "it", "{}"), `[{1 get_it {}}]`},
	} {
		model, _ := streaming(t, c.events+finish("stop"))
		if got := fmt.Sprint(providertest.Generate(t, model, providertest.Hello).ToolCalls); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEndings(t *testing.T) {
	cut := delta(`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x"}}]}`)
	for events, want := range map[string]agent.Response{
		cut + finish("length"): {
			Truncated: true,
			ToolCalls: []agent.ToolCall{{ID: "1", Name: "a", Arguments: `{"x`}},
		},
		delta(`{"refusal":"I cannot."}`) + finish("stop"): {Text: "I cannot."},
		delta(`{"content":"Hi","reasoning_content":null,"reasoning":"","reasoning_details":[],"channel":"final"}`) +
			finish("stop"): {Text: "Hi"},
	} {
		model, _ := streaming(t, events)
		if diff := cmp.Diff(want, providertest.Generate(t, model, providertest.Hello)); diff != "" {
			t.Error(diff)
		}
	}
	for end, retryable := range map[string]bool{
		finish("content_filter"): false,
		finish("abort"):          true,
		"data: [DONE]\n\n":       true,
	} {
		model, _ := streaming(t, cut+end)
		if err := providertest.Failure(t, model); err.Retryable != retryable {
			t.Errorf("%s: got %+v", end, *err)
		}
	}
}

func TestContentThatIsAListOfPartsIsReadAsItsText(t *testing.T) {
	model, _ := streaming(t, delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]}`)+
		delta(`{"content":[{"type":"thinking","thinking":"So."},{"type":"text","text":"It is "}]}`)+
		delta(`{"content":"[4]"}`)+finish("stop"))
	if got := providertest.Generate(t, model, providertest.Hello).Text; got != "It is [4]" {
		t.Errorf("got %q", got)
	}
}

func TestOutputTokensIncludeReasoningHoweverItIsCounted(t *testing.T) {
	const reasoning = `,"completion_tokens_details":{"reasoning_tokens":129}`
	for counts, reasoned := range map[string]int64{
		`"completion_tokens":131,"total_tokens":141` + reasoning: 129,
		`"completion_tokens":2,"total_tokens":141` + reasoning:   129,
		`"completion_tokens":2` + reasoning:                      129,
		`"completion_tokens":2,"total_tokens":141`:               0,
	} {
		model, _ := streaming(t, `data: {"choices":[],"usage":{"prompt_tokens":10,`+counts+"}}\n\n"+finish("stop"))
		want := agent.Usage{InputTokens: 10, OutputTokens: 131, ReasoningTokens: reasoned}
		if got := providertest.Generate(t, model, providertest.Hello).Usage; got != want {
			t.Errorf("%s: got %+v", counts, got)
		}
	}
}

func TestArgumentsArriveAsTheyWereWritten(t *testing.T) {
	// Some servers send an object where the protocol has a string.
	for _, arguments := range []string{fmt.Sprintf("%q", providertest.ExactArguments), providertest.ExactArguments} {
		call := delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"pay","arguments":` + arguments + `}}]}`)
		model, _ := streaming(t, call+finish("tool_calls"))
		providertest.WantExactArguments(t, model)
	}
}
