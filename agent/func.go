package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/legion-go/legion/internal/gotype"
)

// Func makes a tool of a typed function. In must be a struct or a map: its JSON
// form is the tool's schema, where a field is required unless tagged omitempty
// or omitzero, and a `jsonschema:"…"` tag describes it to the model. A
// [time.Duration] is text, such as "30s". In a value of type any, a number
// is a float64 unless that would lose digits, and then it is a [json.Number].
//
// Out is sent to the model as JSON. Return [Output] to send images or files too.
// A mistake in the types is reported when the runtime starts.
func Func[In, Out any](
	name, description string,
	fn func(context.Context, In) (Out, error),
	options ...ToolOption,
) Tool {
	t := Tool{Name: name, Description: description}
	t.Parameters, t.invalid = schemaOf[In]()
	if t.invalid == nil {
		t.invalid = gotype.CheckExported(reflect.TypeFor[In]())
	}
	if reflect.TypeFor[Out]() != reflect.TypeFor[Output]() {
		// A result that JSON cannot hold is reported by the call that returns it.
		t.Returns, _ = gotype.SchemaOfEncoded(reflect.TypeFor[Out]())
	}
	if fn != nil {
		t.Run = withJSON(fn)
	}
	return t.With(options...)
}

// runFunc is the type of [Tool.Run].
type runFunc = func(context.Context, json.RawMessage) (Output, error)

// withJSON wraps fn in a function that decodes its input and encodes its result.
func withJSON[In, Out any](fn func(context.Context, In) (Out, error)) runFunc {
	return func(ctx context.Context, arguments json.RawMessage) (Output, error) {
		var in In
		if err := gotype.DecodeKeepingNumbers(arguments, &in); err != nil {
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
