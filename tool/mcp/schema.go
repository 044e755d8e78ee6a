package mcp

import (
	"encoding/json"

	"github.com/legion-go/legion/internal/schema"
)

// object is a JSON object as the SDK decodes it.
type object = map[string]any

// usable returns a server's schema as the runtime and providers take it. It returns
// nil for one that has a mistake or refers to another document: the server checks that itself.
func usable(listed json.RawMessage, resolve func(json.RawMessage) (*schema.Schema, error)) json.RawMessage {
	if listed == nil {
		return nil
	}
	resolved, err := resolve(listed)
	if err != nil {
		return nil
	}
	return resolved.JSON
}
