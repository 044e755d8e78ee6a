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

// turn is what one side says before the other speaks, encoded.
type turn struct {
	byModel bool
	blocks  []json.RawMessage
	// opensWithThinking and opensWithResult describe the first block.
	opensWithThinking, opensWithResult bool
	hasThinking                        bool
}

// turns encodes a repaired history, so that roles alternate.
func turns(history []agent.Message) (out []turn) {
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

// encode returns one message as a turn. That depends on nothing else.
func encode(m agent.Message) turn {
	var blocks []contentBlock
	switch m.Role {
	case agent.RoleAssistant:
		blocks = decodeLayout(m.Opaque).blocks(m.Content, m.ToolCalls)
	case agent.RoleTool:
		blocks = []contentBlock{toolResult(m)}
	default:
		blocks = content(m)
	}
	t := turn{
		byModel:           m.Role == agent.RoleAssistant,
		opensWithThinking: slices.IndexFunc(blocks, isThinking) == 0,
		opensWithResult:   m.Role == agent.RoleTool,
		hasThinking:       slices.ContainsFunc(blocks, isThinking),
	}
	for _, block := range blocks {
		encoded, _ := json.Marshal(block) // The only raw JSON is arguments, which Repair made valid.
		t.blocks = append(t.blocks, encoded)
	}
	return t
}

func isThinking(b contentBlock) bool { return b.OfThinking != nil || b.OfRedactedThinking != nil }

// join returns the turns as the messages of a request.
func join(turns []turn) json.RawMessage {
	messages := make([]json.RawMessage, len(turns))
	for i, t := range turns {
		opening := `{"role":"user","content":`
		if t.byModel {
			opening = `{"role":"assistant","content":`
		}
		messages[i] = provider.Splice(opening, rawjson.Array(t.blocks), `}`)
	}
	return rawjson.Array(messages)
}

// markForCache puts a breakpoint on the turn's last block.
func (t *turn) markForCache() {
	t.blocks = slices.Clone(t.blocks)
	last := &t.blocks[len(t.blocks)-1]
	members := (*last)[1:]
	*last = provider.Splice(`{"cache_control":{"type":"ephemeral"},`, members, "")
}

func toolResult(m agent.Message) contentBlock {
	result := &sdk.ToolResultBlockParam{ToolUseID: m.ToolCallID}
	if m.IsError {
		result.IsError, m.Images, m.Files = sdk.Bool(true), nil, nil // a failure may hold only text
	}
	for _, b := range content(m) {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage, OfDocument: b.OfDocument})
	}
	return contentBlock{OfToolResult: result}
}

func content(m agent.Message) []contentBlock {
	blocks := appendText(nil, m.Content)
	for _, image := range m.Images {
		if image.URL != "" {
			blocks = append(blocks, sdk.NewImageBlock(sdk.URLImageSourceParam{URL: image.URL}))
		} else {
			blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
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
