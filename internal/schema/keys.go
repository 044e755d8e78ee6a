package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// checkCase refuses a key that is a property's name in another case. The property's
// constraints would not apply to it, yet a decoder such as Go's reads it as that property.
func checkCase(value any, schemas []*jsonschema.Schema) error {
	if len(schemas) == 0 {
		return nil
	}
	switch value := value.(type) {
	case []any:
		all := withAlternatives(schemas)
		for i, item := range value {
			if err := checkCase(item, ofItem(all, i)); err != nil {
				return err
			}
		}
	case map[string]any:
		all := withAlternatives(schemas)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if name, found := nameInOtherCase(all, key); found {
				return fmt.Errorf("the key %.100q must be written %.100q", key, name)
			}
			if err := checkCase(value[key], ofMember(all, key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameInOtherCase finds the property that a key resembles, unless the key is one itself.
func nameInOtherCase(schemas []*jsonschema.Schema, key string) (name string, found bool) {
	var names []string
	for _, s := range schemas {
		if s.Properties[key] != nil || slices.Contains(s.Required, key) {
			return "", false
		}
		names = slices.AppendSeq(names, maps.Keys(s.Properties))
		names = append(names, s.Required...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(name, key) })
	if len(names) == 0 {
		return "", false
	}
	return slices.Min(names), true
}
