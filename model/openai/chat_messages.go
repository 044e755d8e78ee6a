package openai

import (
	"encoding/json"
	"slices"

	sdk "github.com/openai/openai-go/v3"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/model/internal/provider"
)

// chatForm returns the form of a conversation under some instructions.
func chatForm(instructions string) provider.Form[chatPiece] {
	return provider.Form[chatPiece]{
		Name:   "openai chat",
		IDs:    callIDs,
		Encode: encodeChat,
		Join:   func(body *provider.Body, pieces []chatPiece) { joinChat(body, instructions, pieces) },
	}
}

// chatPiece is one message, encoded. It does not depend on the rest of the history.
type chatPiece struct {
	// message is the model's reply or a tool's result.
	message json.RawMessage
	// byModel reports that it is the model's reply.
	byModel bool
	// said goes into the user's next message.
	said []userPart
}

// userPart is a JSON string, or else a content part that holds an image or a PDF.
type userPart struct{ text, media json.RawMessage }

func (p chatPiece) Size() int {
	size := len(p.message)
	for _, part := range p.said {
		size += len(part.text) + len(part.media)
	}
	return size
}

// joinChat writes the messages of a request. What the user says between two
// replies goes as one message, after any tool results, since many chat templates
// demand that roles alternate.
func joinChat(body *provider.Body, instructions string, pieces []chatPiece) {
	// Each of these has either a message or what the user has said.
	messages := make([]chatPiece, 0, len(pieces)+1)
	if instructions != "" {
		messages = append(messages, chatPiece{message: encode(textMessage{Role: "system", Content: instructions})})
	}
	var said []userPart
	endUserMessage := func() {
		if len(said) > 0 {
			messages = append(messages, chatPiece{said: said})
			said = nil
		}
	}
	for _, piece := range pieces {
		if piece.byModel {
			endUserMessage()
		}
		if piece.message != nil {
			messages = append(messages, chatPiece{message: piece.message})
		}
		said = append(said, piece.said...)
	}
	endUserMessage()
	provider.List(body, messages, func(m chatPiece) {
		if m.message != nil {
			body.Add(m.message)
		} else {
			addUserMessage(body, m.said)
		}
	})
}

// textMessage is a message that has only text. The SDK's own type would read that text three more times.
type textMessage struct {
	Role       string  `json:"role"`
	ToolCallID *string `json:"tool_call_id,omitempty"`
	Content    string  `json:"content"`
}

func encodeChat(source encoded.Source) chatPiece {
	m := source.Message
	if m.Role == agent.RoleAssistant {
		return chatPiece{message: encode(assistantMessage(m)), byModel: true}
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
	piece.message = encode(textMessage{Role: "tool", ToolCallID: &m.ToolCallID, Content: text})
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

// addUserMessage adds one message of these parts. Text alone goes as a string, which every server takes.
func addUserMessage(body *provider.Body, said []userPart) {
	body.Text(`{"role":"user","content":`)
	if slices.ContainsFunc(said, func(part userPart) bool { return part.media != nil }) {
		provider.List(body, said, func(part userPart) { addPart(body, part) })
	} else {
		addParagraphs(body, said)
	}
	body.Text(`}`)
}

func addPart(body *provider.Body, part userPart) {
	if part.media != nil {
		body.Add(part.media)
		return
	}
	body.Text(`{"type":"text","text":`)
	body.Add(part.text)
	body.Text(`}`)
}

// addParagraphs adds texts as the paragraphs of one JSON string.
func addParagraphs(body *provider.Body, texts []userPart) {
	body.Text(`"`)
	for i, part := range texts {
		if i > 0 {
			body.Text(`\n\n`)
		}
		unquoted := part.text[1 : len(part.text)-1]
		body.Add(unquoted)
	}
	body.Text(`"`)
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
