package openai

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

// reply accumulates a stream's chunks.
type reply struct {
	onText func(string)
	text   strings.Builder
	calls  callList
	extra  extraFields
	finish string
	usage  agent.Usage
}

func readReply(stream *ssestream.Stream[sdk.ChatCompletionChunk], exchange *provider.Exchange, onText func(string)) (agent.Response, error) {
	defer stream.Close()
	r := reply{onText: onText}
	for stream.Next() {
		chunk := stream.Current()
		if !isEmpty(chunk.JSON.ExtraFields["error"].Raw()) || chunk.Object == "error" {
			return agent.Response{}, provider.EventError([]byte(chunk.RawJSON()))
		}
		if err := exchange.Keep(r.add(chunk)); err != nil {
			return agent.Response{}, err
		}
	}
	if err := stream.Err(); err != nil {
		return agent.Response{}, err
	}
	return r.response()
}

// add takes in a chunk and returns how many bytes of it were kept.
func (r *reply) add(chunk sdk.ChatCompletionChunk) (size int) {
	if u := chunk.Usage; u.PromptTokens > 0 || u.CompletionTokens > 0 {
		r.usage = agent.Usage{InputTokens: u.PromptTokens, OutputTokens: u.CompletionTokens, CachedTokens: u.PromptTokensDetails.CachedTokens}
	}
	for _, choice := range chunk.Choices {
		r.finish = cmp.Or(choice.FinishReason, r.finish)
		// A model's own refusal is its reply, in a field of another name.
		text := choice.Delta.Content + choice.Delta.Refusal
		r.text.WriteString(text)
		if text != "" && r.onText != nil {
			r.onText(text)
		}
		size += len(text) + r.extra.add(choice.Delta.JSON.ExtraFields)
		for _, fragment := range choice.Delta.ToolCalls {
			size += r.calls.add(fragment)
		}
	}
	return size
}

func (r *reply) response() (agent.Response, error) {
	switch r.finish {
	case "":
		return agent.Response{}, provider.ErrIncomplete
	case "error", "abort", "insufficient_system_resource":
		return agent.Response{}, fmt.Errorf("%w: finish reason %s", provider.ErrIncomplete, r.finish)
	case "content_filter":
		return agent.Response{}, provider.Refusal("its content filter stopped the reply")
	}
	resp := agent.Response{Text: r.text.String(), Usage: r.usage, Truncated: r.finish == "length" || r.finish == "model_length"}
	kept := opaque{Message: r.extra.fields(), Calls: map[int]fields{}}
	for i, c := range r.calls.all {
		resp.ToolCalls = append(resp.ToolCalls, agent.ToolCall{
			ID: c.id, Name: c.name.String(), Arguments: provider.ArgumentsOrEmpty(c.arguments.String()),
		})
		if len(c.extra) > 0 {
			kept.Calls[i] = c.extra
		}
	}
	resp.Opaque = kept.encode()
	return resp, nil
}
