package gotype

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/rawjson"
)

// SchemaToDecode returns the JSON Schema of what [Decode] reads into a value of type t.
func SchemaToDecode(t reflect.Type) (json.RawMessage, error) { return describe(t, false) }

// SchemaOfEncoded returns the JSON Schema of what encoding/json writes for a value of type t.
func SchemaOfEncoded(t reflect.Type) (json.RawMessage, error) { return describe(t, true) }

// describer makes the schema of one type.
type describer struct {
	// encoded is set to describe what is written, and not what is read.
	encoded bool
	// open are the types that are being described.
	open []reflect.Type
	// recursive are the types that hold themselves.
	recursive []reflect.Type
	// unsupported is a type that has no JSON form, if there is one.
	unsupported reflect.Type
}

func describe(t reflect.Type, encoded bool) (json.RawMessage, error) {
	d := &describer{encoded: encoded}
	schema := d.ofValue(Base(t))
	for i := 0; i < len(d.recursive); i++ {
		if schema.Defs == nil {
			schema.Defs = map[string]*jsonschema.Schema{}
		}
		schema.Defs[d.nameOf(d.recursive[i])] = d.ofValue(d.recursive[i])
	}
	if d.unsupported != nil {
		return nil, fmt.Errorf("type %s has no JSON Schema: JSON has no form for %s", t, d.unsupported)
	}
	return json.Marshal(schema)
}

var notInName = regexp.MustCompile(`\W+`)

// nameOf names a recursive type. Two packages may each have a type of one name.
func (d *describer) nameOf(t reflect.Type) string {
	name := notInName.ReplaceAllString(t.Name(), "_")
	if i := slices.Index(d.recursive, t); i > 0 {
		name += strconv.Itoa(i + 1)
	}
	return name
}

// of describes a member or an item, which is null if it is a nil pointer, slice or map.
func (d *describer) of(t reflect.Type) *jsonschema.Schema {
	s := d.ofValue(Base(t))
	isCollection := t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	isText := implements[encoding.TextMarshaler](t)
	if t.Kind() == reflect.Pointer || (isCollection && !isText) {
		return orNull(s)
	}
	return s
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Ref != "" {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "null"}, s}}
	}
	if s.Type != "" {
		s.Types = []string{"null", s.Type}
		s.Type = ""
	}
	return s
}

func (d *describer) ofValue(t reflect.Type) *jsonschema.Schema {
	if t.Name() != "" && slices.Contains(d.open, t) {
		if !slices.Contains(d.recursive, t) {
			d.recursive = append(d.recursive, t)
		}
		return &jsonschema.Schema{Ref: "#/$defs/" + d.nameOf(t)}
	}
	d.open = append(d.open, t)
	defer func() { d.open = d.open[:len(d.open)-1] }()
	switch {
	case t == durationType && d.encoded:
		return &jsonschema.Schema{Type: "integer", Description: "Nanoseconds."}
	case t == durationType:
		return &jsonschema.Schema{
			Type:        "string",
			Description: `A duration with its unit, such as "30s" or "1h30m".`,
			Pattern:     durationPattern,
		}
	case t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case implements[json.Marshaler](t):
		return d.ofMarshaler(t)
	case implements[encoding.TextMarshaler](t), !d.encoded && implements[encoding.TextUnmarshaler](t):
		return &jsonschema.Schema{Type: "string"}
	case !d.encoded && implements[json.Unmarshaler](t) && scalarType(t) == "integer":
		// Such a type mostly reads the names of its values.
		return &jsonschema.Schema{Types: []string{"integer", "string"}}
	default:
		return d.ofKind(t)
	}
}

const durationPattern = `^[-+]?(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`

// ofMarshaler goes by what a type writes for its zero value, which is all that can be known of it.
func (d *describer) ofMarshaler(t reflect.Type) *jsonschema.Schema {
	zero := marshalZero(t)
	switch kind := rawjson.Kind(zero); {
	case kind == "", kind == "null":
		return &jsonschema.Schema{}
	case kind == "object" && t.Kind() == reflect.Struct:
		s := d.ofKind(t)
		written := rawjson.ObjectOf(zero)
		onlyFields := !slices.ContainsFunc(written, func(m rawjson.Member) bool { return s.Properties[m.Name] == nil })
		if onlyFields && len(s.Properties) > 0 {
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return written.Get(name) == nil })
			return s
		}
		return &jsonschema.Schema{Type: kind}
	default:
		return &jsonschema.Schema{Type: kind}
	}
}

// marshalZero returns nil if the type's method fails or panics.
func marshalZero(t reflect.Type) (zero json.RawMessage) {
	defer func() { _ = recover() }()
	zero, _ = json.Marshal(reflect.New(t).Interface())
	return zero
}

func (d *describer) ofKind(t reflect.Type) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case scalarType(t) != "":
		return ofScalar(t)
	case kind == reflect.Interface:
		return &jsonschema.Schema{}
	case kind == reflect.Struct:
		return d.ofStruct(t)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !encodesItself(t.Elem()):
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: d.of(t.Elem())}
	case kind == reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: d.of(t.Elem()), MinItems: new(t.Len()), MaxItems: new(t.Len())}
	case kind == reflect.Map && isKey(t.Key()):
		return &jsonschema.Schema{Type: "object", AdditionalProperties: d.of(t.Elem())}
	default:
		d.unsupported = t
		return &jsonschema.Schema{}
	}
}

func isKey(t reflect.Type) bool {
	if kind := scalarType(t); kind == "string" || kind == "integer" {
		return true
	}
	return implements[encoding.TextMarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

func ofScalar(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: scalarType(t)}
	zero := reflect.Zero(t)
	if zero.CanUint() {
		s.Minimum = new(0.0)
	}
	switch {
	case s.Type != "integer" || t.Bits() > 32:
	case zero.CanUint():
		s.Maximum = new(math.Exp2(float64(t.Bits())) - 1)
	default:
		half := math.Exp2(float64(t.Bits() - 1))
		s.Minimum, s.Maximum = new(-half), new(half-1)
	}
	return s
}

func (d *describer) ofStruct(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, f := range fieldsOf(t) {
		property := d.of(f.Type)
		if f.quoted && (Base(f.Type) != durationType || d.encoded) {
			description := fmt.Sprintf("A JSON %s, written inside a string.", scalarType(Base(f.Type)))
			property = &jsonschema.Schema{Type: "string", Description: description}
			if f.Type.Kind() == reflect.Pointer {
				property = orNull(property)
			}
		}
		property.Description = strings.TrimSpace(f.Tag.Get("jsonschema") + "\n" + property.Description)
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
		s.Properties[f.name] = property
		s.PropertyOrder = append(s.PropertyOrder, f.name)
		if !f.optional {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}
