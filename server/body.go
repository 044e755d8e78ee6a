package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/text"
)

// readJSON reads a request's body. No body is the same as an empty object.
func readJSON[T any](x *exchange, shape *jsonschema.Schema) (value T, err error) {
	body, err := x.readBody()
	if err != nil {
		return value, err
	}
	if len(body) == 0 {
		body = []byte("{}")
	} else if mediaType, _, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); mediaType != plainJSON {
		return value, kindMediaType.errorf("the Content-Type is %.100q: send JSON, with Content-Type: application/json", x.r.Header.Get("Content-Type"))
	}
	return decode[T](body, shape, x.s.rt.Limits().JSONDepth)
}

func (x *exchange) readBody() ([]byte, error) {
	if !x.unread {
		return nil, nil
	}
	limit := int64(x.s.rt.Limits().MessageBytes)
	if x.r.ContentLength > limit {
		return nil, kindTooLarge.errorf("the request is %d bytes, over the limit of %d", x.r.ContentLength, limit)
	}
	if encoding := x.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, kindMediaType.errorf("the Content-Encoding is %.100q: send the body uncompressed", encoding)
	}
	body, err := io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, limit))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, kindTooLarge.errorf("the request is over the limit of %d bytes", tooLarge.Limit)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, kindTimeout.errorf("the body did not arrive within the limit of %v", x.s.options.ReadTimeout)
	} else if err != nil {
		return nil, kindInvalid.errorf("the body was cut off or wrongly framed: send it again")
	}
	x.unread = false
	_ = x.conn.SetReadDeadline(time.Time{})
	return body, nil
}

// decode reads one JSON value that has exactly the given shape.
func decode[T any](data []byte, shape *jsonschema.Schema, depth int) (value T, err error) {
	if err := text.CheckDepth(data, depth); err != nil {
		return value, kindInvalid.errorf("%v", err)
	}
	// This finds syntax errors and trailing data, and allocates nothing for what it skips.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &none{})); ok {
		return value, kindInvalid.errorf("the body is not one JSON value: %v, at byte %d", syntax, syntax.Offset)
	}
	tokens := shapeChecker{json.NewDecoder(bytes.NewReader(data))}
	tokens.UseNumber()
	if err := tokens.check(shape, "body", false); err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, kindInvalid.errorf("the body has a bad value, such as image data that is not base64: %.200v", err)
	}
	return value, nil
}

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
