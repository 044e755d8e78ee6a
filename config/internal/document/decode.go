package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// value is a [Scalar], [List], [Map] or [JSON]. Every other type is a section: a
// struct that embeds [At], whose fields have these tags.
//
//	key      the key, then any of these, after commas:
//	         required  it must be written
//	         secret    it is never shown, and its variables are secret
//	         short     a scalar that stands for the whole section sets this field
//	         single    a scalar that stands for this List is its only item
//	choices  the values that a Scalar may have, between commas
//	alias    what other programs call it, between commas, so that a mistake can be explained
//	doc      its description in the JSON Schema
type value interface {
	decode(d *decoder, n *node, rules rules)
	schema(rules rules) *jsonschema.Schema
}

type rules struct {
	required, secret, short, single bool
	// entry marks a value of a Map, which may be empty even if it is secret.
	entry   bool
	choices []string
}

type field struct {
	rules
	key, doc string
	aliases  []string
	value    reflect.Value
}

// fieldsOf lists a section's fields, with those of the structs that it embeds.
func fieldsOf(section reflect.Value) (fields []field) {
	for info, v := range section.Fields() {
		tag, tagged := info.Tag.Lookup("key")
		if !tagged {
			if info.Anonymous {
				fields = append(fields, fieldsOf(v)...)
			}
			continue
		}
		words := strings.Split(tag, ",")
		has := func(word string) bool { return slices.Contains(words[1:], word) }
		f := field{key: words[0], doc: info.Tag.Get("doc"), aliases: strings.FieldsFunc(info.Tag.Get("alias"), func(r rune) bool { return r == ',' }), value: v}
		f.rules = rules{required: has("required"), secret: has("secret"), short: has("short"), single: has("single")}
		if choices := info.Tag.Get("choices"); choices != "" {
			f.choices = strings.Split(choices, ",")
		}
		fields = append(fields, f)
	}
	return fields
}

// extension begins the top-level keys that are ignored, so that they can hold anchors.
const extension = "x-"

// Decode fills in a section from YAML, and notes in r every mistake that needs no
// variable. It returns the names of the variables that secrets refer to.
func Decode[T any](r *Reader, source []byte, section *T) (secrets []string) {
	root := parse(r, source)
	if root == nil {
		return nil
	}
	root.pairs = slices.DeleteFunc(root.pairs, func(p pair) bool { return strings.HasPrefix(p.key, extension) })
	d := decoder{Reader: r}
	d.decode(reflect.ValueOf(section).Elem(), At{Line: root.line}, root, rules{})
	slices.Sort(d.secrets)
	return slices.Compact(d.secrets)
}

type decoder struct {
	*Reader
	secrets []string
}

func place(v reflect.Value, at At) { v.Addr().Interface().(interface{ place(At) }).place(at) }

// decode treats an empty section as {}, and any other empty value as left out.
func (d *decoder) decode(v reflect.Value, at At, n *node, rules rules) {
	at.Broken = n.form == broken
	target, isValue := v.Addr().Interface().(value)
	if isValue && n.form == null {
		if at.Broken = rules.required; !at.Broken {
			return
		}
		d.Fail(at, "it has no value")
	}
	place(v, at)
	switch {
	case at.Broken:
	case isValue:
		target.decode(d, n, rules)
	default:
		d.section(v, at, n)
	}
}

func (d *decoder) section(v reflect.Value, at At, n *node) {
	fields := fieldsOf(v)
	if i := slices.IndexFunc(fields, func(f field) bool { return f.short }); i >= 0 && n.form == scalar {
		d.decode(fields[i].value, at, n, fields[i].rules)
		return
	}
	if !d.expect(&at, n, mapping) {
		place(v, at)
		return
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return f.key == "" })
	written := map[string]bool{}
	var strays []pair
	for _, p := range n.pairs {
		if i := slices.IndexFunc(fields, func(f field) bool { return f.key == p.key }); i >= 0 {
			written[p.key] = true
			d.decode(fields[i].value, at.child(p.key, p.line), p.value, fields[i].rules)
		} else {
			strays = append(strays, p)
		}
	}
	for _, p := range strays {
		// What a misspelt key was meant to be is not also reported as missing.
		if meant, ok := d.stray(at, p, fields); ok && !written[meant.key] {
			written[meant.key] = true
			place(meant.value, At{Line: p.line, Broken: true})
		}
	}
	for _, f := range fields {
		if f.required && !written[f.key] {
			d.Fail(at, "the key %q is missing", f.key)
			place(f.value, At{Line: at.Line, Broken: true})
		}
	}
}

// stray reports an unknown key, and returns the field that it is a misspelling of.
func (d *decoder) stray(section At, p pair, fields []field) (meant field, ok bool) {
	if d.dropped {
		return field{}, false
	}
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	near := slices.Index(keys, Nearest(p.key, keys))
	parent := slices.IndexFunc(fields, func(f field) bool {
		return slices.ContainsFunc(fieldsOf(f.value), func(inner field) bool { return inner.key == p.key })
	})
	remedy := Suggest(p.key, keys)
	if i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(f.aliases, p.key) }); i >= 0 {
		near, remedy = i, Suggest(keys[i], keys[i:i+1])
	} else if parent >= 0 {
		near, remedy = parent, fmt.Sprintf("it belongs under %q", keys[parent])
	}
	if p.key == "mcpServers" {
		remedy = `put each of its entries under "tools", as in tools: {NAME: {mcp: {command: npx, args: [-y, some-server]}}}`
	}
	d.Fail(At{Line: p.line, Path: section.Path}, "unknown key %s: %s", quoteKey(p.key), remedy)
	if near < 0 {
		return field{}, false
	}
	return fields[near], true
}

var formNames = map[form]string{scalar: "a single value", list: "a list", mapping: "a mapping"}

var formRemedies = map[form]string{
	scalar:  "quote text that begins with [ or {",
	list:    "write [one, two]",
	mapping: "write key: value, with a space after the colon",
}

// expect marks at as broken unless n is empty or has the form.
func (d *decoder) expect(at *At, n *node, want form) bool {
	if at.Broken = n.form != want && n.form != null; at.Broken {
		d.Fail(*at, "expected %s, but found %s: %s", formNames[want], formNames[n.form], formRemedies[want])
	}
	return !at.Broken
}
