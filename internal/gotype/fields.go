// Package gotype describes Go types to a model, and decodes what the model then writes.
// Both follow encoding/json, except that a time.Duration is text such as "30s".
package gotype

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

var durationType = reflect.TypeFor[time.Duration]()

// field is a member of a struct's JSON form.
type field struct {
	reflect.StructField
	name     string
	optional bool
	// quoted is set by the option "string".
	quoted bool
	// tagged is set if the tag gives the name.
	tagged bool
	// depth counts the embedded structs that the field is inside.
	depth int
}

// hides reports whether f keeps encoding/json from using another field.
func (f field) hides(other field) bool {
	switch {
	case f.name != other.name:
		return false
	case f.depth != other.depth:
		return f.depth < other.depth
	}
	return f.tagged || !other.tagged
}

// fieldsOf lists a struct's members. Of several with one name, encoding/json takes the
// least deeply embedded, then the one that is tagged, and otherwise none.
func fieldsOf(t reflect.Type) []field {
	all := collect(t, nil, false)
	var visible []field
	for i, f := range all {
		hidden := false
		for j, other := range all {
			if j != i && other.hides(f) {
				hidden = true
			}
		}
		if !hidden {
			visible = append(visible, f)
		}
	}
	return visible
}

// collect lists the fields of t, which is embedded in the structs of within.
func collect(t reflect.Type, within []reflect.Type, behindPointer bool) (fields []field) {
	if slices.Contains(within, t) {
		return nil
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, rest, _ := strings.Cut(tag, ",")
		options := strings.Split(rest, ",")
		base := Base(f.Type)
		embedsStruct := f.Anonymous && base.Kind() == reflect.Struct
		switch {
		case tag == "-", !f.IsExported() && !embedsStruct:
		case embedsStruct && name == "":
			enclosing := append(slices.Clip(within), t)
			isPointer := f.Type.Kind() == reflect.Pointer
			fields = append(fields, collect(base, enclosing, behindPointer || isPointer)...)
		default:
			mayBeOmitted := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
			canBeQuoted := scalarType(base) != "" && !encodesItself(base)
			fields = append(fields, field{
				StructField: f,
				name:        cmp.Or(name, f.Name),
				optional:    behindPointer || mayBeOmitted,
				quoted:      canBeQuoted && slices.Contains(options, "string"),
				tagged:      name != "",
				depth:       len(within),
			})
		}
	}
	return fields
}

// Base returns t without its pointers.
func Base(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// scalarType returns the JSON type of a boolean, a number or a string, and "" for any other kind.
func scalarType(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return "boolean"
	case t.Kind() == reflect.String:
		return "string"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	default:
		return ""
	}
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func encodesItself(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t)
}

func decodesItself(t reflect.Type) bool {
	return implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

// CheckExported refuses a struct that has fields, none of which its JSON holds. t may be nil.
func CheckExported(t reflect.Type) error {
	if t == nil {
		return nil
	}
	t = Base(t)
	if t.Kind() != reflect.Struct || t.NumField() == 0 || t.Field(0).IsExported() || decodesItself(t) {
		return nil
	}
	if slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
		return nil
	}
	return fmt.Errorf("no field of %s is exported, so its JSON can hold none: begin their names with a capital", t)
}
