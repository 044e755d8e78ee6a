// Package typescript declares tools in TypeScript, from their JSON Schemas.
package typescript

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/legion-go/legion/agent"
)

// Declare returns the declaration of the global `tools`, after the named types that it uses.
func Declare(tools []agent.ToolSpec) string {
	d := &declarations{names: map[*node]string{}, taken: map[string]int{"Promise": 1, "Record": 1, "Array": 1}}
	var methods strings.Builder
	for _, tool := range tools {
		methods.WriteString(d.method(tool))
	}
	var aliases strings.Builder
	for i := 0; i < len(d.aliases); i++ { // Writing one may add more.
		a := d.aliases[i]
		aliases.WriteString(comment(documentation(a.schema), ""))
		fmt.Fprintf(&aliases, "type %s = %s;\n", d.names[a.schema], a.typeOf(a.schema, "").text)
	}
	return aliases.String() + "declare const tools: {\n" + methods.String() + "};\n"
}

// method declares one tool as a member of `tools`.
func (d *declarations) method(tool agent.ToolSpec) string {
	const indent = "  "
	typeOf := func(root *node) string {
		return scope{declarations: d, tool: tool.Name, root: root}.typeOf(root, indent).text
	}
	parameters := parse(tool.Parameters)
	args := "args"
	if parameters.takesNothing() {
		args = "args?"
	}
	signature := fmt.Sprintf("(%s: %s): Promise<%s>", args, typeOf(parameters), typeOf(parse(tool.Returns)))
	return comment(tool.Description, indent) + indent + propertyName(tool.Name) + signature + ";\n"
}

// declarations holds the named types. Every referenced schema gets one, so a
// cycle ends and a schema that is used often is written once.
type declarations struct {
	aliases []alias
	names   map[*node]string
	// taken counts the types that have asked for each name.
	taken map[string]int
}

type alias struct {
	scope
	schema *node
}

// scope is one schema document.
type scope struct {
	*declarations
	tool string
	root *node
}

// reference returns the name of the type that ref points to.
func (s scope) reference(ref string) string {
	schema := s.root.resolve(ref)
	if schema == nil {
		return "unknown"
	}
	if s.names[schema] == "" {
		name := typeName(path.Base(ref))
		if schema == s.root {
			name = typeName(s.tool)
		}
		// typeName never writes '_', so a numbered name collides with no other.
		s.taken[name]++
		if s.taken[name] > 1 {
			name += "_" + strconv.Itoa(s.taken[name])
		}
		s.names[schema] = name
		s.aliases = append(s.aliases, alias{scope: s, schema: schema})
	}
	return s.names[schema]
}

func typeName(words string) string {
	var name string
	for word := range strings.FieldsFuncSeq(words, func(r rune) bool { return !isAlphanumeric(r) }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "T" + name
	}
	return name
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// propertyName quotes what is not an identifier, and new, which would declare a constructor.
func propertyName(name string) string {
	isForbidden := func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '$' }
	isIdentifier := name != "" && !unicode.IsDigit(rune(name[0])) && !strings.ContainsFunc(name, isForbidden)
	if !isIdentifier || name == "new" {
		return quote(name)
	}
	return name
}

// documentation is a schema's description, and the constraints that a type cannot express.
func documentation(schema *node) string {
	text := schema.get("description").text()
	for _, keyword := range []string{
		"default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"minLength", "maxLength", "minItems", "maxItems",
	} {
		if value := schema.get(keyword); value != nil {
			text += " @" + keyword + " " + value.literal()
		}
	}
	for _, kind := range schema.get("type").texts() {
		if kind == "integer" {
			text += " @integer"
		}
	}
	return text
}

// comment writes text so that it can end neither the comment nor the Markdown fence around it.
func comment(text, indent string) string {
	text = strings.NewReplacer("*/", `*\/`, "```", "'''").Replace(strings.TrimSpace(text))
	lines := strings.FieldsFunc(text, func(r rune) bool {
		return r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
	})
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return indent + "/** " + lines[0] + " */\n"
	}
	margin := "\n" + indent + " * "
	return indent + "/**" + margin + strings.Join(lines, margin) + "\n" + indent + " */\n"
}
