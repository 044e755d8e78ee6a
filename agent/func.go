package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// Func makes a tool of a typed function. In must be a struct or a map: its JSON
// form is the tool's schema, where a field is required unless tagged omitempty
// or omitzero, and a `jsonschema:"…"` tag describes it to the model.
//
// Out is sent to the model as JSON. Return [Output] to send images too.
// A mistake in the types is reported when the runtime starts.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...ToolOption) Tool {
	t := Tool{Name: name, Description: description}
	t.Parameters, t.invalid = schemaOf[In]()
	if reflect.TypeFor[Out]() != reflect.TypeFor[Output]() {
		// A result type that no schema describes, such as a recursive one, still encodes.
		t.Returns, _ = schemaOf[Out]()
	}
	if fn != nil {
		t.Run = typed(fn)
	}
	return t.With(options...)
}

func typed[In, Out any](fn func(context.Context, In) (Out, error)) func(context.Context, json.RawMessage) (Output, error) {
	return func(ctx context.Context, arguments json.RawMessage) (Output, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return Output{}, NotDone(fmt.Errorf("invalid arguments: %w", err))
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Output{}, err
		}
		if output, ok := any(out).(Output); ok {
			return output, nil
		}
		var value bytes.Buffer
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(out); err != nil {
			return Output{}, fmt.Errorf("the tool ran, but its result is not JSON: %w", err)
		}
		return Output{Value: bytes.TrimSpace(value.Bytes())}, nil
	}
}

// SchemaFor returns the JSON Schema of T, for [Agent.OutputSchema]. Like
// [regexp.MustCompile] it panics on a mistake in the program: a type with no
// JSON form, such as one that holds a channel or refers to itself.
func SchemaFor[T any]() json.RawMessage {
	schema, err := schemaOf[T]()
	if err != nil {
		panic("agent.SchemaFor: " + err.Error())
	}
	return schema
}

// encodedTypes are those that encoding/json writes otherwise than their kind suggests.
var encodedTypes = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}

func schemaOf[T any]() (json.RawMessage, error) {
	t := reflect.TypeFor[T]()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: encodedTypes})
	if err != nil {
		return nil, fmt.Errorf("type %s has no JSON Schema: %w", t, err)
	}
	return json.Marshal(schema)
}
