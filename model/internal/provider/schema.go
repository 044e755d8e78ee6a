package provider

import (
	"encoding/json"
	"fmt"

	"github.com/legion-go/legion/agent"
)

// Declare returns a tool's description and schema in the form that providers
// accept: an object with properties, and no alternatives at the top. Those move
// to the description; the runtime still checks arguments against the whole schema.
// The schema's values are json.RawMessage, so properties keep their order.
func Declare(tool agent.ToolSpec) (description string, schema map[string]any) {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(tool.Parameters, &given) // nil and true both accept any object
	description = tool.Description
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		if value, ok := given[keyword]; ok {
			description += fmt.Sprintf("\nThe arguments must also match {%q: %s}", keyword, value)
			delete(given, keyword)
		}
	}
	delete(given, "$schema")
	schema = map[string]any{"properties": json.RawMessage(`{}`)}
	for keyword, value := range given {
		schema[keyword] = value
	}
	schema["type"] = json.RawMessage(`"object"`)
	return description, schema
}
