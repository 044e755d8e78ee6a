// Package schema reads the JSON Schemas of tools and replies.
package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema checks values.
type Schema = jsonschema.Resolved

// Resolve prepares a schema, unless it has a mistake that would show only when a value is checked.
func Resolve(raw json.RawMessage) (*Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, err
	}
	if err := checkTypes(&schema); err != nil {
		return nil, err
	}
	if err := checkLoops(raw); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// checkTypes finds a misspelt type, which would otherwise refuse every value when the agent runs.
func checkTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	known := []string{"array", "boolean", "integer", "null", "number", "object", "string"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(known, name) {
			return fmt.Errorf("type %q is not one of %q", name, known)
		}
	}
	inner := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.AnyOf, s.OneOf, s.AllOf,
		slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Defs)))
	for _, each := range inner {
		if err := checkTypes(each); err != nil {
			return err
		}
	}
	return nil
}
