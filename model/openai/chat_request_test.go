package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/test/support/fakeopenai"
	"github.com/legion-go/legion/test/support/providertest"
)

func TestOpaqueFieldsGoBack(t *testing.T) {
	model, received := streaming(t,
		delta(`{"reasoning_content":"Let ",`+
			`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Let ","signature":""}]}`)+
			delta(`{"reasoning_content":"me <see>",`+
				`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"me see"}]}`)+
			delta(`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"c2ln"},`+
				`{"type":"reasoning.encrypted","index":0,"data":"YQ=="}]}`)+
			delta(
				`{"reasoning_details":[{"type":"reasoning.encrypted","index":0,"data":"Yg=="}],"content":"Looking."}`)+
			delta(`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a"}}]}`)+
			delta(`{"tool_calls":[{"index":1,"id":"2","function":{"name":"b"},`+
				`"extra_content":{"google":{"thought_signature":"Zw=="}}}]}`)+
			finish("tool_calls"))
	resp := providertest.Generate(t, model, providertest.Hello)
	<-received
	if strings.Contains(string(resp.Opaque), resp.Text) {
		t.Errorf("Opaque repeats the text: %s", resp.Opaque)
	}

	restarted, received := streaming(t, finish("stop"))
	providertest.Generate(t, restarted, providertest.After(resp))
	providertest.EqualJSON(t, (<-received).Field("messages"), `[
		{"role":"user","content":"Hello."},
		{"role":"assistant","content":"Looking.","reasoning_content":"Let me <see>",
		 "reasoning_details":[
			{"type":"reasoning.text","index":0,"text":"Let me see","signature":"c2ln"},
			{"type":"reasoning.encrypted","index":0,"data":"YQ=="},
			{"type":"reasoning.encrypted","index":0,"data":"Yg=="}],
		 "tool_calls":[
			{"id":"1","type":"function","function":{"name":"a","arguments":"{}"}},
			{"id":"2","type":"function","function":{"name":"b","arguments":"{}"},
				"extra_content":{"google":{"thought_signature":"Zw=="}}}]},
		{"role":"tool","tool_call_id":"1","content":"ok"},
		{"role":"tool","tool_call_id":"2","content":"ok"}]`)
}

func TestAwkwardHistoryStaysValid(t *testing.T) {
	server := fakeopenai.Start(func(fakeopenai.Request) fakeopenai.Reply { return fakeopenai.Reply{} })
	defer server.Close()
	providertest.Generate(t, openai.Model("m", openai.BaseURL(server.URL)),
		providertest.Awkward(`{"anthropic":[{"thinking":{"type":"thinking"}}]}`))
	r := server.Requests()[0]
	providertest.EqualJSON(t, providertest.Received{Body: r.Body}.Field("messages"), strings.ReplaceAll(`[
		{"role":"system","content":"Be brief."},
		{"role":"user","content":"A summary.\n\nOne.\n\nTwo."},
		{"role":"assistant","content":"","tool_calls":[
			{"id":"functions.a:0","type":"function","function":{"name":"a_b","arguments":"{}"}},
			{"id":"$ID","type":"function","function":{"name":"shot","arguments":"{\"z\":1,\"a\":2}"}}]},
		{"role":"tool","tool_call_id":"functions.a:0","content":"Error: (no output)"},
		{"role":"tool","tool_call_id":"$ID","content":"(the result follows)"},
		{"role":"user","content":[
			{"type":"text","text":"From tool call $ID:"},
			{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}},
			{"type":"text","text":"And this?"},
			{"type":"image_url","image_url":{"url":"http://127.0.0.1/cat.png"}}]}]`, "$ID",
		r.Messages[2].ToolCalls[1].ID))
}

func TestToolsAndOutputSchema(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{},"a":{}}}`
	tools := []agent.ToolSpec{{Name: "a", Description: "A.", Parameters: json.RawMessage(schema)}}
	for _, c := range []struct {
		options []openai.Option
		tools   []agent.ToolSpec
		schema  string
		native  bool
	}{
		{nil, nil, schema, false},
		{[]openai.Option{openai.StructuredOutput()}, nil, schema, true},
		{[]openai.Option{openai.StructuredOutput()}, tools, schema, false},
		{[]openai.Option{openai.StructuredOutput()}, nil, `{"type":"array"}`, false},
	} {
		model, received := streaming(t, finish("stop"), c.options...)
		providertest.Generate(t, model, agent.Request{
			Messages:     providertest.Hello.Messages,
			Tools:        c.tools,
			OutputSchema: json.RawMessage(c.schema),
		})
		r := <-received
		if strings.Contains(string(r.Field("response_format")), c.schema) != c.native ||
			strings.Contains(string(r.Field("tools")), `"properties":{"z":{},"a":{}}`) != (c.tools != nil) {
			t.Errorf("sent %s", r.Body)
		}
	}
}

func TestReasoningModelOptions(t *testing.T) {
	url, received := providertest.Serve(t, providertest.Stream(finish("stop")))
	providertest.Generate(t,
		openai.Model("gpt-6-luna", openai.BaseURL(url), openai.MaxTokens(9), openai.ReasoningEffort("low")),
		providertest.Hello)
	providertest.EqualJSON(t, (<-received).Body, `{"model":"gpt-6-luna","messages":[{"role":"user","content":"Hello."}],
		"max_completion_tokens":9,"reasoning_effort":"low","stream":true,"stream_options":{"include_usage":true}}`)
}

func TestFilesInChat(t *testing.T) {
	model, received := streaming(t, finish("stop"))
	providertest.Generate(t, model, providertest.WithFiles())
	const pdf = `{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,JVBERg=="}}`
	providertest.EqualJSON(t, (<-received).Field("messages"), `[
		{"role":"user","content":[{"type":"text","text":"Read."},`+pdf+`]},
		{"role":"assistant","content":"","tool_calls":[
			{"id":"1","type":"function","function":{"name":"get","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"1","content":"Here.`+providertest.ZipNote+
		`\n\n<file name=\"b.csv\" type=\"text/csv\">\nx,y\n</file>"},
		{"role":"user","content":[{"type":"text","text":"From tool call 1:"},`+pdf+`]}]`)
}
