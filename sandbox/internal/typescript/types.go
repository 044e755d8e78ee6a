package typescript

import "strings"

// maxIndent stops at a nesting that no model could follow, which keeps the output linear.
const maxIndent = 64

// expression is a type. A compound one needs parentheses inside another.
type expression struct {
	text     string
	compound bool
}

var (
	unknown = expression{text: "unknown"}
	never   = expression{text: "never"}
)

func (e expression) operand() string {
	if e.compound {
		return "(" + e.text + ")"
	}
	return e.text
}

func union(members []expression) expression {
	var texts []string
	seen := map[expression]bool{never: true}
	for _, member := range members {
		if !seen[member] {
			seen[member] = true
			texts = append(texts, member.text)
		}
	}
	switch {
	case seen[unknown] || len(members) == 0:
		return unknown
	case len(texts) == 0:
		return never
	case len(members) == 1:
		return members[0]
	}
	return expression{text: strings.Join(texts, " | "), compound: true}
}

func intersection(members []expression) expression {
	var texts []string
	only := unknown
	for _, member := range members {
		if member != unknown {
			only = member
			texts = append(texts, member.operand())
		}
	}
	if len(texts) <= 1 {
		return only
	}
	return expression{text: strings.Join(texts, " & "), compound: true}
}

// typeOf translates a schema. indent is that of the line on which the type starts.
func (s scope) typeOf(schema *node, indent string) expression {
	if schema.is(false) {
		return never
	}
	if len(schema.names()) == 0 || len(indent) > maxIndent {
		return unknown
	}
	parts := []expression{
		s.ownType(schema, indent),
		union(s.typesOf(schema.get("anyOf"), indent)),
		union(s.typesOf(schema.get("oneOf"), indent)),
	}
	if ref := schema.get("$ref"); ref != nil {
		parts = append(parts, expression{text: s.reference(ref.text())})
	}
	t := intersection(append(parts, s.typesOf(schema.get("allOf"), indent)...))
	if schema.get("nullable").is(true) {
		return union([]expression{t, {text: "null"}})
	}
	return t
}

func (s scope) typesOf(schemas *node, indent string) []expression {
	var types []expression
	for _, schema := range schemas.list() {
		types = append(types, s.typeOf(schema, indent))
	}
	return types
}

// ownType is what a schema says apart from the schemas that it combines.
func (s scope) ownType(schema *node, indent string) expression {
	if value := schema.get("const"); value != nil {
		return expression{text: value.literal()}
	}
	var members []expression
	for _, value := range schema.get("enum").list() {
		members = append(members, expression{text: value.literal()})
	}
	if len(members) > 0 {
		return union(members)
	}
	kinds := schema.get("type").texts()
	if len(kinds) == 0 && schema.get("properties") != nil {
		kinds = []string{"object"}
	} else if len(kinds) == 0 && schema.get("items") != nil {
		kinds = []string{"array"}
	}
	seen := map[string]bool{} // a kind that was repeated at each level would cost exponential time
	for _, kind := range kinds {
		if !seen[kind] {
			seen[kind] = true
			members = append(members, s.kind(kind, schema, indent))
		}
	}
	return union(members)
}

func (s scope) kind(kind string, schema *node, indent string) expression {
	switch kind {
	case "string", "number", "boolean", "null":
		return expression{text: kind}
	case "integer":
		if schema.isSmallInteger() {
			return expression{text: "number"}
		}
		return expression{text: "number | bigint", compound: true}
	case "array":
		return s.array(schema, indent)
	case "object":
		return s.object(schema, indent)
	}
	return unknown
}

func (s scope) array(schema *node, indent string) expression {
	fixed, rest := schema.get("prefixItems"), schema.get("items")
	if len(rest.list()) > 0 { // a tuple before draft 2020-12
		fixed, rest = rest, schema.get("additionalItems")
	}
	list := s.typeOf(rest, indent).operand() + "[]"
	var elements []string
	for _, element := range s.typesOf(fixed, indent) {
		elements = append(elements, element.text)
	}
	if len(elements) == 0 {
		return expression{text: list}
	}
	if rest != nil && !rest.is(false) {
		elements = append(elements, "..."+list)
	}
	return expression{text: "[" + strings.Join(elements, ", ") + "]"}
}

func (s scope) object(schema *node, indent string) expression {
	properties, others := schema.get("properties"), schema.get("additionalProperties")
	closed := others.is(false) || others.get("not") != nil
	if len(properties.names()) == 0 {
		if closed || (properties != nil && others == nil) {
			return expression{text: "{}"}
		}
		return expression{text: "Record<string, " + s.typeOf(others, indent).text + ">"}
	}
	required := map[string]bool{}
	for _, name := range schema.get("required").texts() {
		required[name] = true
	}
	var b strings.Builder
	inner := indent + "  "
	for _, name := range properties.keys {
		separator := "?: "
		if required[name] {
			separator = ": "
		}
		property := properties.get(name)
		b.WriteString(comment(documentation(property), inner))
		b.WriteString(inner + propertyName(name) + separator + s.typeOf(property, inner).text + ";\n")
	}
	if others != nil && !closed {
		b.WriteString(inner + "[key: string]: " + s.typeOf(others, inner).text + ";\n")
	}
	return expression{text: "{\n" + b.String() + indent + "}"}
}
