package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/test/support/providertest"
)

func event(kind, members string) string {
	return fmt.Sprintf("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, members)
}

func item(stage string, index int, item string) string {
	return event("output_item."+stage, fmt.Sprintf(`"output_index":%d,"item":%s`, index, item))
}

func said(index int, text string) string {
	return event("output_text.delta", fmt.Sprintf(`"output_index":%d,"delta":%q`, index, text))
}

var completed = event("completed",
	`"response":{"status":"completed","error":null,"usage":{"input_tokens":100,"output_tokens":20,"total_tokens":120,`+
		`"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30},`+
		`"output_tokens_details":{"reasoning_tokens":12}}}`)

func responsesModel(name string, options ...openai.Option) agent.Model {
	return openai.Model(name, append(options, openai.Responses())...)
}

func responding(
	t *testing.T, name, events string, options ...openai.Option,
) (agent.Model, <-chan providertest.Received) {
	url, received := providertest.Serve(t, providertest.Stream(events))
	return responsesModel(name, append(options, openai.BaseURL(url))...), received
}

func responsesSuite() providertest.Suite[openai.Option] {
	s := suite
	s.Model, s.Path = responsesModel, "/responses"
	s.Fields = map[string]string{
		"model":             `"m"`,
		"stream":            "true",
		"store":             "false",
		"max_output_tokens": "70",
		"temperature":       "0",
		"include":           `["reasoning.encrypted_content"]`,
	}
	s.Start = event("created", `"response":{"error":null}`) + item("added", 0, `{"type":"message"}`)
	s.End, s.Text = completed, func(text string) string { return said(0, text) }
	return s
}

func TestResponsesSuite(t *testing.T)       { responsesSuite().Run(t) }
func BenchmarkResponsesStream(b *testing.B) { responsesSuite().Benchmark(b) }

func TestReasoningAndPhasesGoBackInOrderToTheModelThatMadeThem(t *testing.T) {
	const reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"whole"}`
	model, _ := responding(t, "m",
		item("added", 0, `{"type":"reasoning","id":"rs_1","encrypted_content":"part"}`)+item("done", 0, reasoning)+
			item("added", 1, `{"type":"message","id":"msg_1","phase":"commentary"}`)+said(1, "Looking ")+said(1, "订单.")+
			item("done", 2, `{"type":"function_call","id":"fc_1","call_id":"a","name":"find","arguments":"{\"z\":1}"}`)+
			item("done", 3, `{"type":"reasoning","id":"rs_unstored","summary":[]}`)+
			item("done", 4,
				`{"type":"message","id":"msg_2","phase":"final_answer",`+
					`"content":[{"type":"output_text","text":"Wait."}]}`)+
			item("done", 5, `{"type":"reasoning","id":"rs_last","summary":[],"encrypted_content":"led to nothing"}`)+
			completed)
	var streamed string
	req := providertest.Hello
	req.OnText = func(piece string) { streamed += piece }
	resp := providertest.Generate(t, model, req)
	want := agent.Response{
		Text:      "Looking 订单.\n\nWait.",
		ToolCalls: []agent.ToolCall{{ID: "a", Name: "find", Arguments: `{"z":1}`}},
		Opaque:    resp.Opaque,
		Usage: agent.Usage{
			InputTokens:      100,
			OutputTokens:     20,
			CachedTokens:     60,
			CacheWriteTokens: 30,
			ReasoningTokens:  12,
		},
	}
	if diff := cmp.Diff(want, resp); diff != "" || streamed != want.Text {
		t.Errorf("streamed %q\n%s", streamed, diff)
	}

	const hello, result = `{"type":"message","role":"user","content":[{"type":"input_text","text":"Hello."}]}`,
		`{"type":"function_call_output","call_id":"a","output":"ok"}`
	restarted, received := responding(t, "m", completed)
	providertest.Generate(t, restarted, providertest.After(resp))
	providertest.EqualJSON(t, (<-received).Field("input"), `[`+hello+`,`+reasoning+`,
		{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","status":"completed",
		 "content":[{"type":"output_text","annotations":[],"text":"Looking 订单."}]},
		{"type":"function_call","id":"fc_1","call_id":"a","name":"find","arguments":"{\"z\":1}"},
		{"type":"message","id":"msg_2","role":"assistant","phase":"final_answer","status":"completed",
		 "content":[{"type":"output_text","annotations":[],"text":"Wait."}]},`+result+`]`)

	other, received := responding(t, "other", completed)
	providertest.Generate(t, other, providertest.After(resp))
	providertest.EqualJSON(t, (<-received).Field("input"), `[`+hello+`,
		{"type":"message","role":"assistant","phase":"commentary","content":"Looking 订单."},
		{"type":"function_call","call_id":"a","name":"find","arguments":"{\"z\":1}"},
		{"type":"message","role":"assistant","phase":"final_answer","content":"Wait."},`+result+`]`)
}

func TestEndingsOfAResponse(t *testing.T) {
	ending := func(status, members string) string {
		return event(status, `"response":{"status":"`+status+`","usage":{"input_tokens":9},`+members+`}`)
	}
	usage := agent.Usage{InputTokens: 9}
	cut := item("added", 0, `{"type":"function_call","call_id":"a","name":"find"}`) +
		event("function_call_arguments.delta", `"output_index":0,"delta":"{\"x"`)
	for events, want := range map[string]agent.Response{
		cut + ending("incomplete", `"incomplete_details":{"reason":"max_output_tokens"}`): {
			Usage: usage, Truncated: true, ToolCalls: []agent.ToolCall{{ID: "a", Name: "find", Arguments: `{"x`}}},
		event("refusal.delta", `"delta":"I cannot."`) + ending("completed", `"output":[]`): {
			Usage: usage,
			Text:  "I cannot.",
		},
		ending("completed", `"output":[{"type":"message","content":[{"type":"output_text","text":"Hi"}]}]`): {
			Usage: usage,
			Text:  "Hi",
		},
	} {
		model, _ := responding(t, "m", events)
		if diff := cmp.Diff(want, providertest.Generate(t, model, providertest.Hello)); diff != "" {
			t.Error(diff)
		}
	}
	for end, want := range map[string]agent.ModelError{
		ending("incomplete", `"incomplete_details":{"reason":"content_filter"}`): {
			Usage:    usage,
			Filtered: true,
		},
		ending("failed", `"error":{"code":"server_error","message":"Oops."}`): {
			Usage:     usage,
			Retryable: true,
		},
		ending("failed", `"error":{"code":"context_length_exceeded","message":"Long."}`): {
			Usage:   usage,
			Refused: true,
			TooLong: true,
		},
		ending("failed", `"error":{"code":"invalid_image","message":"Bad."}`): {
			Usage:    usage,
			Refused:  true,
			BadImage: true,
		},
		ending("failed", `"error":null`): {Usage: usage, Retryable: true},
		"event: error\ndata: " + `{"type":"error","code":"insufficient_quota","message":"No."}` + "\n\n": {
			OutOfQuota: true,
		},
	} {
		model, _ := responding(t, "m", cut+end)
		got := *providertest.Failure(t, model)
		got.Err = nil
		if got != want {
			t.Errorf("%s: got %+v", end, got)
		}
	}
}

