package typescript

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/sandbox/internal/number"
)

// node is a JSON value that remembers the order of its keys, which is the order
// in which a tool's author explains its parameters. Schemas come from many
// drafts and servers, so a keyword of an unexpected shape is ignored rather than
// refused. A nil node is an absent one.
type node struct {
	// token is the value itself, or the delimiter that opens an object or array.
	token  json.Token
	keys   []string
	fields map[string]*node
	items  []*node
}

// parse returns nil for anything but valid JSON, which has a bounded depth.
func parse(data []byte) *node {
	if !json.Valid(data) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return read(decoder)
}

func read(decoder *json.Decoder) *node {
	n := &node{}
	n.token, _ = decoder.Token()
	switch n.token {
	case json.Delim('['):
		for decoder.More() {
			n.items = append(n.items, read(decoder))
		}
	case json.Delim('{'):
		n.fields = map[string]*node{}
		for decoder.More() {
			key := read(decoder).text()
			if n.fields[key] == nil {
				n.keys = append(n.keys, key)
			}
			n.fields[key] = read(decoder)
		}
	default:
		return n
	}
	_, _ = decoder.Token() // the closing delimiter
	return n
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.fields[key]
}

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	text, _ := n.token.(string)
	return text
}

// texts reads a string, or an array of them.
func (n *node) texts() []string {
	var texts []string
	for _, item := range append([]*node{n}, n.list()...) {
		if text := item.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (n *node) is(token json.Token) bool { return n != nil && n.token == token }

// resolve follows a reference within the document n. It is nil for any other.
func (n *node) resolve(ref string) *node {
	pointer, err := url.PathUnescape(ref)
	segments := strings.Split(pointer, "/")
	if err != nil || segments[0] != "#" {
		return nil
	}
	for _, segment := range segments[1:] {
		if i, err := strconv.Atoi(segment); err == nil && i >= 0 && i < len(n.list()) {
			n = n.items[i]
		} else {
			n = n.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(segment))
		}
	}
	return n
}

// literal is the value as JavaScript, which is also its literal type.
func (n *node) literal() string {
	var parts []string
	switch n.token {
	case json.Delim('['):
		for _, item := range n.items {
			parts = append(parts, item.literal())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case json.Delim('{'):
		for _, key := range n.keys {
			parts = append(parts, quote(key)+": "+n.fields[key].literal())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if digits, ok := n.token.(json.Number); ok && number.TypeOf(string(digits)) == number.BigInt {
		return string(digits) + "n"
	}
	return quote(n.token)
}

// isSmallInteger reports whether a schema bounds its integers so that none is a BigInt.
func (n *node) isSmallInteger() bool {
	isSmall := func(bound *node) bool {
		if bound == nil {
			return false
		}
		digits, ok := bound.token.(json.Number)
		size := strings.TrimPrefix(string(digits), "-")
		return ok && rawjson.CompareNumbers(size, strconv.FormatInt(rawjson.MaxSafeInteger, 10)) <= 0
	}
	return n.get("format").is("int32") || isSmall(n.get("minimum")) && isSmall(n.get("maximum"))
}

// quote writes a scalar so that it cannot end a Markdown fence.
func quote(scalar json.Token) string {
	return strings.ReplaceAll(string(text.Marshal(scalar)), "`", `\u0060`)
}

// takesNothing reports whether a tool with these parameters can be called without arguments.
func (n *node) takesNothing() bool {
	has := func(keyword string) bool { return n.get(keyword) != nil }
	combinesOthers := slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf"}, has)
	return len(n.get("required").list()) == 0 && !combinesOthers
}
