package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

var (
	// holdSchema are the keywords whose value is a schema.
	holdSchema = []string{
		"items", "contains", "unevaluatedItems", "additionalProperties", "propertyNames",
		"unevaluatedProperties", "not", "if", "then", "else",
	}
	// holdList are the keywords whose value is a list of schemas.
	holdList = []string{"prefixItems", "allOf", "anyOf", "oneOf"}
	// holdNamed are the keywords whose value is schemas by name.
	holdNamed = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	// keptBesideRef are the keywords that stay where a $ref hides its siblings.
	keptBesideRef = []string{
		"$ref", "$id", "id", "$defs", "definitions", "components", "description", "title", "default", "nullable",
	}

	knownTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

	oldDraft        = regexp.MustCompile(`draft-0[3-7]`)
	distantRef      = regexp.MustCompile(`"\$(ref|dynamicRef)":"[^#]`)
	countKeyword    = regexp.MustCompile(`^(min|max)(Items|Length|Properties)$`)
	quotedCount     = regexp.MustCompile(`^"(0|[1-9]\d*)"$`)
	refIntoTuple    = regexp.MustCompile(`/items/(\d+)`)
	anchorInOldForm = regexp.MustCompile(`^#([A-Za-z_][-\w.]*)$`)
)

// dialect is what has to be known of a whole document to rewrite a part of it.
type dialect struct {
	// refHidesSiblings is how drafts 3 to 7 read the keywords beside a $ref.
	refHidesSiblings bool
	// usesIDs is set if a reference needs the schemas' ids. Otherwise they are dropped,
	// since an id changes what a reference such as "#/$defs/a" is relative to.
	usesIDs bool
}

// modernize rewrites a schema in draft 2020-12, with its members in their order. Generators
// mix dialects and often name the wrong one, so it goes by what each keyword holds.
func modernize(raw json.RawMessage) (json.RawMessage, error) {
	compact, err := text.JSON(raw, mostDepth)
	if err != nil {
		return nil, err
	}
	declared := rawjson.String(rawjson.ObjectOf(compact).Get("$schema"))
	d := dialect{refHidesSiblings: oldDraft.MatchString(declared), usesIDs: distantRef.Match(compact)}
	return d.rewrite(compact)
}

func (d dialect) rewrite(schema json.RawMessage) (json.RawMessage, error) {
	switch kind := rawjson.Kind(schema); {
	case kind == "boolean":
		return schema, nil
	case kind == "null", string(schema) == "[]":
		// That is an empty mapping as YAML and PHP write it.
		return json.RawMessage("{}"), nil
	case kind != "object":
		return nil, fmt.Errorf("expected a schema, such as {type: string}, but found %.40s", schema)
	}
	s := slices.DeleteFunc(rawjson.ObjectOf(schema), isEmptyKeyword)
	d.rewriteReferences(&s)
	rewriteBounds(&s)
	rewriteItems(&s)
	rewriteRequired(&s)
	if err := rewriteType(&s); err != nil {
		return nil, err
	}
	for i, m := range s {
		var err error
		if s[i].Value, err = d.rewriteInside(m); err != nil {
			return nil, err
		}
	}
	return withNullable(s), nil
}

// isEmptyKeyword reports a keyword that says nothing, in a form that the draft does not allow.
func isEmptyKeyword(m rawjson.Member) bool {
	switch m.Name {
	case "const", "default":
		return false
	case "$schema", "$recursiveAnchor":
		return true
	case "examples":
		return rawjson.Kind(m.Value) != "array"
	case "deprecated":
		return rawjson.Kind(m.Value) != "boolean"
	default:
		takesList := m.Name == "items" || slices.Contains(holdList, m.Name)
		return string(m.Value) == "null" || (takesList && string(m.Value) == "[]")
	}
}

func (d dialect) rewriteInside(m rawjson.Member) (json.RawMessage, error) {
	var errs []error
	rewrite := func(schema *json.RawMessage) {
		var err error
		*schema, err = d.rewrite(*schema)
		errs = append(errs, err)
	}
	switch kind := rawjson.Kind(m.Value); {
	case slices.Contains(holdSchema, m.Name):
		rewrite(&m.Value)
	case m.Name == "components" && kind == "object":
		// That is where OpenAPI keeps its definitions.
		components := rawjson.ObjectOf(m.Value)
		schemas, err := d.rewriteInside(rawjson.Member{Name: "$defs", Value: components.Get("schemas")})
		components.Set("schemas", schemas)
		return components.JSON(), err
	case countKeyword.MatchString(m.Name) && quotedCount.Match(m.Value):
		// Google writes a count as a string.
		return json.RawMessage(rawjson.String(m.Value)), nil
	case slices.Contains(holdList, m.Name) && kind == "array":
		items := rawjson.Items(m.Value)
		for i := range items {
			rewrite(&items[i])
		}
		m.Value = rawjson.Array(items)
	case slices.Contains(holdNamed, m.Name) && (kind == "object" || string(m.Value) == "[]"):
		named := rawjson.ObjectOf(m.Value)
		for i := range named {
			// A dependency may also be a list of names.
			if m.Name != "dependencies" || rawjson.Kind(named[i].Value) != "array" {
				rewrite(&named[i].Value)
			}
		}
		m.Value = named.JSON()
	}
	return m.Value, errors.Join(errs...)
}

