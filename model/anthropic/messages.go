package anthropic

import (
	"encoding/base64"
	"encoding/json"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

type contentBlock = sdk.ContentBlockParamUnion

// messages converts a repaired history into messages whose roles alternate.
func messages(history []agent.Message) (out []sdk.MessageParam) {
	for _, m := range history {
		next := message(m)
		if last := len(out) - 1; last >= 0 && (out[last].OfUser == nil) == (next.OfUser == nil) {
			blocks := blocksOf(out[last])
			*blocks = append(*blocks, *blocksOf(next)...)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func blocksOf(m sdk.MessageParam) *[]contentBlock {
	if m.OfUser != nil {
		return &m.OfUser.Content
	}
	return &m.OfAssistant.Content
}

func message(m agent.Message) sdk.MessageParam {
	switch m.Role {
	case agent.RoleAssistant:
		return sdk.NewAssistantMessage(decodeLayout(m.Opaque).blocks(m.Content, m.ToolCalls)...)
	case agent.RoleTool:
		result := &sdk.ToolResultBlockParam{ToolUseID: m.ToolCallID}
		if m.IsError {
			result.IsError, m.Images = sdk.Bool(true), nil // a failure may hold only text
		}
		for _, b := range content(m) {
			result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage})
		}
		return sdk.NewUserMessage(contentBlock{OfToolResult: result})
	default:
		return sdk.NewUserMessage(content(m)...)
	}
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
	return blocks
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
