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
	// The counts are running totals, and an event may leave any of them out.
	input, cacheWritten, cacheRead, output, thinking int64
}

type block struct {
	kind, id, name  string
	input           string // a call's arguments, if none are streamed
	body, signature strings.Builder
}

func readReply(stream *ssestream.Stream[sdk.MessageStreamEventUnion], exchange *provider.Exchange, onText func(string)) (agent.Response, error) {
	defer stream.Close()
	r := reply{onText: onText, byIndex: map[int64]*block{}}
	for !r.done && stream.Next() {
		size, err := r.add(stream.Current())
		if err = cmp.Or(err, exchange.Keep(size)); err != nil {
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
		c := e.ContentBlock
		b := &block{kind: c.Type, id: c.ID, name: c.Name, input: c.JSON.Input.Raw()}
		r.blocks, r.byIndex[e.Index] = append(r.blocks, b), b
		return provider.PartSize + len(c.RawJSON()) + r.write(b, c.Text+c.Thinking+c.Data, c.Signature), nil
	case "content_block_delta":
		b, d := r.byIndex[e.Index], e.Delta
		if b == nil {
			return 0, fmt.Errorf("the stream continues block %d, which it never began", e.Index)
		}
		return r.write(b, d.Text+d.Thinking+d.PartialJSON, d.Signature), nil
	case "message_delta":
		u := e.Usage
		r.count(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)
		r.thinking = cmp.Or(u.OutputTokensDetails.ThinkingTokens, r.thinking)
		r.stop, r.refusal = cmp.Or(e.Delta.StopReason, r.stop), e.Delta.StopDetails.Explanation
	case "message_stop":
		r.done = true
	}
	return 0, nil
}

func (r *reply) count(input, cacheWritten, cacheRead, output int64) {
	r.input, r.output = cmp.Or(input, r.input), cmp.Or(output, r.output)
	r.cacheWritten, r.cacheRead = cmp.Or(cacheWritten, r.cacheWritten), cmp.Or(cacheRead, r.cacheRead)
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
	return agent.Usage{InputTokens: r.input + r.cacheWritten + r.cacheRead, CachedTokens: r.cacheRead, CacheWriteTokens: r.cacheWritten,
		OutputTokens: r.output, ReasoningTokens: r.thinking}
}

// unfinished are the stop reasons of a reply that the model had not ended.
var unfinished = []sdk.StopReason{sdk.StopReasonMaxTokens, sdk.StopReasonModelContextWindowExceeded, sdk.StopReasonPauseTurn}

func (r *reply) response() agent.Response {
	resp := agent.Response{Usage: r.usage(), Truncated: slices.Contains(unfinished, r.stop)}
	var text strings.Builder
	var parts layout
	for _, b := range r.blocks {
		p, body := part{Type: b.kind}, b.body.String()
		switch b.kind {
		case textBlock:
			text.WriteString(body)
			p.Bytes = len(body)
		case toolUseBlock:
			resp.ToolCalls = append(resp.ToolCalls, agent.ToolCall{ID: b.id, Name: b.name, Arguments: provider.ArgumentsOrEmpty(cmp.Or(body, b.input))})
		case redactedBlock:
			p.Data = body
		case thinkingBlock:
			p.Thinking, p.Signature = body, b.signature.String()
			if p.Signature == "" && resp.Truncated {
				continue // cut off before it was signed, it would be rejected
			}
		}
		parts = append(parts, p)
	}
	resp.Text, resp.Opaque = text.String(), parts.encode()
	return resp
}
