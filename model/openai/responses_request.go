package openai

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/model/internal/provider"
)

// respond makes a request to the Responses API. The server keeps nothing: each
// request has the whole conversation, with the model's reasoning in encrypted form.
func (m *model) respond(
	ctx context.Context, options []option.RequestOption, exchange *provider.Exchange, req agent.Request,
) (agent.Response, error) {
	m.inputForm().Prepare(exchange, req.Messages)
	service := responses.NewResponseService(options...)
	stream := service.NewStreaming(ctx, m.responseParams(req)).WithEventsMode()
	return m.readResponse(stream, exchange, req.OnText)
}

func (m *model) responseParams(req agent.Request) responses.ResponseNewParams {
	p := responses.ResponseNewParams{
		Model:     m.name,
		Store:     sdk.Bool(false),
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(m.effort)},
	}
	if !neverReasons.MatchString(m.name) {
		p.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if req.Instructions != "" {
		p.Instructions = sdk.String(req.Instructions)
	}
	for _, tool := range req.Tools {
		description, schema := provider.Declare(tool)
		// Strict, which is the API's default, would make every optional argument a required one.
		p.Tools = append(p.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: sdk.String(description), Parameters: schema, Strict: sdk.Bool(false),
		}})
	}
	if m.MaxTokens != nil {
		p.MaxOutputTokens = sdk.Int(int64(*m.MaxTokens))
	}
	if m.Temperature != nil {
		p.Temperature = sdk.Float(*m.Temperature)
	}
	if m.formatsOutput(req) {
		format := &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "result", Strict: sdk.Bool(false)}
		format.SetExtraFields(map[string]any{"schema": req.OutputSchema})
		p.Text.Format.OfJSONSchema = format
	}
	p.SetExtraFields(m.FieldsWith("input", provider.Conversation))
	return p
}

// inputItems are one message, encoded.
type inputItems []json.RawMessage

func (items inputItems) Size() int { return provider.SizeOf(items) }

func (m *model) inputForm() provider.Form[inputItems] {
	return provider.Form[inputItems]{
		Name:   "openai responses " + m.fullName(),
		IDs:    callIDs,
		Encode: m.encodeItems,
		Join:   func(body *provider.Body, pieces []inputItems) { body.Array(slices.Concat(pieces...)) },
	}
}

// inputItem is a message, a call or a result in a request.
type inputItem struct {
	Type   string `json:"type"`
	ID     string `json:"id,omitempty"`
	Role   string `json:"role,omitempty"`
	Phase  string `json:"phase,omitempty"`
	Status string `json:"status,omitempty"`
	// Content and Output are each a string or a list of parts.
	Content   json.RawMessage `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    json.RawMessage `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// encodeItems returns the items of one message. They do not depend on the rest of the history.
func (m *model) encodeItems(source encoded.Source) inputItems {
	message := source.Message
	if message.Role == agent.RoleAssistant {
		return m.replyItems(message)
	}
	message = media.InlineText(message)
	if message.Role != agent.RoleTool {
		said := inputItem{Type: messageItem, Role: "user", Content: encode(inputParts(message))}
		return []json.RawMessage{encode(said)}
	}
	message.Content = resultText(message)
	result := inputItem{Type: "function_call_output", CallID: message.ToolCallID, Output: encode(message.Content)}
	if len(message.Images)+len(message.Files) > 0 {
		result.Output = encode(inputParts(message))
	}
	return []json.RawMessage{encode(result)}
}

func inputParts(m agent.Message) (parts []inputPart) {
	if !provider.IsBlank(m.Content) {
		parts = append(parts, inputPart{Type: "input_text", Text: m.Content})
	}
	for _, image := range m.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: imageURL(image), Detail: "auto"})
	}
	for _, pdf := range m.Files {
		data := dataURL(pdf.MediaType, pdf.Data)
		parts = append(parts, inputPart{Type: "input_file", Filename: pdf.Name, FileData: data})
	}
	return parts
}
