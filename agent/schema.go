package agent

import (
	"encoding/json"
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

// missingField returns the path, such as "order.total", of a field that the schema wanted has
// and the schema offered lacks. It returns "" if there is none, or if that cannot be told.
func missingField(wanted, offered json.RawMessage) string {
	if wanted == nil {
		// Each call of a workflow comes this way, and should not pay for two schemas.
		return ""
	}
	var wantedSchema, offeredSchema jsonschema.Schema
	if err := json.Unmarshal(wanted, &wantedSchema); err != nil {
		return ""
	}
	if err := json.Unmarshal(offered, &offeredSchema); err != nil {
		return ""
	}
	return missingFieldIn(&wantedSchema, &offeredSchema)
}

func missingFieldIn(wanted, offered *jsonschema.Schema) string {
	if wanted == nil || offered == nil {
		return ""
	}
	if !listsItsFields(offered) {
		return missingFieldIn(wanted.Items, offered.Items)
	}
	names := slices.Sorted(maps.Keys(offered.Properties))
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		// Package json ignores case when it matches names.
		i := slices.IndexFunc(names, func(each string) bool { return strings.EqualFold(each, name) })
		if i < 0 {
			return name
		}
		if inner := missingFieldIn(wanted.Properties[name], offered.Properties[names[i]]); inner != "" {
			return name + "." + inner
		}
	}
	return ""
}

// listsItsFields is true of the schema of a struct, even an empty one, and false of that of a map or an array.
func listsItsFields(s *jsonschema.Schema) bool {
	forbidsOthers := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil
	return len(s.Properties) > 0 || forbidsOthers
}
