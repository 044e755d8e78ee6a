package server

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/text"
)

// mostMembers bounds an array or object, whose members take far more memory than text.
const mostMembers = 10_000

// shapeChecker refuses what encoding/json lets pass: a field that is missing,
// repeated or in another case, and null for a string. It also says where.
type shapeChecker struct{ *json.Decoder }

func (c shapeChecker) check(shape *jsonschema.Schema, where string, optional bool) error {
	want := shape.Type
	if len(shape.Types) > 0 {
		want = shape.Types[len(shape.Types)-1] // The other is "null".
	}
	if want == "" {
		return c.Decode(new(json.RawMessage))
	}
	token, err := c.Token()
	if err != nil || (token == nil && optional) {
		return err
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
	if err == nil {
		_, err = c.Token()
	}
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
		case !declared && shape.AdditionalProperties.Not != nil:
			return kindInvalid.errorf("%s has the unknown field %.64q: it takes %q", where, name, shape.PropertyOrder)
		case !declared:
			member = shape.AdditionalProperties
		}
		seen[name] = true
		if err := c.check(member, where+"."+text.Prefix(name, 64), declared && !slices.Contains(shape.Required, name)); err != nil {
			return err
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(shape.Required), func(name string) bool { return seen[name] }); len(missing) > 0 {
		return kindInvalid.errorf("%s lacks the field %s", where, strings.Join(missing, " and "))
	}
	return nil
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
