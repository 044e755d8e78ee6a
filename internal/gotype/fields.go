// Package gotype describes Go types to a model, and decodes what the model then writes.
// Both follow encoding/json, except that a time.Duration is text such as "30s".
package gotype

import (
	"cmp"
	"encoding"
	"encoding/json"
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
	// quoted is set by the option "string". tagged is set if the tag gives the name.
	quoted, tagged bool
	depth          int
}

// fieldsOf lists a struct's members. Of several with one name, encoding/json takes the
// least deeply embedded, then the one that is tagged, and otherwise none.
func fieldsOf(t reflect.Type) []field {
	all := collect(t, nil, false)
	var visible []field
	for i, f := range all {
		hidden := false
		for j, other := range all {
			outranks := other.depth < f.depth || other.depth == f.depth && (other.tagged || !f.tagged)
			hidden = hidden || j != i && other.name == f.name && outranks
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
		embedsStruct := f.Anonymous && Base(f.Type).Kind() == reflect.Struct
		switch {
		case tag == "-", !f.IsExported() && !embedsStruct:
		case embedsStruct && name == "":
			inner := collect(Base(f.Type), append(slices.Clip(within), t), behindPointer || f.Type.Kind() == reflect.Pointer)
			fields = append(fields, inner...)
		default:
			fields = append(fields, field{StructField: f, name: cmp.Or(name, f.Name), tagged: name != "", depth: len(within),
				optional: behindPointer || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
				quoted:   slices.Contains(options, "string") && scalarType(Base(f.Type)) != "" && !encodesItself(Base(f.Type))})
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

func has[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func encodesItself(t reflect.Type) bool {
	return has[json.Marshaler](t) || has[encoding.TextMarshaler](t)
}

func decodesItself(t reflect.Type) bool {
	return has[json.Unmarshaler](t) || has[encoding.TextUnmarshaler](t)
}
