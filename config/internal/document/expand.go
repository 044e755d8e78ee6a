package document

import (
	"regexp"
	"strings"
)

// reference matches the escape $${, or ${NAME} with an optional :-default, or a ${ that begins neither.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^{}]*)?\})?`)

// unbraced matches a variable as a shell takes it: alone, or after a word such as Bearer.
var unbraced = regexp.MustCompile(`^\s*(\w+ )?\$[A-Z_][A-Z0-9_]*\s*$`)

// expansion is a scalar's text with its variables filled in.
type expansion struct {
	text string
	// variables are the names that it refers to. The text of a value with any is never shown.
	variables []string
	// defaulted reports that a default stood in for a variable.
	defaulted bool
	// known is false if a variable is malformed, unset or not looked up.
	known bool
}

// expand makes one pass, so that a variable's value is never itself expanded.
func (r *Reader) expand(at At, text string) expansion {
	e := expansion{known: true}
	e.text = reference.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			e.known = false
			r.Fail(at, "a ${ begins no variable: write ${NAME} or ${NAME:-default}, or $${ for a literal ${")
			return ""
		}
		name, byDefault, hasDefault := strings.Cut(match[2:len(match)-1], ":-")
		e.variables = append(e.variables, name)
		if r.Lookup == nil {
			e.known = false
			return ""
		}
		value, set := r.Lookup(name)
		if value == "" && hasDefault {
			e.defaulted = true
			return byDefault
		}
		if !set {
			e.known = false
			r.Fail(at, "the environment variable %s is not set: "+
				"set it, or write $${%[1]s} for the literal text", name)
		}
		return value
	})
	return e
}

// origin names what an expansion with variables came from.
func (e expansion) origin() string {
	return "the value of ${" + strings.Join(e.variables, "} and ${") + "}"
}