func (d dialect) rewriteReferences(s *rawjson.Object) {
	if ref := s.Take("$recursiveRef"); ref != nil {
		s.Set("$ref", ref)
	}
	if ref := s.Get("$ref"); ref != nil {
		s.Set("$ref", refIntoTuple.ReplaceAll(ref, []byte("/prefixItems/$1")))
		if d.refHidesSiblings {
			*s = slices.DeleteFunc(*s, func(m rawjson.Member) bool { return !slices.Contains(keptBesideRef, m.Name) })
		}
	}
	for _, keyword := range []string{"$id", "id"} {
		id := rawjson.String(s.Get(keyword))
		if id == "" {
			continue
		}
		s.Take(keyword)
		if anchor := anchorInOldForm.FindStringSubmatch(id); anchor != nil {
			s.Set("$anchor", text.Marshal(anchor[1]))
		} else if base := strings.TrimSuffix(id, "#"); d.usesIDs && base != "" && !strings.Contains(base, "#") {
			s.Set("$id", text.Marshal(base))
		}
	}
}

// rewriteBounds is for draft 4 and OpenAPI 3.0, where a flag makes a bound exclusive.
func rewriteBounds(s *rawjson.Object) {
	for _, bound := range []string{"Minimum", "Maximum"} {
		exclusive := "exclusive" + bound
		switch string(s.Get(exclusive)) {
		case "true":
			s.Set(exclusive, s.Take(strings.ToLower(bound)))
		case "false":
			s.Take(exclusive)
		}
	}
}

func rewriteItems(s *rawjson.Object) {
	rest := s.Take("additionalItems")
	if tuple := s.Get("items"); rawjson.Kind(tuple) == "array" {
		s.Set("prefixItems", tuple)
		s.Set("items", rest)
	}
	if s.Get("items") == nil && s.Get("unevaluatedItems") == nil && slices.Contains(typesOf(*s), "array") {
		s.Set("items", json.RawMessage("{}")) // OpenAI rejects an array without it.
	}
}

// rewriteRequired is for draft 3, where a property says itself that it is required.
func rewriteRequired(s *rawjson.Object) {
	if rawjson.Kind(s.Get("required")) == "boolean" {
		s.Take("required") // The parent has seen it.
	}
	var names []string
	if listed := s.Get("required"); listed != nil {
		if err := json.Unmarshal(listed, &names); err != nil {
			return // The compiler reports it.
		}
	}
	for _, property := range rawjson.ObjectOf(s.Get("properties")) {
		if string(rawjson.ObjectOf(property.Value).Get("required")) == "true" {
			names = append(names, property.Name)
		}
	}
	if len(names) > 0 {
		s.Set("required", text.Marshal(distinct(names)))
	}
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// typesOf returns the names under "type", in lower case: Google writes them in capitals.
func typesOf(s rawjson.Object) (names []string) {
	written := s.Get("type")
	items := rawjson.Items(written)
	if rawjson.Kind(written) != "array" && written != nil {
		items = []json.RawMessage{written}
	}
	for _, item := range items {
		// YAML reads the name null as a value.
		names = append(names, strings.ToLower(text.Plain(item)))
	}
	return distinct(names)
}

func setTypes(s *rawjson.Object, names []string) {
	if len(names) == 1 {
		s.Set("type", text.Marshal(names[0]))
	} else {
		s.Set("type", text.Marshal(names))
	}
}

func rewriteType(s *rawjson.Object) error {
	names := typesOf(*s)
	if len(names) == 0 || slices.Contains(names, "any") {
		s.Take("type")
		return nil
	}
	for _, name := range names {
		if !slices.Contains(knownTypes, name) {
			return fmt.Errorf("type %.40q is not one of %q", name, knownTypes)
		}
	}
	setTypes(s, names)
	return nil
}

// withNullable returns a schema, with OpenAPI's flag for null written as a type.
func withNullable(s rawjson.Object) json.RawMessage {
	if string(s.Take("nullable")) != "true" {
		return s.JSON()
	}
	if names := typesOf(s); names != nil {
		setTypes(&s, distinct(append(names, "null")))
	}
	isNull := func(choice json.RawMessage) bool { return string(choice) == "null" }
	if choices := rawjson.Items(s.Get("enum")); choices != nil && !slices.ContainsFunc(choices, isNull) {
		s.Set("enum", rawjson.Array(append(choices, json.RawMessage("null"))))
	}
	var others rawjson.Object
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "const"} {
		others.Set(keyword, s.Take(keyword))
	}
	if len(others) > 0 {
		s.Set("anyOf", rawjson.Array([]json.RawMessage{others.JSON(), json.RawMessage(`{"type":"null"}`)}))
	}
	return s.JSON()
}
