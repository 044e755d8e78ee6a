package openai

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/legion-go/legion/model/internal/provider"
)

// extraFields joins the streamed pieces of a message's undefined fields into
// what the server would have sent unstreamed: strings and arrays grow, and of
// any other value the latest counts.
type extraFields map[string]*extraField

type extraField struct {
	text  strings.Builder
	items []*item
	value json.RawMessage
}

// add takes in a delta's fields and returns how many bytes of them were kept.
func (e *extraFields) add(extra map[string]respjson.Field) (size int) {
	for name, field := range extra {
		raw := field.Raw()
		if !worthKeeping(name, raw) {
			continue
		}
		if *e == nil {
			*e = extraFields{}
		}
		if (*e)[name] == nil {
			(*e)[name] = &extraField{}
			size += len(name) + provider.PartSize
		}
		size += (*e)[name].add(json.RawMessage(raw))
	}
	return size
}

func (f *extraField) add(raw json.RawMessage) (size int) {
	var text string
	var items []json.RawMessage
	switch {
	case json.Unmarshal(raw, &text) == nil:
		f.text.WriteString(text)
		return len(text)
	case json.Unmarshal(raw, &items) == nil:
		for _, raw := range items {
			size += f.addItem(newItem(raw))
		}
		return size
	default:
		size = len(raw) - len(f.value)
		f.value = raw
		return size
	}
}

func (f *extraField) addItem(next *item) (size int) {
	if n := len(f.items); n > 0 && f.items[n-1].continuesWith(next) {
		return f.items[n-1].join(next)
	}
	f.items = append(f.items, next)
	return len(next.raw) + provider.PartSize
}

func (e extraFields) fields() fields {
	out := make(fields, len(e))
	for name, f := range e {
		switch {
		case f.text.Len() > 0:
			out[name] = encode(f.text.String())
		case f.items != nil:
			out[name] = encode(f.items)
		default:
			out[name] = f.value
		}
	}
	return out
}

// item is an element of an array such as reasoning_details. A block of reasoning
// arrives as many, the last of which signs the whole text: they must go back as one.
type item struct {
	raw      json.RawMessage
	members  fields
	textName string // the member that arrives in pieces, if any
	text     strings.Builder
	joined   bool
}

// textMember names the member that arrives in pieces, for each type of item as JSON spells it.
var textMember = map[string]string{
	`"reasoning.text"`:    "text",
	`"reasoning.summary"`: "summary",
	`"thinking"`:          "thinking",
}

func newItem(raw json.RawMessage) *item {
	it := &item{raw: raw}
	if json.Unmarshal(raw, &it.members) == nil {
		it.textName = textMember[string(it.members["type"])]
		var text string
		_ = json.Unmarshal(it.members[it.textName], &text) // a piece may hold only the signature
		it.text.WriteString(text)
	}
	return it
}

// continuesWith reports whether next is a further piece of the same block of reasoning.
func (it *item) continuesWith(next *item) bool {
	sameType := it.textName != "" && it.textName == next.textName
	sameIndex := bytes.Equal(it.members["index"], next.members["index"])
	signed := !isEmpty(string(it.members["signature"]))
	return sameType && sameIndex && !signed
}

func (it *item) join(next *item) (size int) {
	it.joined = true
	it.text.WriteString(next.text.String())
	for name, value := range next.members {
		if name != it.textName && isEmpty(string(it.members[name])) && !isEmpty(string(value)) {
			it.members[name] = value
			size += len(name) + len(value)
		}
	}
	return size + next.text.Len()
}

func (it *item) MarshalJSON() ([]byte, error) {
	if !it.joined {
		return it.raw, nil
	}
	it.members[it.textName] = encode(it.text.String())
	return json.Marshal(it.members)
}
