package anthropic

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/model/internal/provider"
)

type contentBlock = sdk.ContentBlockParamUnion

// wireMessage is a message as the API has it: all that one side says before the other speaks.
type wireMessage struct {
	byModel bool
	blocks  []json.RawMessage
	// opensWithThinking reports that the first block is thinking.
	opensWithThinking bool
	// opensWithResult reports that the first block is a tool's result.
	opensWithResult bool
	hasThinking     bool
}

// wireMessages encodes a repaired history. It merges neighbours from one side, since roles must alternate.
func wireMessages(history []agent.Message) (out []wireMessage) {
	for _, m := range history {
		next := encode(m)
		last := len(out) - 1
		if last < 0 || out[last].byModel != next.byModel {
			out = append(out, next)
			continue
		}
		out[last].blocks = append(out[last].blocks, next.blocks...)
		out[last].hasThinking = out[last].hasThinking || next.hasThinking
	}
	return out
}

// encode encodes one message. The result does not depend on the rest of the history.
func encode(m agent.Message) wireMessage {
	var blocks []contentBlock
	switch m.Role {
	case agent.RoleAssistant:
		blocks = decodeLayout(m.Opaque).blocks(m.Content, m.ToolCalls)
	case agent.RoleTool:
		blocks = []contentBlock{toolResult(m)}
	default:
		blocks = content(m)
	}
	wire := wireMessage{
		byModel:           m.Role == agent.RoleAssistant,
		opensWithThinking: slices.IndexFunc(blocks, isThinking) == 0,
		opensWithResult:   m.Role == agent.RoleTool,
		hasThinking:       slices.ContainsFunc(blocks, isThinking),
	}
	for _, block := range blocks {
		encoded, _ := json.Marshal(block) // The only raw JSON is arguments, which Repair made valid.
		wire.blocks = append(wire.blocks, encoded)
	}
	return wire
}

func isThinking(b contentBlock) bool { return b.OfThinking != nil || b.OfRedactedThinking != nil }

// join returns the field "messages" of a request.
func join(conversation []wireMessage) json.RawMessage {
	messages := make([]json.RawMessage, len(conversation))
	for i, message := range conversation {
		opening := `{"role":"user","content":`
		if message.byModel {
			opening = `{"role":"assistant","content":`
		}
		messages[i] = provider.Splice(opening, rawjson.Array(message.blocks), `}`)
	}
	return rawjson.Array(messages)
}

// markForCache puts a breakpoint on the message's last block.
func (w *wireMessage) markForCache() {
	w.blocks = slices.Clone(w.blocks)
	last := &w.blocks[len(w.blocks)-1]
	members := (*last)[len("{"):]
	*last = provider.Splice(`{"cache_control":{"type":"ephemeral"},`, members, "")
}

func toolResult(m agent.Message) contentBlock {
	result := &sdk.ToolResultBlockParam{ToolUseID: m.ToolCallID}
	if m.IsError {
		result.IsError = sdk.Bool(true)
		// The API takes only text in a failure.
		m.Images = nil
		m.Files = nil
	}
	for _, block := range content(m) {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{
			OfText:     block.OfText,
			OfImage:    block.OfImage,
			OfDocument: block.OfDocument,
		})
	}
	return contentBlock{OfToolResult: result}
}

func content(m agent.Message) []contentBlock {
	blocks := appendText(nil, m.Content)
	for _, image := range m.Images {
		if image.URL != "" {
			blocks = append(blocks, sdk.NewImageBlock(sdk.URLImageSourceParam{URL: image.URL}))
		} else {
			data := base64.StdEncoding.EncodeToString(image.Data)
			blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, data))
		}
	}
	for _, file := range m.Files {
		blocks = append(blocks, document(file))
	}
	return blocks
}

func document(file agent.File) contentBlock {
	block := sdk.DocumentBlockParam{Title: sdk.String(file.Name)}
	if file.MediaType == media.PDF {
		block.Source.OfBase64 = &sdk.Base64PDFSourceParam{Data: base64.StdEncoding.EncodeToString(file.Data)}
	} else {
		block.Source.OfText = &sdk.PlainTextSourceParam{Data: string(file.Data)}
	}
	return contentBlock{OfDocument: &block}
}

// appendText leaves out blank text, which the API rejects.
func appendText(blocks []contentBlock, text string) []contentBlock {
	if provider.IsBlank(text) {
		return blocks
	}
	return append(blocks, sdk.NewTextBlock(text))
}

func toolUse(call agent.ToolCall) contentBlock {
	return sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name)
}
