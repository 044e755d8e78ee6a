// Package rawjson reads and edits JSON without losing what decoding it would: the order of an
// object's members, a repeated key and the digits of a number. Its input must be valid JSON.
package rawjson

import (
	"bytes"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"

	"github.com/legion-go/legion/internal/text"
)

// Kind returns a value's type, as JSON Schema names it, or "" for no value.
func Kind(value json.RawMessage) string {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return ""
	}
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	default:
		return "number"
	}
}

// Object is the members of an object, in order.
type Object []Member

// Member is one of them.
type Member struct {
	Name  string
	Value json.RawMessage
}

// ObjectOf returns the members of a value, and none unless it is an object.
func ObjectOf(value json.RawMessage) (members Object) {
	if Kind(value) != "object" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		var m Member
		if err := decoder.Decode(&m.Value); err != nil {
			break
		}
		m.Name, _ = token.(string)
		members = append(members, m)
	}
	return members
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Set changes a member where it stands, or adds it at the end. A nil value deletes it.
func (o *Object) Set(name string, value json.RawMessage) {
	named := func(m Member) bool { return m.Name == name }
	i := slices.IndexFunc(*o, named)
	if i < 0 {
		i = len(*o)
	}
	*o = slices.DeleteFunc(*o, named)
	if value != nil {
		*o = slices.Insert(*o, i, Member{Name: name, Value: value})
	}
}

// Take deletes a member, and returns its value.
func (o *Object) Take(name string) json.RawMessage {
	value := o.Get(name)
	o.Set(name, nil)
	return value
}

// JSON returns the object.
func (o Object) JSON() json.RawMessage {
	out := json.RawMessage("{")
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = text.Append(out, m.Name, 0)
		out = append(out, ':')
		out = append(out, m.Value...)
	}
	return append(out, '}')
}

// Items returns the items of a value, and none unless it is an array.
func Items(value json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(value, &items)
	return items
}

// Array returns the array of the items. It does not read them.
func Array(items []json.RawMessage) json.RawMessage {
	size := len("[]")
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make(json.RawMessage, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// String returns the text of a value, and "" unless it is a string.
func String(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

// shortDecimal matches the numbers that are cheap to work out exactly.
var shortDecimal = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([eE][-+]?\d\d?)?$`)

// AsInteger writes a whole number, such as 3.0 or 1e3, in digits alone. Any other value stays as it is.
func AsInteger(value json.RawMessage) json.RawMessage {
	if !bytes.ContainsAny(value, ".eE") || !shortDecimal.Match(value) {
		return value
	}
	if exact, ok := new(big.Rat).SetString(string(value)); ok && exact.IsInt() {
		return json.RawMessage(exact.Num().String())
	}
	return value
}
