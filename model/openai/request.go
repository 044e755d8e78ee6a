package openai

import (
	"encoding/json"
	"regexp"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

// openAIName matches OpenAI's own models, wherever they are served. Their
// reasoning models reject max_tokens, the only limit that some other servers read.
var openAIName = regexp.MustCompile(`^(o|gpt-)\d`)

func (m *model) params(req agent.Request) sdk.ChatCompletionNewParams {
	p := sdk.ChatCompletionNewParams{
		Model:           m.name,
		Messages:        messages(req),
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
	case m.client.Hosted || openAIName.MatchString(m.name):
		p.MaxCompletionTokens = sdk.Int(int64(*m.MaxTokens))
	default:
		p.MaxTokens = sdk.Int(int64(*m.MaxTokens))
	}
	if m.Temperature != nil {
		p.Temperature = sdk.Float(*m.Temperature)
	}
	// Servers that enforce a format by grammar leave the model no way to call a tool.
	if m.structured && len(req.Tools) == 0 && describesObject(req.OutputSchema) {
		p.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "result", Schema: req.OutputSchema},
		}
	}
	p.SetExtraFields(m.client.Fields)
	return p
}

func describesObject(schema json.RawMessage) bool {
	var s struct{ Type string }
	return json.Unmarshal(schema, &s) == nil && s.Type == "object"
}
