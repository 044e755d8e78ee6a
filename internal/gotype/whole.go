package gotype

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// These checks keep encoding/json from making a zero value up, in either direction.

// CheckWhole is [DecodeKeepingNumbers] into a new value of type t, but it also refuses JSON that leaves out a field
// which is not optional, or has null for what cannot be nil. It lets keys that t does not know pass.
func CheckWhole(data json.RawMessage, t reflect.Type) error {
	if err := DecodeKeepingNumbers(data, reflect.New(t).Interface()); err != nil {
		return err
	}
	var value any
	if err := unmarshalWithNumbers(data, &value); err != nil {
		return err
	}
	return checkWhole(value, t)
}

var nilableKinds = []reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map}

func checkWhole(value any, t reflect.Type) error {
	base := Base(t)
	switch {
	case value == nil && slices.Contains(nilableKinds, t.Kind()):
		return nil
	case value == nil && base.Kind() == reflect.Struct && !decodesItself(base):
		return checkMembers(nil, base)
	case value == nil:
		return errors.New("it is null")
	case decodesItself(base), base.Kind() == reflect.Interface:
		return nil
	}
	var parts []any
	switch value := value.(type) {
	case map[string]any:
		if base.Kind() == reflect.Struct {
			return checkMembers(value, base)
		}
		parts = slices.Collect(maps.Values(value))
	case []any:
		parts = value
	}
	for _, part := range parts {
		if err := checkWhole(part, base.Elem()); err != nil {
			return err
		}
	}
	return nil
}

func checkMembers(members map[string]any, t reflect.Type) error {
	for _, f := range fieldsOf(t) {
		value, isGiven := valueOf(members, f.name)
		if value == nil && (f.optional || f.Type.Kind() == reflect.Pointer) {
			continue
		}
		if !isGiven {
			return fmt.Errorf("the field %q is missing", f.name)
		}
		if err := checkWhole(value, f.Type); err != nil {
			return fmt.Errorf("in %q, %w", f.name, err)
		}
	}
	return nil
}

// valueOf finds the member that encoding/json would read into the field of a name.
func valueOf(members map[string]any, name string) (value any, isGiven bool) {
	if value, isGiven := members[name]; isGiven {
		return value, true
	}
	for key, value := range members {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return nil, false
}

// storable remembers the answer of CheckStorable for each type.
var storable sync.Map

// CheckStorable is [CheckExported] for t, which may be nil, and for each type that its JSON holds.
func CheckStorable(t reflect.Type) error {
	if t == nil {
		return nil
	}
	if known, ok := storable.Load(t); ok {
		err, _ := known.(error)
		return err
	}
	var errs []error
	for _, part := range reachedFrom(t, encodedPartsOf) {
		if !encodesItself(part) {
			errs = append(errs, CheckExported(part))
		}
	}
	err := errors.Join(errs...)
	storable.Store(t, err)
	return err
}

func encodedPartsOf(t reflect.Type) []reflect.Type {
	if encodesItself(t) {
		return nil
	}
	return partsOf(t)
}
