package anthropic

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/model/internal/provider"
)

type contentBlock = sdk.ContentBlockParamUnion

func (m *model) form() provider.Form[wireMessage] {
	return provider.Form[wireMessage]{Name: "anthropic", IDs: callIDs, Encode: encode, Join: m.join}
}

// wireMessage is one message, encoded, or several that the API has as one.
type wireMessage struct {
	byModel bool
	blocks  []json.RawMessage
	// opensWithThinking reports that the first block is thinking.
	opensWithThinking bool
	// opensWithResult reports that the first block is a tool's result.
	opensWithResult bool
	hasThinking     bool
	// tools names those that the message calls.
	tools []string
}

func (w wireMessage) Size() int { return provider.SizeOf(w.blocks) }

// merge makes one message of all that one side says before the other speaks, since roles must alternate.
func merge(pieces []wireMessage) []wireMessage {
	merged := make([]wireMessage, 0, len(pieces))
	for _, next := range pieces {
		last := len(merged) - 1
		if last < 0 || merged[last].byModel != next.byModel {
			// A piece is shared, so nothing may be appended to its own blocks.
			next.blocks = slices.Clip(next.blocks)
			merged = append(merged, next)
			continue
		}
		merged[last].blocks = append(merged[last].blocks, next.blocks...)
		merged[last].hasThinking = merged[last].hasThinking || next.hasThinking
	}
	return merged
}

// encode encodes one message. The result does not depend on the rest of the history.
func encode(source encoded.Source) wireMessage {
	m := source.Message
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
		data, _ := json.Marshal(block) // The only raw JSON is arguments, which have been repaired.
		wire.blocks = append(wire.blocks, data)
	}
	for _, call := range m.ToolCalls {
		wire.tools = append(wire.tools, call.Name)
	}
	return wire
}

func isThinking(b contentBlock) bool { return b.OfThinking != nil || b.OfRedactedThinking != nil }

// join writes the field "messages" of a request.
//
// It marks two places for the prompt cache: the end of this request, and the end of the request before. That second
// mark is needed because the cache is searched only some twenty blocks back, and parallel calls can add more.
func (m *model) join(body *provider.Body, pieces []wireMessage) {
	conversation := merge(pieces)
	left := len(conversation)
	provider.List(body, conversation, func(message wireMessage) {
		// Roles alternate and the last message is the user's.
		endsRequest := left == 1 || left == 3
		message.addTo(body, endsRequest && !m.noCache)
		left--
	})
}

// addTo writes the message. With hasBreakpoint, its last block is marked for the prompt cache.
func (w wireMessage) addTo(body *provider.Body, hasBreakpoint bool) {
	if w.byModel {
		body.Text(`{"role":"assistant","content":`)
	} else {
		body.Text(`{"role":"user","content":`)
	}
	left := len(w.blocks)
	provider.List(body, w.blocks, func(block json.RawMessage) {
		if hasBreakpoint && left == 1 {
			body.Text(`{"cache_control":{"type":"ephemeral"},`)
			block = block[len("{"):]
		}
		body.Add(block)
		left--
	})
	body.Text(`}`)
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
