package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/gotype"
)

// SchemaFor returns the JSON Schema of T, for [Agent.OutputSchema]. Like
// [regexp.MustCompile] it panics on a mistake in the program: a type with no
// JSON form, such as one that holds a channel.
//
// The model is asked for a [time.Duration] as text, such as "30s", which
// the reply's Decode method reads.
func SchemaFor[T any]() json.RawMessage {
	schema, err := schemaOf[T]()
	if err != nil {
		panic("agent.SchemaFor: " + err.Error())
	}
	return schema
}

func schemaOf[T any]() (json.RawMessage, error) { return gotype.SchemaToDecode(reflect.TypeFor[T]()) }

// strayField returns the path of a field that one schema has and another, which lists its fields, lacks.
func strayField(reads, has json.RawMessage) string {
	var inner, outer jsonschema.Schema
	if json.Unmarshal(reads, &inner) != nil || json.Unmarshal(has, &outer) != nil {
		return ""
	}
	return strayIn(&inner, &outer)
}

func strayIn(reads, has *jsonschema.Schema) string {
	if reads == nil || has == nil {
		return ""
	}
	if len(has.Properties) == 0 && !isClosed(has) {
		return strayIn(reads.Items, has.Items)
	}
	names := slices.Sorted(maps.Keys(has.Properties))
	for _, name := range slices.Sorted(maps.Keys(reads.Properties)) {
		// That is how encoding/json matches them.
		i := slices.IndexFunc(names, func(each string) bool { return strings.EqualFold(each, name) })
		if i < 0 {
			return name
		}
		if inner := strayIn(reads.Properties[name], has.Properties[names[i]]); inner != "" {
			return name + "." + inner
		}
	}
	return ""
}

func isClosed(s *jsonschema.Schema) bool {
	return s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil
}

// checkInput refuses a struct that has fields, none of which JSON can fill.
func checkInput(t reflect.Type) error {
	if t.Kind() == reflect.Struct && t.NumField() > 0 && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
		return fmt.Errorf("no field of its input %s is exported, so the model could set none: begin their names with a capital", t)
	}
	return nil
}