func TestFilesToolsAndFormatInResponses(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{},"a":{}}}`
	model, received := responding(t, "m", completed, openai.StructuredOutput(), openai.ReasoningEffort("low"))
	req := providertest.WithFiles()
	req.Instructions, req.OutputSchema = "Be brief.", json.RawMessage(schema)
	providertest.Generate(t, model, req)
	const pdf = `{"type":"input_file","filename":"a.pdf","file_data":"data:application/pdf;base64,JVBERg=="}`
	providertest.EqualJSON(t, (<-received).Body,
		`{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],
		"instructions":"Be brief.","reasoning":{"effort":"low"},
		"text":{"format":{"type":"json_schema","name":"result","strict":false,"schema":`+schema+`}},"input":[
		{"type":"message","role":"user","content":[{"type":"input_text","text":"Read."},`+pdf+`]},
		{"type":"function_call","call_id":"1","name":"get","arguments":"{}"},
		{"type":"function_call_output","call_id":"1","output":[
			{"type":"input_text","text":"Here.`+providertest.ZipNote+
			`\n\n<file name=\"b.csv\" type=\"text/csv\">\nx,y\n</file>"},`+pdf+`]}]}`)

	req.Tools = []agent.ToolSpec{{Name: "get", Description: "Get.", Parameters: json.RawMessage(schema)}}
	providertest.Generate(t, model, req)
	r := <-received
	providertest.EqualJSON(t, r.Field("tools"),
		`[{"type":"function","name":"get","description":"Get.","strict":false,"parameters":`+schema+`}]`)
	if r.Field("text") != nil {
		t.Errorf("a format was sent beside tools: %s", r.Body)
	}
}

// pathRecorder notes where a request was going, and sends nothing.
type pathRecorder struct{ path string }

func (p *pathRecorder) RoundTrip(r *http.Request) (*http.Response, error) {
	p.path = r.URL.Path
	return nil, errors.New("offline")
}

func TestTheHostChoosesTheAPIUnlessAnOptionDoes(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	local := openai.BaseURL("http://127.0.0.1/v1")
	for _, c := range []struct {
		options []openai.Option
		want    string
	}{
		{nil, "/responses"},
		{[]openai.Option{openai.ChatCompletions()}, "/chat/completions"},
		{[]openai.Option{local}, "/chat/completions"},
		{[]openai.Option{local, openai.Responses()}, "/responses"},
	} {
		var offline pathRecorder
		_ = providertest.Failure(t,
			openai.Model("m", append(c.options, openai.APIKey("k"),
				openai.HTTPClient(&http.Client{Transport: &offline}))...))
		if !strings.HasSuffix(offline.path, c.want) {
			t.Errorf("got %s, want %s", offline.path, c.want)
		}
	}
}

func TestWhatAModelRejectsIsSaidBeforeItsFirstTurn(t *testing.T) {
	named := func(name string, options ...openai.Option) agent.Model {
		return responsesModel(name, append(options, openai.APIKey("k"))...)
	}
	cold, effort := openai.Temperature(0), openai.ReasoningEffort
	providertest.Mistakes(t, map[string][]agent.Model{
		"no Temperature": {
			named("gpt-6.1-terra", cold), named("gpt-5.4", cold, effort("low")), named("o4-mini", cold),
		},
		"no ReasoningEffort": {
			named("gpt-6.2-sol", effort("none")),
			named("gpt-6-luna", effort("minimal")),
			named("gpt-4o", effort("low")),
		},
		"at least 16": {named("m", openai.MaxTokens(5))},
		"openai-chat": {named("m", openai.BodyField("seed", 1))},
		"": {
			named("gpt-6-luna", cold, effort("none")),
			named("gpt-5.4", cold),
			named("gpt-oss-20b", cold, effort("low")),
		},
	})
}
