package mcp

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/legion-go/legion/internal/schema"
	"github.com/legion-go/legion/internal/toolresult"
)

// object is a schema as the SDK decodes it.
type object = map[string]any

// usableSchema returns a server's schema in draft 2020-12, which is what
// providers accept, and without what the runtime could not check, such as a
// pattern with lookahead: the server checks that itself. It returns nil if
// even that does not resolve, as with a reference to another document.
func usableSchema(listed any) json.RawMessage {
	var schema object
	if json.Unmarshal(toolresult.Encode(listed), &schema) != nil || schema == nil {
		return nil
	}
	modernize(schema)
	if schema["type"] == nil {
		schema["type"] = "object"
	}
	if !resolves(schema) {
		return nil
	}
	return toolresult.Encode(schema)
}

var (
	// These keywords hold a schema or a list of schemas.
	holdSchemas = []string{
		"items", "prefixItems", "contains", "unevaluatedItems", "additionalProperties", "propertyNames",
		"unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
	holdNamedSchemas = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)

func modernize(value any) {
	switch schema := value.(type) {
	case []any:
		for _, each := range schema {
			modernize(each)
		}
	case object:
		delete(schema, "$schema")
		modernizeItems(schema)
		maps.DeleteFunc(schema, func(keyword string, value any) bool { return !modernizeKeyword(keyword, value) })
	}
}

func modernizeItems(schema object) {
	if tuple, ok := schema["items"].([]any); ok {
		schema["prefixItems"], schema["items"] = tuple, schema["additionalItems"]
	}
	delete(schema, "additionalItems")
	if schema["items"] == nil && (schema["type"] == "array" || schema["prefixItems"] != nil) {
		schema["items"] = object{} // OpenAI rejects an array without it
	}
}

// modernizeKeyword reports whether the keyword is to be kept.
func modernizeKeyword(keyword string, value any) bool {
	named, isObject := value.(object)
	switch {
	case slices.Contains(holdSchemas, keyword):
		modernize(value)
	case slices.Contains(holdNamedSchemas, keyword):
		for _, each := range named {
			modernize(each)
		}
		return isObject
	case keyword != "$ref" && keyword != "$dynamicRef":
		return resolves(object{keyword: value})
	}
	return true
}

func resolves(value object) bool {
	_, err := schema.Resolve(toolresult.Encode(value))
	return err == nil
}
