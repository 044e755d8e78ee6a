package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// value is a [Scalar], [List], [Map], [JSON] or [Any]. Every other type is a section:
// a struct that embeds [At], whose fields have these tags.
//
//	key      the key, then any of these, after commas:
//	         required  it must be written
//	         secret    it is never shown, and its variables are secret
//	         short     a scalar that stands for the whole section sets this field
//	         single    a scalar that stands for this List is its only item
//	unless   another key of the section, which makes a required one optional
//	choices  the values that a Scalar may have, between commas
//	alias    what other programs call it, between commas, so that a mistake can be explained
//
// A section also implements [described].
type value interface {
	decode(d *decoder, n *node, rules rules)
	schema(rules rules) *jsonschema.Schema
}

// rules are what a field's tags ask of its value.
type rules struct {
	required, secret, short, single bool
	// entry marks a value of a Map, which may be empty even if it is secret.
	entry   bool
	choices []string
}

// field is one key of a section.
type field struct {
	rules
	// key is empty for a field that only the short form sets.
	key string
	// unless, if set, is a key that stands in for this one.
	unless  string
	aliases []string
	value   reflect.Value
	// owner is the struct that declares the field: the section, or one that it embeds.
	owner reflect.Type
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
		flags := words[1:]
		fields = append(fields, field{
			key:     words[0],
			unless:  info.Tag.Get("unless"),
			aliases: tagList(info.Tag, "alias"),
			value:   v,
			owner:   section.Type(),
			rules: rules{
				required: slices.Contains(flags, "required"),
				secret:   slices.Contains(flags, "secret"),
				short:    slices.Contains(flags, "short"),
				single:   slices.Contains(flags, "single"),
				choices:  tagList(info.Tag, "choices"),
			},
		})
	}
	return fields
}

// tagList returns the words of a tag that has commas between them, or nil if there is no such tag.
func tagList(tags reflect.StructTag, name string) []string {
	if list := tags.Get(name); list != "" {
		return strings.Split(list, ",")
	}
	return nil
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

// setAt sets the [At] that a section or a value embeds.
func setAt(v reflect.Value, at At) { v.Addr().Interface().(interface{ setAt(At) }).setAt(at) }

// decode treats an empty section as {}, and any other empty value as left out.
func (d *decoder) decode(v reflect.Value, at At, n *node, rules rules) {
	at.Broken = n.form == broken
	target, isValue := v.Addr().Interface().(value)
	if isValue && n.form == null {
		if !rules.required {
			return
		}
		at.Broken = true
		d.Fail(at, "it has no value")
	}
	setAt(v, at)
	switch {
	case at.Broken:
		// Its mistake has been reported.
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
		setAt(v, at)
		return
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return f.key == "" })
	written := map[string]bool{}
	var unknown []pair
	for _, p := range n.pairs {
		if i := slices.IndexFunc(fields, func(f field) bool { return f.key == p.key }); i >= 0 {
			written[p.key] = true
			d.decode(fields[i].value, at.child(p.key, p.line), p.value, fields[i].rules)
		} else {
			unknown = append(unknown, p)
		}
	}
	for _, p := range unknown {
		// What a misspelt key was meant to be is not also reported as missing.
		if meant, ok := d.reportUnknownKey(at, p, fields); ok && !written[meant.key] {
			written[meant.key] = true
			setAt(meant.value, At{Line: p.line, Broken: true})
		}
	}
	for _, f := range fields {
		hasStandIn := f.unless != "" && written[f.unless]
		if f.required && !written[f.key] && !hasStandIn {
			d.Fail(at, "the key %q is missing", f.key)
			setAt(f.value, At{Line: at.Line, Broken: true})
		}
	}
}

// reportUnknownKey notes the mistake, and returns the field that the writer most likely meant, if there is one.
func (d *decoder) reportUnknownKey(section At, p pair, fields []field) (meant field, ok bool) {
	if d.dropped {
		return field{}, false // The search for a near spelling is slow, and its result would not be shown.
	}
	index, remedy := guessField(p.key, fields)
	if p.key == "mcpServers" {
		remedy = `put each of its entries under "tools", ` +
			`as in tools: {NAME: {mcp: {command: npx, args: [-y, some-server]}}}`
	}
	d.Fail(At{Line: p.line, Path: section.Path}, "unknown key %s: %s", quoteKey(p.key), remedy)
	if index < 0 {
		return field{}, false
	}
	return fields[index], true
}

// guessField returns the index of the field that an unknown key was meant for, or -1, and what to tell the writer.
// The key may be another program's name for the field, one of the field's own keys, or a misspelling.
func guessField(key string, fields []field) (index int, remedy string) {
	var keys []string
	for i, f := range fields {
		if slices.Contains(f.aliases, key) {
			return i, Suggest(f.key, []string{f.key})
		}
		keys = append(keys, f.key)
	}
	for i, f := range fields {
		if slices.ContainsFunc(fieldsOf(f.value), func(inner field) bool { return inner.key == key }) {
			return i, fmt.Sprintf("it belongs under %q", f.key)
		}
	}
	return slices.Index(keys, Nearest(key, keys)), Suggest(key, keys)
}

var formNames = map[form]string{scalar: "a single value", list: "a list", mapping: "a mapping"}

var formRemedies = map[form]string{
	scalar:  "quote text that begins with [ or {",
	list:    "write [one, two]",
	mapping: "write key: value, with a space after the colon",
}

// expect reports whether n is empty or has the wanted form. If not, it notes the mistake and marks at as broken.
func (d *decoder) expect(at *At, n *node, want form) bool {
	at.Broken = n.form != want && n.form != null
	if at.Broken {
		d.Fail(*at, "expected %s, but found %s: %s", formNames[want], formNames[n.form], formRemedies[want])
	}
	return !at.Broken
}
