package gotype

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/legion-go/legion/internal/rawjson"
)

// checkKeys refuses valid JSON in which two members would set one field of a value of type t.
// encoding/json ignores case, and keeps the last of them without a word.
func checkKeys(data []byte, t reflect.Type) error {
	if !rawjson.HasKeysAlike(data) {
		return nil
	}
	if key, found := rawjson.RepeatedKey(data); found {
		return fmt.Errorf("the key %.100q is repeated", key)
	}
	var value any
	if err := unmarshalWithNumbers(data, &value); err != nil {
		return err
	}
	return checkFields(value, t)
}

func checkFields(value any, t reflect.Type) error {
	t = Base(t)
	switch value := value.(type) {
	case []any:
		if t.Kind() != reflect.Slice && t.Kind() != reflect.Array {
			return nil
		}
		for _, item := range value {
			if err := checkFields(item, t.Elem()); err != nil {
				return err
			}
		}
	case map[string]any:
		setBy := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			f, found := memberOf(t, key)
			if !found {
				continue
			}
			if other, taken := setBy[f.name]; taken && t.Kind() == reflect.Struct {
				return fmt.Errorf("the keys %.100q and %.100q name the same field", other, key)
			}
			setBy[f.name] = key
			if err := checkFields(value[key], f.Type); err != nil {
				return err
			}
		}
	}
	return nil
}
