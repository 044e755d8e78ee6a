package anthropic

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// reply accumulates a stream's events. The SDK's own accumulator copies a
// block's whole text for each piece.
type reply struct {
	onText  func(string)
	blocks  []*block
	byIndex map[int64]*block
	stop    sdk.StopReason
	refusal string
	done    bool
	tokens  tokenCounts
}

// tokenCounts are running totals. An event may leave any of them out.
type tokenCounts struct {
	input, cacheWritten, cacheRead, output, thinking int64
}

// block is one content block of a reply.
type block struct {
	kind string
	id   string
	name string
	// input holds a call's arguments, if none are streamed.
	input string
	// body is the text, the thinking or the streamed arguments.
	body      strings.Builder
	signature strings.Builder
}

func readReply(
	stream *ssestream.Stream[sdk.MessageStreamEventUnion], exchange *provider.Exchange, onText func(string),
) (agent.Response, error) {
	defer stream.Close()
	r := reply{onText: onText, byIndex: map[int64]*block{}}
	for !r.done && stream.Next() {
		size, err := r.add(stream.Current())
		if err != nil {
			return agent.Response{}, err
		}
		if err := exchange.Keep(size); err != nil {
			return agent.Response{}, err
		}
	}
	if event, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return agent.Response{}, provider.EventError([]byte(event.RawJSON()))
	}
	switch {
	case stream.Err() != nil:
		return agent.Response{}, stream.Err()
	case !r.done:
		return agent.Response{}, provider.ErrIncomplete
	case r.stop == sdk.StopReasonRefusal:
		return agent.Response{}, provider.Charged(provider.Refusal(r.refusal), r.usage())
	}
	return r.response(), nil
}

// add takes in an event and returns how many bytes of it were kept.
func (r *reply) add(e sdk.MessageStreamEventUnion) (size int, err error) {
	switch e.Type {
	case "message_start":
		u := e.Message.Usage
		r.count(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)
	case "content_block_start":
		start := e.ContentBlock
		b := &block{kind: start.Type, id: start.ID, name: start.Name, input: start.JSON.Input.Raw()}
		r.blocks = append(r.blocks, b)
		r.byIndex[e.Index] = b
		written := r.write(b, start.Text+start.Thinking+start.Data, start.Signature)
		return provider.PartSize + len(start.RawJSON()) + written, nil
	case "content_block_delta":
		b := r.byIndex[e.Index]
		if b == nil {
			return 0, fmt.Errorf("the stream continues block %d, which it never began", e.Index)
		}
		return r.write(b, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON, e.Delta.Signature), nil
	case "message_delta":
		u := e.Usage
		r.count(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)
		r.tokens.thinking = cmp.Or(u.OutputTokensDetails.ThinkingTokens, r.tokens.thinking)
		r.stop = cmp.Or(e.Delta.StopReason, r.stop)
		r.refusal = e.Delta.StopDetails.Explanation
	case "message_stop":
		r.done = true
	}
	return 0, nil
}

func (r *reply) count(input, cacheWritten, cacheRead, output int64) {
	r.tokens.input = cmp.Or(input, r.tokens.input)
	r.tokens.cacheWritten = cmp.Or(cacheWritten, r.tokens.cacheWritten)
	r.tokens.cacheRead = cmp.Or(cacheRead, r.tokens.cacheRead)
	r.tokens.output = cmp.Or(output, r.tokens.output)
}

func (r *reply) write(b *block, piece, signature string) (size int) {
	b.body.WriteString(piece)
	b.signature.WriteString(signature)
	if b.kind == textBlock && piece != "" && r.onText != nil {
		r.onText(piece)
	}
	return len(piece) + len(signature)
}

// usage adds up the input, which the API counts in three parts.
func (r *reply) usage() agent.Usage {
	return agent.Usage{
		InputTokens:      r.tokens.input + r.tokens.cacheWritten + r.tokens.cacheRead,
		CachedTokens:     r.tokens.cacheRead,
		CacheWriteTokens: r.tokens.cacheWritten,
		OutputTokens:     r.tokens.output,
		ReasoningTokens:  r.tokens.thinking,
	}
}

// unfinished are the stop reasons of a reply that the model had not ended.
var unfinished = []sdk.StopReason{
	sdk.StopReasonMaxTokens,
	sdk.StopReasonModelContextWindowExceeded,
	sdk.StopReasonPauseTurn,
}

func (r *reply) response() agent.Response {
	resp := agent.Response{Usage: r.usage(), Truncated: slices.Contains(unfinished, r.stop)}
	var text strings.Builder
	var parts layout
	for _, b := range r.blocks {
		p := part{Type: b.kind}
		body := b.body.String()
		switch b.kind {
		case textBlock:
			text.WriteString(body)
			p.Bytes = len(body)
		case toolUseBlock:
			arguments := provider.ArgumentsOrEmpty(cmp.Or(body, b.input))
			resp.ToolCalls = append(resp.ToolCalls, agent.ToolCall{ID: b.id, Name: b.name, Arguments: arguments})
		case redactedBlock:
			p.Data = body
		case thinkingBlock:
			p.Thinking = body
			p.Signature = b.signature.String()
			if p.Signature == "" && resp.Truncated {
				continue // The API rejects thinking that was cut off before it was signed.
			}
		}
		parts = append(parts, p)
	}
	resp.Text = text.String()
	resp.Opaque = parts.encode()
	return resp
}
