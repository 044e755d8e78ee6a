package openai

import (
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/model/internal/provider"
)

// chatPiece is one message, encoded. It does not depend on the rest of the history.
type chatPiece struct {
	// message is the model's reply or a tool's result.
	message json.RawMessage
	// said goes into the user's next message.
	said []userPart
}

// userPart is a JSON string, or else a content part that holds an image or a PDF.
type userPart struct{ text, media json.RawMessage }

// chatMessages joins the pieces of a request. What the user says between two
// replies goes as one message, after any tool results, since many chat templates
// demand that roles alternate.
func chatMessages(req agent.Request) []json.RawMessage {
	var out []json.RawMessage
	if req.Instructions != "" {
		out = append(out, encode(sdk.SystemMessage(req.Instructions)))
	}
	var said []userPart
	for _, m := range provider.Repair(req.Messages, validCallID) {
		if m.Role == agent.RoleAssistant {
			out = appendUser(out, said)
			said = nil
		}
		piece := encodeChat(m)
		if piece.message != nil {
			out = append(out, piece.message)
		}
		said = append(said, piece.said...)
	}
	return appendUser(out, said)
}

func encodeChat(m agent.Message) chatPiece {
	if m.Role == agent.RoleAssistant {
		return chatPiece{message: encode(assistantMessage(m))}
	}
	m = media.InlineText(m)
	if m.Role != agent.RoleTool {
		return chatPiece{said: userParts(m)}
	}
	text := resultText(m)
	var piece chatPiece
	// A tool message holds only text.
	if len(m.Images)+len(m.Files) > 0 {
		m.Content = "From tool call " + m.ToolCallID + ":"
		piece.said = userParts(m)
	}
	if provider.IsBlank(text) {
		text = "(the result follows)"
	}
	piece.message = encode(sdk.ToolMessage(text, m.ToolCallID))
	return piece
}

func userParts(m agent.Message) (parts []userPart) {
	if !provider.IsBlank(m.Content) {
		parts = append(parts, userPart{text: encode(m.Content)})
	}
	for _, image := range m.Images {
		part := sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: imageURL(image)})
		parts = append(parts, userPart{media: encode(part)})
	}
	for _, pdf := range m.Files {
		part := sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{
			Filename: sdk.String(pdf.Name), FileData: sdk.String(dataURL(pdf.MediaType, pdf.Data)),
		})
		parts = append(parts, userPart{media: encode(part)})
	}
	return parts
}

// appendUser adds one message of these parts. Text alone goes as a string, which every server takes.
func appendUser(out []json.RawMessage, said []userPart) []json.RawMessage {
	if len(said) == 0 {
		return out
	}
	content := joinTexts(said)
	if content == nil {
		parts := make([]json.RawMessage, len(said))
		for i, part := range said {
			parts[i] = part.media
			if part.text != nil {
				parts[i] = provider.Splice(`{"type":"text","text":`, part.text, `}`)
			}
		}
		content = rawjson.Array(parts)
	}
	return append(out, provider.Splice(`{"role":"user","content":`, content, `}`))
}

// joinTexts returns the parts as the paragraphs of one JSON string, or nil unless all are text.
func joinTexts(said []userPart) json.RawMessage {
	joined := json.RawMessage(`"`)
	for i, part := range said {
		if part.text == nil {
			return nil
		}
		if i > 0 {
			joined = append(joined, `\n\n`...)
		}
		unquoted := part.text[1 : len(part.text)-1]
		joined = append(joined, unquoted...)
	}
	return append(joined, '"')
}

func assistantMessage(m agent.Message) sdk.ChatCompletionAssistantMessageParam {
	kept := decodeOpaque(m.Opaque)
	var p sdk.ChatCompletionAssistantMessageParam
	// Even beside tool calls, some servers reject a message with no content field.
	p.Content.OfString = sdk.String(m.Content)
	p.SetExtraFields(kept.Message.forSDK())
	for i, call := range m.ToolCalls {
		c := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{
				Name:      call.Name,
				Arguments: call.Arguments,
			},
		}
		c.SetExtraFields(kept.Calls[i].forSDK())
		p.ToolCalls = append(p.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: c})
	}
	return p
}
