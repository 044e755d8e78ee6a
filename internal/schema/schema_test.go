package schema

import (
	"strings"
	"testing"
)

func TestACircleOfReferencesIsRefused(t *testing.T) {
	for _, source := range []string{
		`{"$ref": "#"}`,
		`{"properties": {"x": {"$ref": "#/$defs/N"}}, "$defs": {"N": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/N"}]}}}`,
		`{"$defs": {"a/b": {"not": {"$ref": "#/$defs/c%20d"}}, "c d": {"if": {"$ref": "#/$defs/a~1b"}}}}`,
		`{"dependentSchemas": {"x": {"$ref": "#"}}}`,
		`{"$defs": {"a": {"$anchor": "top", "allOf": [{"$ref": "#top"}]}}}`,
		`{"$dynamicAnchor": "top", "oneOf": [{"$dynamicRef": "#top"}]}`,
		`{"$id": "https://example.com/a", "$ref": "b", "$defs": {"b": {"$id": "b", "$ref": "https://example.com/a"}}}`,
		`{"$id": "urn:example:a", "else": {"$ref": "urn:example:a"}}`,
	} {
		if _, err := Resolve([]byte(source)); err == nil || !strings.Contains(err.Error(), "circle") {
			t.Errorf("%s gives %v", source, err)
		}
	}
}

func TestATreeMayReferToItself(t *testing.T) {
	tree, err := Resolve([]byte(`{"$ref": "#/$defs/node", "$defs": {"node": {"anyOf": [{"type": "string"},
		{"type": "array", "items": {"$ref": "#"}}, {"type": "object", "properties": {"not": {"$ref": "#/$defs/node"}}}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if tree.Validate([]any{map[string]any{"not": []any{"leaf"}}}) != nil || tree.Validate([]any{true}) == nil {
		t.Error("the schema does not tell a tree from another value")
	}
}
