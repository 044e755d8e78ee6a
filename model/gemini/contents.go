package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"path"

	"google.golang.org/genai"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/model/internal/provider"
)

func (m *model) form() provider.Form[piece] {
	return provider.Form[piece]{Name: "gemini " + m.name, IDs: callIDs, Encode: m.encode, Join: join}
}

// part stands in for [genai.Part], which cannot hold an empty text, a call's
// arguments as they were written, or the placeholder for a signature.
type part struct {
	Text             *string                 `json:"text,omitempty"`
	Thought          bool                    `json:"thought,omitempty"`
	InlineData       *genai.Blob             `json:"inlineData,omitempty"`
	FileData         *genai.FileData         `json:"fileData,omitempty"`
	FunctionCall     *functionCall           `json:"functionCall,omitempty"`
	FunctionResponse *genai.FunctionResponse `json:"functionResponse,omitempty"`
	ThoughtSignature string                  `json:"thoughtSignature,omitempty"`
}

type functionCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// piece is one message, encoded, or several that share a content.
type piece struct {
	role  agent.Role
	parts []json.RawMessage
	// attachments are what a tool's result cannot hold. They follow the last
	// result of the same reply, in a message of the user's.
	attachments []json.RawMessage
}

func (p piece) Size() int { return provider.SizeOf(p.parts) + provider.SizeOf(p.attachments) }

// join writes the field "contents" of a request.
func join(body *provider.Body, pieces []piece) {
	provider.List(body, merge(pieces), func(content piece) {
		if content.role == agent.RoleAssistant {
			body.Text(`{"role":"model","parts":`)
		} else {
			body.Text(`{"role":"user","parts":`)
		}
		body.Array(content.parts)
		body.Text(`}`)
	})
}

// merge has neighbours of one role share a content. Results share theirs
// with nothing else, since the API wants as many parts there as there were calls.
func merge(pieces []piece) []piece {
	merged := make([]piece, 0, len(pieces))
	add := func(role agent.Role, parts []json.RawMessage) {
		if len(parts) == 0 {
			return
		}
		if len(merged) == 0 || merged[len(merged)-1].role != role {
			merged = append(merged, piece{role: role})
		}
		last := &merged[len(merged)-1]
		last.parts = append(last.parts, parts...)
	}
	var attachments []json.RawMessage
	for _, p := range pieces {
		if p.role != agent.RoleTool {
			add(agent.RoleUser, attachments)
			attachments = nil
		}
		add(p.role, p.parts)
		attachments = append(attachments, p.attachments...)
	}
	add(agent.RoleUser, attachments)
	return merged
}

// encode encodes one message. That depends only on the model, the message and, for a result, its tool's name.
func (m *model) encode(source encoded.Source) piece {
	switch source.Role {
	case agent.RoleAssistant:
		return piece{role: source.Role, parts: encodeParts(m.replyParts(source.Message))}
	case agent.RoleTool:
		result, attachments := m.resultParts(source.Message, source.Tool)
		return piece{role: source.Role, parts: encodeParts([]part{result}), attachments: encodeParts(attachments)}
	default:
		return piece{role: source.Role, parts: encodeParts(userParts(source.Message))}
	}
}

func encodeParts(parts []part) []json.RawMessage {
	all := make([]json.RawMessage, len(parts))
	for i, p := range parts {
		all[i], _ = json.Marshal(p) // The only raw JSON is arguments, which have been repaired.
	}
	return all
}

func userParts(message agent.Message) (parts []part) {
	if !provider.IsBlank(message.Content) {
		parts = append(parts, part{Text: &message.Content})
	}
	for _, image := range message.Images {
		parts = append(parts, imagePart(image))
	}
	for _, file := range message.Files {
		// The API shows the model no name for inline data.
		parts = append(parts, part{Text: new(label(file))}, part{InlineData: fileBlob(file)})
	}
	return parts
}

// resultParts returns a tool's result, and the media that has to go outside it.
func (m *model) resultParts(message agent.Message, tool string) (result part, outside []part) {
	response := &genai.FunctionResponse{ID: message.ToolCallID, Name: functionName(tool)}
	attach := func(p part) {
		blob := p.InlineData
		if m.beforeThree || blob == nil || blob.MIMEType == "image/gif" {
			outside = append(outside, p)
			return
		}
		inside := genai.NewFunctionResponsePartFromBytes(blob.Data, blob.MIMEType)
		response.Parts = append(response.Parts, inside)
	}
	for _, image := range message.Images {
		attach(imagePart(image))
	}
	message = media.InlineText(message) // A result holds no file but a PDF.
	text := message.Content
	for _, file := range message.Files {
		text += "\n" + label(file)
		attach(part{InlineData: fileBlob(file)})
	}
	if len(outside) > 0 {
		origin := fmt.Sprintf("(from the result of %s, call %s)", response.Name, response.ID)
		outside = append([]part{{Text: &origin}}, outside...)
	}
	key := "output"
	if message.IsError {
		key = "error"
	}
	// As a string, a result keeps its digits, and a "$ref" in it is not taken for a reference.
	response.Response = map[string]any{key: text}
	return part{FunctionResponse: response}, outside
}

func imagePart(image agent.Image) part {
	if image.URL == "" {
		return part{InlineData: &genai.Blob{MIMEType: image.MediaType, Data: image.Data}}
	}
	mediaType := image.MediaType
	if address, err := url.Parse(image.URL); err == nil {
		mediaType = cmp.Or(mediaType, mime.TypeByExtension(path.Ext(address.Path)))
	}
	return part{FileData: &genai.FileData{FileURI: image.URL, MIMEType: mediaType}}
}

func label(file agent.File) string {
	return fmt.Sprintf("(attached: the file %q, of type %q)", file.Name, file.MediaType)
}

// fileBlob declares all text as plain, the one type of text that is taken everywhere.
func fileBlob(file agent.File) *genai.Blob {
	if file.MediaType == media.PDF {
		return &genai.Blob{MIMEType: media.PDF, Data: file.Data}
	}
	return &genai.Blob{MIMEType: "text/plain", Data: file.Data}
}
