package recordings

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"github.com/legion-go/legion/agent"
)

// protocol reads one API's traffic. It shares no code with the adapters, which it is the judge of.
type protocol interface {
	request(body gjson.Result) request
	reply(events []gjson.Result) reply
}

// request is what a request says, without the choices of spelling that an API leaves to its client.
type request struct {
	instructions string
	tools        []agent.ToolSpec
	parts        []part
}

// part is a text, an image, a call, a result or a piece of reasoning.
type part struct{ Role, Kind, ID, Name, Value string }

func (r *request) add(p part) {
	p.Role = strings.Replace(p.Role, "model", "assistant", 1)
	switch {
	case p.Role == "system" || p.Role == "developer":
		r.instructions += p.Value
	case p.Kind == "call":
		var arguments any
		_ = json.Unmarshal([]byte(p.Value), &arguments)
		p.Value = string(must(json.Marshal(arguments)))
		r.parts = append(r.parts, p)
	case strings.TrimSpace(p.Value) != "":
		r.parts = append(r.parts, p)
	}
}

func (r *request) offer(tool gjson.Result, schemaKeys ...string) {
	var schema string
	for _, key := range schemaKeys {
		schema += tool.Get(key).Raw
	}
	r.tools = append(r.tools, agent.ToolSpec{
		Name:        tool.Get("name").Str,
		Description: tool.Get("description").Str,
		Parameters:  []byte(schema),
	})
}

// reply is what a stream comes to. seals are the signatures and encrypted reasoning that must go back.
type reply struct {
	text          string
	calls         int
	seals         []string
	input, output int64
}

func (r *reply) seal(values ...gjson.Result) {
	for _, value := range values {
		if value.Str != "" {
			r.seals = append(r.seals, value.Str)
		}
	}
}

var dataLine = regexp.MustCompile(`(?m)^data: ?(\{.*)`)

func events(stream string) (events []gjson.Result) {
	for _, line := range dataLine.FindAllStringSubmatch(stream, -1) {
		events = append(events, gjson.Parse(line[1]))
	}
	for frames := bytes.NewBufferString(stream); stream[0] == 0 && frames.Len() > 0; {
		frame := must(eventstream.NewDecoder().Decode(frames, nil))
		events = append(events,
			gjson.ParseBytes(must(base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str))))
	}
	return events
}

// textOf returns a content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	text := content.Str
	for _, each := range content.Get("#.text").Array() {
		text += each.Str
	}
	return text
}

type chatProtocol struct{}

func (chatProtocol) request(body gjson.Result) (r request) {
	for _, tool := range body.Get("tools.#.function").Array() {
		r.offer(tool, "parameters")
	}
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		if role == "tool" {
			r.add(part{Role: "user", Kind: "result", ID: m.Get("tool_call_id").Str, Value: textOf(m.Get("content"))})
			continue
		}
		r.add(part{Role: role, Kind: "reasoning", Value: m.Get("reasoning_content").Str})
		for _, detail := range m.Get("reasoning_details").Array() {
			if seal := cmp.Or(detail.Get("signature").Str, detail.Get("data").Str); seal != "" {
				r.add(part{Role: role, Kind: "reasoning", Value: detail.Get("text").Str + seal})
			}
		}
		r.add(part{Role: role, Kind: "text", Value: textOf(m.Get("content"))})
		for _, image := range m.Get("content.#.image_url.url").Array() {
			_, data, _ := strings.Cut(image.Str, ",")
			r.add(part{Role: role, Kind: "image", Value: data})
		}
		for _, c := range m.Get("tool_calls").Array() {
			r.add(part{role, "call", c.Get("id").Str, c.Get("function.name").Str, c.Get("function.arguments").Str})
		}
	}
	return r
}

func (chatProtocol) reply(events []gjson.Result) (r reply) {
	for _, e := range events {
		delta := e.Get("choices.0.delta")
		r.text += delta.Get("content").Str
		r.calls += len(delta.Get(`tool_calls.#(function.name%"?*")#`).Array())
		r.seal(delta.Get("reasoning_details.#.signature").Array()...)
		r.seal(delta.Get("reasoning_details.#.data").Array()...)
		if usage := e.Get("usage"); usage.IsObject() {
			r.input = usage.Get("prompt_tokens").Int()
			r.output = usage.Get("total_tokens").Int() - r.input
		}
	}
	return r
}

type responsesProtocol struct{}

