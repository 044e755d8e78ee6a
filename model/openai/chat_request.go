package openai

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// openAIName matches OpenAI's own models, wherever they are served. Their
// reasoning models reject max_tokens, the only limit that some other servers read.
var openAIName = regexp.MustCompile(`^(o|gpt-)\d`)

// chat makes a request to the Chat Completions API.
func (m *model) chat(
	ctx context.Context, options []option.RequestOption, exchange *provider.Exchange, req agent.Request,
) (agent.Response, error) {
	chatForm(req.Instructions).Prepare(exchange, req.Messages)
	service := sdk.NewChatCompletionService(options...)
	resp, err := readReply(service.NewStreaming(ctx, m.chatParams(req)).WithEventsMode(), exchange, req.OnText)
	// OpenAI names its other API when a model is served only there.
	if refusal, ok := errors.AsType[*agent.ModelError](err); ok && strings.Contains(err.Error(), "v1/responses") {
		const remedy = "give the provider api: openai-responses, or in Go the option Responses"
		refusal.Err = fmt.Errorf("%w (%s)", refusal.Err, remedy)
	}
	return resp, err
}

func (m *model) chatParams(req agent.Request) sdk.ChatCompletionNewParams {
	p := sdk.ChatCompletionNewParams{
		Model:           m.name,
		ReasoningEffort: shared.ReasoningEffort(m.effort),
		StreamOptions:   sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	for _, tool := range req.Tools {
		description, schema := provider.Declare(tool)
		p.Tools = append(p.Tools, sdk.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: tool.Name, Description: sdk.String(description), Parameters: schema,
		}))
	}
	switch {
	case m.MaxTokens == nil:
	case m.Hosted || openAIName.MatchString(m.name):
		p.MaxCompletionTokens = sdk.Int(int64(*m.MaxTokens))
	default:
		p.MaxTokens = sdk.Int(int64(*m.MaxTokens))
	}
	if m.Temperature != nil {
		p.Temperature = sdk.Float(*m.Temperature)
	}
	if m.formatsOutput(req) {
		p.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "result", Schema: req.OutputSchema},
		}
	}
	p.SetExtraFields(m.FieldsWith("messages", provider.Conversation))
	return p
}
