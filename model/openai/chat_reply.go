package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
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

func readReply(
	stream *ssestream.Stream[sdk.ChatCompletionChunk], exchange *provider.Exchange, onText func(string),
) (agent.Response, error) {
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
		r.usage = withAllOutput(agent.Usage{
			InputTokens:      u.PromptTokens,
			CachedTokens:     u.PromptTokensDetails.CachedTokens,
			CacheWriteTokens: u.PromptTokensDetails.CacheWriteTokens,
			OutputTokens:     u.CompletionTokens,
			ReasoningTokens:  u.CompletionTokensDetails.ReasoningTokens,
		}, u.TotalTokens)
	}
	for _, choice := range chunk.Choices {
		r.finish = cmp.Or(strings.ToLower(choice.FinishReason), r.finish)
		// A model's own refusal is its reply, in a field of another name.
		text := textOf(choice.Delta) + choice.Delta.Refusal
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

// textOf returns a delta's text. Some servers send a list of parts, with the model's thinking among them.
func textOf(delta sdk.ChatCompletionChunkChoiceDelta) string {
	raw := delta.JSON.Content.Raw()
	if !strings.HasPrefix(raw, "[") {
		return delta.Content
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal([]byte(raw), &parts) // A part of another shape is not text.
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" || part.Type == "output_text" {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// atLimit matches the finish reasons of a reply that was cut off.
var atLimit = regexp.MustCompile(`length|max_\w*tokens|context_window`)

// failure returns nil for a reply that is whole, or that a limit cut off.
func (r *reply) failure() error {
	switch r.finish {
	case "":
		return provider.ErrIncomplete
	case "error", "network_error", "abort", "insufficient_system_resource":
		return fmt.Errorf("%w: finish reason %s", provider.ErrIncomplete, r.finish)
	case "content_filter", "sensitive", "refusal", "safety":
		return provider.Refusal("its content filter stopped the reply")
	}
	return nil
}

func (r *reply) response() (agent.Response, error) {
	if err := r.failure(); err != nil {
		return agent.Response{}, provider.Charged(err, r.usage)
	}
	resp := agent.Response{Text: r.text.String(), Usage: r.usage, Truncated: atLimit.MatchString(r.finish)}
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