func (responsesProtocol) request(body gjson.Result) (r request) {
	r.instructions = body.Get("instructions").Str
	for _, tool := range body.Get("tools").Array() {
		r.offer(tool, "parameters")
	}
	for _, item := range body.Get("input").Array() {
		switch item.Get("type").Str {
		case "reasoning":
			r.add(part{Role: "assistant", Kind: "reasoning", Value: item.Get("encrypted_content").Str})
		case "function_call":
			r.add(part{"assistant", "call", item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str})
		case "function_call_output":
			r.add(part{Role: "user", Kind: "result", ID: item.Get("call_id").Str, Value: textOf(item.Get("output"))})
		default:
			r.add(part{Role: item.Get("role").Str, Kind: "text", Value: textOf(item.Get("content"))})
		}
	}
	return r
}

func (responsesProtocol) reply(events []gjson.Result) (r reply) {
	for _, e := range events {
		switch e.Get("type").Str {
		case "response.output_item.done":
			r.seal(e.Get("item.encrypted_content"))
		case "response.completed":
			r.text = textOf(e.Get(`response.output.#(type=="message").content`))
			r.calls = len(e.Get(`response.output.#(type=="function_call")#`).Array())
			r.input, r.output = e.Get("response.usage.input_tokens").Int(), e.Get("response.usage.output_tokens").Int()
		}
	}
	return r
}

type anthropicProtocol struct{}

func (anthropicProtocol) request(body gjson.Result) (r request) {
	r.instructions = textOf(body.Get("system"))
	for _, tool := range body.Get("tools").Array() {
		r.offer(tool, "input_schema")
	}
	for _, m := range body.Get("messages").Array() {
		role := m.Get("role").Str
		for _, block := range m.Get("content").Array() {
			switch block.Get("type").Str {
			case "thinking":
				r.add(part{
					Role:  role,
					Kind:  "reasoning",
					Value: block.Get("thinking").Str + block.Get("signature").Str,
				})
			case "tool_use":
				r.add(part{role, "call", block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
			case "tool_result":
				r.add(part{
					Role:  role,
					Kind:  "result",
					ID:    block.Get("tool_use_id").Str,
					Value: textOf(block.Get("content")),
				})
			case "image":
				r.add(part{Role: role, Kind: "image", Value: block.Get("source.data").Str})
			default:
				r.add(part{Role: role, Kind: "text", Value: block.Get("text").Str})
			}
		}
	}
	return r
}

func (anthropicProtocol) reply(events []gjson.Result) (r reply) {
	for _, e := range events {
		r.text += e.Get("delta.text").Str
		r.seal(e.Get("delta.signature"))
		if e.Get("content_block.type").Str == "tool_use" {
			r.calls++
		}
		for _, count := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
			r.input += e.Get("message.usage." + count).Int()
		}
		r.output = cmp.Or(e.Get("usage.output_tokens").Int(), r.output)
	}
	return r
}

type geminiProtocol struct{}

func (geminiProtocol) request(body gjson.Result) (r request) {
	r.instructions = textOf(body.Get("systemInstruction.parts"))
	for _, tool := range body.Get("tools.0.functionDeclarations").Array() {
		r.offer(tool, "parameters", "parametersJsonSchema")
	}
	for _, content := range body.Get("contents").Array() {
		role := content.Get("role").Str
		// Gemini pairs a result with its call by name, and each client makes up the ids.
		for _, p := range content.Get("parts").Array() {
			r.add(part{Role: role, Kind: "reasoning", Value: p.Get("thoughtSignature").Str})
			r.add(part{Role: role, Kind: "text", Value: p.Get("text").Str})
			r.add(part{Role: role, Kind: "image", Value: p.Get("inlineData.data").Str})
			r.add(part{
				Role:  role,
				Kind:  "result",
				Name:  p.Get("functionResponse.name").Str,
				Value: p.Get("functionResponse.response.*").Str,
			})
			if call := p.Get("functionCall"); call.Exists() {
				r.add(part{Role: role, Kind: "call", Name: call.Get("name").Str, Value: call.Get("args").Raw})
			}
		}
	}
	return r
}

func (geminiProtocol) reply(events []gjson.Result) (r reply) {
	for _, e := range events {
		for _, p := range e.Get("candidates.0.content.parts").Array() {
			r.seal(p.Get("thoughtSignature"))
			if p.Get("functionCall").Exists() {
				r.calls++
			} else if !p.Get("thought").Bool() {
				r.text += p.Get("text").Str
			}
		}
		if total := e.Get("usageMetadata.totalTokenCount").Int(); total > 0 {
			r.input = e.Get("usageMetadata.promptTokenCount").Int()
			r.output = total - r.input
		}
	}
	return r
}
