package server

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/text"
)

// mostMembers bounds an array or object, whose members take far more memory than text.
const mostMembers = 10_000

// mostQuotedName bounds the bytes of a member's name that a message repeats.
const mostQuotedName = 64

// shapeChecker refuses what encoding/json lets pass: a field that is missing,
// repeated or in another case, and null for a string. It also says where.
type shapeChecker struct{ *json.Decoder }

// checkShape checks data, which is known to be one JSON value, against a schema.
func checkShape(data []byte, shape *jsonschema.Schema) error {
	c := shapeChecker{json.NewDecoder(bytes.NewReader(data))}
	c.UseNumber()
	return c.check(shape, "body", false)
}

// check reads the next value. where is its path for messages, as in "body.images[0]".
// An optional value may be null.
func (c shapeChecker) check(shape *jsonschema.Schema, where string, optional bool) error {
	want := shape.Type
	if len(shape.Types) > 0 {
		want = shape.Types[len(shape.Types)-1] // The other is "null".
	}
	if want == "" {
		// Any value will do, so it is skipped.
		return c.Decode(new(json.RawMessage))
	}
	token, err := c.Token()
	if err != nil {
		return err
	}
	if token == nil && optional {
		return nil
	}
	switch found := jsonTypeOf(token); {
	case found != want:
		return kindInvalid.errorf("%s has type %s, but must have type %s", where, found, want)
	case found == "object":
		err = c.checkObject(shape, where)
	case found == "array":
		err = c.checkArray(shape, where)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	_, err = c.Token() // This is the closing brace or bracket.
	return err
}

func (c shapeChecker) checkObject(shape *jsonschema.Schema, where string) error {
	seen := map[string]bool{}
	for c.More() {
		token, err := c.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		member, declared := shape.Properties[name]
		switch {
		case len(seen) == mostMembers:
			return kindTooLarge.errorf("%s has more than the limit of %d members", where, mostMembers)
		case seen[name]:
			return kindInvalid.errorf("%s has %.64q twice", where, name)
		case !declared && refusesUnknownFields(shape):
			return kindInvalid.errorf("%s has the unknown field %.64q: it takes %q", where, name, shape.PropertyOrder)
		case !declared:
			member = shape.AdditionalProperties
		}
		seen[name] = true
		optional := declared && !slices.Contains(shape.Required, name)
		if err := c.check(member, where+"."+text.Prefix(name, mostQuotedName), optional); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(shape.Required), func(name string) bool { return seen[name] })
	if len(missing) > 0 {
		return kindInvalid.errorf("%s lacks the field %s", where, strings.Join(missing, " and "))
	}
	return nil
}

// refusesUnknownFields tells the schema of a struct from that of a map.
func refusesUnknownFields(object *jsonschema.Schema) bool {
	return object.AdditionalProperties.Not != nil
}

func (c shapeChecker) checkArray(shape *jsonschema.Schema, where string) error {
	for i := 0; c.More(); i++ {
		if i == mostMembers {
			return kindTooLarge.errorf("%s has more than the limit of %d members", where, mostMembers)
		}
		if err := c.check(shape.Items, where+"["+strconv.Itoa(i)+"]", false); err != nil {
			return err
		}
	}
	return nil
}

func jsonTypeOf(token json.Token) string {
	switch token := token.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if _, err := token.Int64(); err == nil {
			return "integer"
		}
		return "number"
	case json.Delim:
		if token == '{' {
			return "object"
		}
		return "array"
	}
	return "null"
}
