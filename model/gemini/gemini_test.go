package gemini_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/test/support/providertest"
)

func parts(parts string) string {
	return `data: {"candidates":[{"content":{"role":"model","parts":[` + parts + `]}}]}` + "\r\n\r\n"
}

func finish(reason string) string {
	return `data: {"candidates":[{"finishReason":"` + reason + `"}],` +
		`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,` +
		`"candidatesTokenCount":8,"thoughtsTokenCount":12}}` + "\r\n\r\n"
}

var usage = agent.Usage{InputTokens: 100, OutputTokens: 20, CachedTokens: 60, ReasoningTokens: 12}

func streaming(
	t *testing.T, name, events string, options ...gemini.Option,
) (agent.Model, <-chan providertest.Received) {
	url, received := providertest.Serve(t, providertest.Stream(events))
	return gemini.Model(name, append(options, gemini.BaseURL(url))...), received
}

var suite = providertest.Suite[gemini.Option]{
	Options: providertest.Options[gemini.Option]{
		Model: gemini.Model, BaseURL: gemini.BaseURL, APIKey: gemini.APIKey, HTTPClient: gemini.HTTPClient,
		Header: gemini.Header, MaxTokens: gemini.MaxTokens, Temperature: gemini.Temperature,
		StallTimeout: gemini.StallTimeout, MaxReplyBytes: gemini.MaxReplyBytes, BodyField: gemini.BodyField,
	},
	URLVariable: "GOOGLE_GEMINI_BASE_URL", KeyVariable: "GEMINI_API_KEY", KeyHeader: "X-Goog-Api-Key",
	Path: "/v1beta/models/m:streamGenerateContent", Query: "&alt=sse",
	Fields: map[string]string{"generationConfig": `{"maxOutputTokens":70,"temperature":0}`},
	Start:  ": keep-alive\n\n",
	End:    finish("STOP"),
	Text:   func(text string) string { return parts(fmt.Sprintf(`{"text":%q}`, text)) },
	Error:  func(body string) string { return "data: " + body + "\n\n" },
}

func TestSuite(t *testing.T)       { suite.Run(t) }
func BenchmarkStream(b *testing.B) { suite.Benchmark(b) }

func TestSignaturesGoBackOnTheirPartsToTheModelThatMadeThem(t *testing.T) {
	model, _ := streaming(t, "m", parts(`{"text":"Hm.","thought":true},{"text":"Looking "}`)+parts(`{"text":"订单."}`)+
		parts(`{"functionCall":{"id":"a","name":"_2fa","args":{"z":12345678901234567890,"a":1}},`+
			`"thoughtSignature":"c2ln"},{"functionCall":{"id":"b","name":"list"}}`)+
		parts(`{"text":"","thoughtSignature":"ZW5k"}`)+finish("STOP"))
	resp := providertest.Generate(t, model, agent.Request{
		Messages: providertest.Hello.Messages,
		Tools:    []agent.ToolSpec{{Name: "2fa"}},
	})
	want := agent.Response{Text: "Looking 订单.", Usage: usage, Opaque: resp.Opaque,
		ToolCalls: []agent.ToolCall{
			{ID: "a", Name: "2fa", Arguments: `{"z":12345678901234567890,"a":1}`},
			{ID: "b", Name: "list", Arguments: "{}"},
		}}
	if diff := cmp.Diff(want, resp); diff != "" {
		t.Error(diff)
	}

	for name, signed := range map[string]*strings.Replacer{
		"m":     strings.NewReplacer("$FIRST", "c2ln", "$LAST", `,{"text":"","thoughtSignature":"ZW5k"}`),
		"other": strings.NewReplacer("$FIRST", "skip_thought_signature_validator", "$LAST", ""),
	} {
		restarted, received := streaming(t, name, finish("STOP"))
		providertest.Generate(t, restarted, providertest.After(resp))
		contents := (<-received).Field("contents")
		providertest.EqualJSON(t, contents, signed.Replace(`[
			{"role":"user","parts":[{"text":"Hello."}]},
			{"role":"model","parts":[{"text":"Looking 订单."},
				{"functionCall":{"id":"a","name":"_2fa","args":{"z":12345678901234567890,"a":1}},
					"thoughtSignature":"$FIRST"},
				{"functionCall":{"id":"b","name":"list","args":{}}}$LAST]},
			{"role":"user","parts":[
				{"functionResponse":{"id":"a","name":"_2fa","response":{"output":"ok"}}},
				{"functionResponse":{"id":"b","name":"list","response":{"output":"ok"}}}]}]`))
		if !strings.Contains(string(contents), "12345678901234567890") {
			t.Errorf("a number lost its digits: %s", contents)
		}
	}
}

