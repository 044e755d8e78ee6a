package anthropic

import (
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// The types of content block.
const (
	textBlock     = "text"
	toolUseBlock  = "tool_use"
	thinkingBlock = "thinking"
	redactedBlock = "redacted_thinking"
)

// layout is a reply's blocks in order. It holds thinking whole, and only marks
// the places of text and calls, which the message itself holds.
type layout []part

type part struct {
	Type string `json:"type"`
	// Bytes is how much of the message's text a text block took.
	Bytes     int    `json:"bytes,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

// storedLayout is a message's Opaque. Other adapters pass over its key.
type storedLayout struct {
	Anthropic layout `json:"anthropic"`
}

func (p part) isThinking() bool { return p.Type == thinkingBlock || p.Type == redactedBlock }

func (l layout) encode() json.RawMessage {
	if !slices.ContainsFunc(l, part.isThinking) {
		return nil
	}
	data, _ := json.Marshal(storedLayout{l}) // strings and numbers always encode
	return data
}

func decodeLayout(data json.RawMessage) layout {
	var stored storedLayout
	if json.Unmarshal(data, &stored) != nil {
		return nil
	}
	return stored.Anthropic
}

// blocks puts a message together again. Text and calls for which the layout
// has no place come last, so an empty layout suits any message.
func (l layout) blocks(text string, calls []agent.ToolCall) (blocks []contentBlock) {
	for _, p := range l {
		switch {
		case p.Type == thinkingBlock:
			blocks = append(blocks, sdk.NewThinkingBlock(p.Signature, p.Thinking))
		case p.Type == redactedBlock:
			blocks = append(blocks, sdk.NewRedactedThinkingBlock(p.Data))
		case p.Type == toolUseBlock && len(calls) > 0:
			blocks = append(blocks, toolUse(calls[0]))
			calls = calls[1:]
		case p.Type == textBlock:
			var said string
			said, text = provider.CutText(text, p.Bytes)
			blocks = appendText(blocks, said)
		}
	}
	blocks = appendText(blocks, text)
	for _, call := range calls {
		blocks = append(blocks, toolUse(call))
	}
	// A reply that was cut off can end in thinking, but a message may not.
	for len(blocks) > 0 && isThinking(blocks[len(blocks)-1]) {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}
