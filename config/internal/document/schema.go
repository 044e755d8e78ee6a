package document

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// described is a section, or a struct that one embeds.
type described interface {
	// Descriptions returns the JSON Schema's description of each key that the struct itself declares.
	Descriptions() map[string]string
}

func (f field) description() string {
	return reflect.Zero(f.owner).Interface().(described).Descriptions()[f.key]
}

// Schema returns the JSON Schema of the documents that [Decode] reads into T.
func Schema[T any]() *jsonschema.Schema {
	s := schemaFor[T](rules{})
	s.PatternProperties = map[string]*jsonschema.Schema{"^" + extension: {}}
	return s
}

func schemaFor[T any](rules rules) *jsonschema.Schema {
	return schemaOf(reflect.ValueOf(new(T)).Elem(), rules)
}

func schemaOf(v reflect.Value, rules rules) *jsonschema.Schema {
	if target, ok := v.Addr().Interface().(value); ok {
		return target.schema(rules)
	}
	s := &jsonschema.Schema{
		Types:                []string{"object", "null"},
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	whole := s
	for _, f := range fieldsOf(v) {
		if f.short {
			whole = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schemaOf(f.value, f.rules), s}}
		}
		if f.key == "" {
			continue
		}
		s.Properties[f.key] = schemaOf(f.value, f.rules)
		s.Properties[f.key].Description = f.description()
		s.PropertyOrder = append(s.PropertyOrder, f.key)
		if f.unless != "" {
			s.AnyOf = []*jsonschema.Schema{{Required: []string{f.key}}, {Required: []string{f.unless}}}
		} else if f.required {
			s.Required = append(s.Required, f.key)
		}
		if f.required {
			// A section with a required key cannot be empty.
			s.Type = "object"
			s.Types = nil
		}
	}
	return whole
}

const holdsVariable = `\$\{`

// schema also admits any string that holds a variable.
func (*Scalar[T, K]) schema(rules rules) *jsonschema.Schema {
	if rules.choices != nil {
		choices := &jsonschema.Schema{}
		for _, choice := range rules.choices {
			choices.Enum = append(choices.Enum, choice)
		}
		return &jsonschema.Schema{Type: "string", AnyOf: []*jsonschema.Schema{choices, {Pattern: holdsVariable}}}
	}
	var kind K
	s := kind.Schema()
	switch {
	case s.Pattern != "":
		s.Pattern += "|" + holdsVariable
	case !slices.Contains(s.Types, "string"):
		s.Types = []string{s.Type, "string"}
		s.Type = ""
		s.Pattern = holdsVariable
	}
	return s
}

func (*List[T]) schema(rules rules) *jsonschema.Schema {
	s := &jsonschema.Schema{Types: []string{"array", "null"}, Items: schemaFor[T](rules)}
	if rules.single {
		s.Types = append(s.Types, "string")
	}
	return s
}

func (*Map[T]) schema(rules rules) *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: schemaFor[T](rules)}
}

func (*JSON) schema(rules) *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"object", "null"}}
}

func (*Any) schema(rules) *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean", "object", "array"}}
}