func TestEndings(t *testing.T) {
	model, _ := streaming(t, "m", parts(`{"text":"The refund is not"}`)+finish("MAX_TOKENS"))
	if resp := providertest.Generate(t, model, providertest.Hello); !resp.Truncated {
		t.Errorf("got %+v", resp)
	}
	for events, want := range map[string]agent.ModelError{
		finish("SAFETY"):                    {Usage: usage, Filtered: true},
		finish("MALFORMED_FUNCTION_CALL"):   {Usage: usage, Retryable: true},
		finish("MISSING_THOUGHT_SIGNATURE"): {Usage: usage, Refused: true},
		`data: {"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}` + "\n\n":                     {Filtered: true},
		parts(`{"text":"Half"}`) + "{\n\"error\": {\"code\": 503, \"status\": \"UNAVAILABLE\"}\n}\n": {Retryable: true},
		parts(`null`): {Retryable: true},
	} {
		model, _ := streaming(t, "m", events)
		got := *providertest.Failure(t, model)
		got.Err = nil
		if got != want {
			t.Errorf("%s: got %+v", events, got)
		}
	}
}

func TestFilesGoInsideAResultWhereTheModelTakesThemThere(t *testing.T) {
	const pdf = `{"inlineData":{"mimeType":"application/pdf","data":"JVBERg=="}}`
	const pdfLabel = `(attached: the file \"a.pdf\", of type \"application/pdf\")`
	const response = `"id":"1","name":"get","response":{"output":"Here.` + providertest.ZipNote +
		`\n\n<file name=\"b.csv\" type=\"text/csv\">\nx,y\n</file>\n` + pdfLabel + `"}`
	for name, results := range map[string]string{
		"gemini-3.8-flash": `{"role":"user","parts":[{"functionResponse":{` + response + `,"parts":[` + pdf + `]}}]}`,
		"gemini-2.5-pro": `{"role":"user","parts":[{"functionResponse":{` + response + `}}]},
			{"role":"user","parts":[{"text":"(from the result of get, call 1)"},` + pdf + `]}`,
	} {
		model, received := streaming(t, name, finish("STOP"))
		providertest.Generate(t, model, providertest.WithFiles())
		var contents []json.RawMessage
		if err := json.Unmarshal((<-received).Field("contents"), &contents); err != nil {
			t.Fatal(err)
		}
		providertest.EqualJSON(t, contents[0],
			`{"role":"user","parts":[{"text":"Read."},{"text":"`+pdfLabel+`"},`+pdf+`]}`)
		rest, _ := json.Marshal(contents[2:])
		providertest.EqualJSON(t, rest, "["+results+"]")
	}
}

func TestOptionsShareTheGenerationConfig(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{},"a":{}}}`
	model, received := streaming(t, "m", finish("STOP"),
		gemini.ThinkingLevel("low"), gemini.StructuredOutput(),
		gemini.BodyField("generationConfig", map[string]int{"seed": 7}))
	providertest.Generate(t, model, agent.Request{
		Instructions: "Be brief.",
		Messages:     providertest.Hello.Messages,
		OutputSchema: json.RawMessage(schema),
	})
	r := <-received
	providertest.EqualJSON(t, r.Field("systemInstruction"), `{"role":"user","parts":[{"text":"Be brief."}]}`)
	providertest.EqualJSON(t, r.Field("generationConfig"),
		`{"seed":7,"thinkingConfig":{"thinkingLevel":"LOW"},
			"responseMimeType":"application/json","responseJsonSchema":`+schema+`}`)
}

func TestWhatAModelRejectsIsSaidBeforeItsFirstTurn(t *testing.T) {
	named := func(name string, options ...gemini.Option) agent.Model {
		return gemini.Model(name, append(options, gemini.APIKey("k"))...)
	}
	level, budget := gemini.ThinkingLevel, gemini.ThinkingBudget
	providertest.Mistakes(t, map[string][]agent.Model{
		"no ThinkingLevel":  {named("gemini-2.5-pro", level("low")), named("gemini-3.1-pro-preview", level("minimal"))},
		"no ThinkingBudget": {named("gemini-4-argon", budget(1024))},
		"from 128":          {named("gemini-2.5-pro", budget(0))},
		"not both":          {named("m", level("low"), budget(1))},
		"only letters":      {named("m?key=1"), named("../m")},
		"":                  {named("gemini-3.8-flash", level("High")), named("gemini-2.5-flash", budget(0))},
	})
}

func TestArgumentsArriveAsTheyWereWritten(t *testing.T) {
	call := parts(`{"functionCall":{"name":"pay","args":` + providertest.ExactArguments + `}}`)
	model, _ := streaming(t, "m", call+finish("STOP"))
	providertest.WantExactArguments(t, model)
}
