package schema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// mayHoldWholeDecimal spares most values the search for a number such as 3.0.
var mayHoldWholeDecimal = regexp.MustCompile(`\d(\.0+|[eE][-+]?\d+)([,\]}]|$)`)

// Conform returns a value, which is compact JSON, in the form that the schema asks
// for, or says how it differs. It mends two habits of models, where the schema leaves
// no doubt: a value written inside a string, and a whole number written as 3.0.
// It refuses a value that two decoders could read differently.
func (s *Schema) Conform(value json.RawMessage) (json.RawMessage, error) {
	err := s.check(value)
	if err == nil && !mayHoldWholeDecimal.Match(value) {
		return value, nil
	}
	mended := mend(value, []*jsonschema.Schema{s.compiled}, mostMended)
	if err := s.check(mended); err != nil {
		return nil, err
	}
	return mended, nil
}

func (s *Schema) check(raw json.RawMessage) error {
	value, err := decode(raw)
	if err != nil {
		return err
	}
	if key, found := rawjson.RepeatedKey(raw); found {
		return fmt.Errorf("the key %.100q is repeated: write it once", key)
	}
	if err := checkCase(value, []*jsonschema.Schema{s.compiled}); err != nil {
		return err
	}
	if err := s.compiled.Validate(value); err != nil {
		return describe(err)
	}
	return nil
}

// mostMended is how deep a value is mended. Each level reads all that is below it again.
const mostMended = 16

// mend rewrites a value that one of the schemas describes.
func mend(value json.RawMessage, schemas []*jsonschema.Schema, depth int) json.RawMessage {
	if len(schemas) == 0 || depth == 0 {
		return value
	}
	all := withAlternatives(schemas)
	switch rawjson.Kind(value) {
	case "string":
		if inner := valueInString(value, schemas, all); inner != nil {
			return mend(inner, schemas, depth-1)
		}
	case "number":
		if allows(all, "integer") && !allows(all, "number") {
			return rawjson.AsInteger(value)
		}
	case "array":
		items := rawjson.Items(value)
		for i := range items {
			items[i] = mend(items[i], ofItem(all, i), depth-1)
		}
		return rawjson.Array(items)
	case "object":
		members := rawjson.ObjectOf(value)
		for i, m := range members {
			members[i].Value = mend(m.Value, ofMember(all, m.Name), depth-1)
		}
		return members.JSON()
	}
	return value
}

// valueInString returns the JSON that a string holds, if the schemas take that and not
// the string itself. Otherwise it returns nil. All is the schemas with their alternatives.
func valueInString(value json.RawMessage, schemas, all []*jsonschema.Schema) json.RawMessage {
	content := rawjson.String(value)
	acceptsString := func(s *jsonschema.Schema) bool { return s.Validate(content) == nil }
	if allows(all, "string") || slices.ContainsFunc(schemas, acceptsString) {
		return nil
	}
	inner, err := text.JSON([]byte(content), mostDepth)
	if err != nil {
		return nil
	}
	kind := rawjson.Kind(inner)
	if allows(all, kind) || (kind == "number" && allows(all, "integer")) {
		return inner
	}
	return nil
}

// withAlternatives adds the schemas that these apply to the same value.
func withAlternatives(schemas []*jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Clone(schemas)
	for i := 0; i < len(all); i++ {
		s := all[i]
		single := []*jsonschema.Schema{s.Ref, s.Then, s.Else}
		for _, next := range slices.Concat(single, s.AllOf, s.AnyOf, s.OneOf) {
			if next != nil && !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}

// allows reports whether any of the schemas names a type.
func allows(schemas []*jsonschema.Schema, name string) bool {
	return slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool {
		return s.Types != nil && slices.Contains(s.Types.ToStrings(), name)
	})
}

func ofItem(schemas []*jsonschema.Schema, i int) (inner []*jsonschema.Schema) {
	for _, s := range schemas {
		if i < len(s.PrefixItems) {
			inner = append(inner, s.PrefixItems[i])
		} else if s.Items2020 != nil {
			inner = append(inner, s.Items2020)
		}
	}
	return inner
}

func ofMember(schemas []*jsonschema.Schema, name string) (inner []*jsonschema.Schema) {
	for _, s := range schemas {
		before := len(inner)
		if property := s.Properties[name]; property != nil {
			inner = append(inner, property)
		}
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(name) {
				inner = append(inner, property)
			}
		}
		if others, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(inner) == before {
			inner = append(inner, others)
		}
	}
	return inner
}
