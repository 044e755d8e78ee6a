package gemini

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"

	"google.golang.org/genai"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

var callIDs = provider.IDRule{Longest: 64, Punctuation: "_-"}

// config returns the request. The conversation and the tools go in already
// encoded: the SDK would pass them through maps, which round long numbers and
// lose the order of a schema's properties.
func (m *model) config(req agent.Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{
		ThinkingConfig: m.thinking(),
		// The SDK would otherwise send further requests by itself, which no journal records.
		AutomaticContinuation: new(false),
	}
	if !provider.IsBlank(req.Instructions) {
		config.SystemInstruction = genai.NewContentFromText(req.Instructions, genai.RoleUser)
	}
	if m.MaxTokens != nil {
		config.MaxOutputTokens = int32(min(*m.MaxTokens, math.MaxInt32))
	}
	if m.Temperature != nil {
		config.Temperature = new(float32(*m.Temperature))
	}
	extra := m.bodyFields()
	extra["contents"] = provider.Conversation
	if len(req.Tools) > 0 {
		extra["tools"] = tools(req.Tools)
	} else if m.structured && req.OutputSchema != nil {
		config.ResponseMIMEType = "application/json"
		generation, _ := extra["generationConfig"].(map[string]any)
		if generation == nil {
			generation = map[string]any{}
		}
		generation["responseJsonSchema"] = req.OutputSchema
		extra["generationConfig"] = generation
	}
	config.HTTPOptions = &genai.HTTPOptions{ExtraBody: extra}
	return config
}

func (m *model) thinking() *genai.ThinkingConfig {
	switch {
	case m.level != "":
		return &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(m.level))}
	case m.budget != nil:
		return &genai.ThinkingConfig{ThinkingBudget: new(int32(*m.budget))}
	}
	return nil
}

// bodyFields returns a copy of the user's fields. Their generationConfig is
// decoded, since the SDK merges only maps into its own.
func (m *model) bodyFields() map[string]any {
	fields := map[string]any{}
	for name, value := range m.Fields {
		fields[name] = value
		if name != "generationConfig" {
			continue
		}
		encoded, _ := value.(json.RawMessage)
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		var members map[string]any
		if err := decoder.Decode(&members); err == nil {
			fields[name] = members
		}
	}
	return fields
}

func tools(specs []agent.ToolSpec) []genai.Tool {
	var tool genai.Tool
	for _, spec := range specs {
		description, schema := provider.Declare(spec)
		tool.FunctionDeclarations = append(tool.FunctionDeclarations, &genai.FunctionDeclaration{
			Name:                 functionName(spec.Name),
			Description:          description,
			ParametersJsonSchema: schema,
		})
	}
	return []genai.Tool{tool}
}

// functionName returns the name that Gemini knows a tool by, which must begin
// with a letter or an underscore.
func functionName(tool string) string {
	if strings.IndexAny(tool, "0123456789-") == 0 {
		return "_" + tool
	}
	return tool
}

// toolName undoes [functionName].
func toolName(function string, offered []agent.ToolSpec) string {
	for _, spec := range offered {
		if functionName(spec.Name) == function {
			return spec.Name
		}
	}
	return function
}
