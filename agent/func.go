package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
)

// Func makes a tool of a typed function. In must be a struct or a map: its JSON
// form is the tool's schema, where a field is required unless tagged omitempty
// or omitzero, and a `jsonschema:"…"` tag describes it to the model.
//
// Out is sent to the model as JSON. Return [Output] to send images too.
// A mistake in the types is reported when the runtime starts.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...ToolOption) Tool {
	t := Tool{Name: name, Description: description}
	if t.Parameters, t.invalid = schemaOf[In](); t.invalid == nil {
		t.invalid = checkInput(baseType[In]())
	}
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
