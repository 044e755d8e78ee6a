package config

import (
	"encoding/json"
	"errors"

	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/schema"
)

// jsonSchema returns a schema that the runtime accepts, or nil.
func (b *builder) jsonSchema(k doc.JSON) json.RawMessage { return b.resolved(k, schema.Resolve) }

// parameters is jsonSchema for a tool's arguments.
func (b *builder) parameters(k doc.JSON) json.RawMessage {
	if string(k.Get(b.Reader)) == "{}" {
		return nil
	}
	return b.resolved(k, schema.ResolveParameters)
}

func (b *builder) resolved(k doc.JSON, resolve func(json.RawMessage) (*schema.Schema, error)) json.RawMessage {
	written := k.Get(b.Reader)
	if written == nil {
		return nil
	}
	resolved, err := resolve(written)
	switch {
	case errors.Is(err, schema.ErrNotAnObject):
		b.Fail(k.At, "it must be the schema of an object, as in {type: object, properties: {order: {type: string}}}")
	case err != nil:
		b.check(k.At, errors.New("not a valid JSON Schema: "+err.Error()))
	default:
		return resolved.JSON
	}
	return nil
}
