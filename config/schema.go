package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/step"
)

// jsonSchema returns a schema that the runtime accepts, or nil.
func (b *builder) jsonSchema(k doc.JSON) json.RawMessage {
	schema := k.Get(b.Reader)
	if schema == nil {
		return nil
	}
	_, err := step.Compile([]*agent.Agent{{Name: "probe", Model: standIn{}, OutputSchema: schema}}, step.Setting{})
	if err == nil {
		return schema
	}
	_, cause, _ := strings.Cut(err.Error(), "output schema: ")
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		cause = explainMismatch(mismatch)
	} else if strings.Contains(cause, "into an int") {
		cause = "a length or count, such as maxLength, is a whole number without quotes"
	}
	b.Fail(k.At, "not a valid JSON Schema: %s", cause)
	return nil
}

// explainMismatch words the decoder's complaint without its Go types.
func explainMismatch(e *json.UnmarshalTypeError) string {
	switch keyword := e.Field[strings.LastIndex(e.Field, ".")+1:]; keyword {
	case "required":
		return `"required" is a list of names beside "properties", as in required: [order]`
	case "", "properties":
		return fmt.Sprintf("expected a schema, such as {type: string}, but found a value of type %s", e.Value)
	default:
		return fmt.Sprintf("%q cannot have a value of type %s", keyword, e.Value)
	}
}
