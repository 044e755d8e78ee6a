package document

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Kind converts text to T. Its zero value is used.
type Kind[T any] interface {
	// Parse's error completes a sentence about the text, as in "is not a number", and does not quote it.
	Parse(text string) (T, error)
	// Schema describes the value as it is written without variables.
	Schema() *jsonschema.Schema
}

// Scalar is a single value, which may hold variables.
type Scalar[T any, K Kind[T]] struct {
	At
	text  string
	rules rules
}

func (s *Scalar[T, K]) decode(d *decoder, n *node, rules rules) {
	if !d.expect(&s.At, n, scalar) {
		return
	}
	s.text = n.text
	s.rules = rules
	if rules.secret {
		d.secrets = append(d.secrets, d.expand(s.At, s.text).variables...)
	}
	s.Get(d.Reader) // This notes any mistake that needs no variable.
}

// Get returns the value, or zero if it is left out or unknown.
func (s Scalar[T, K]) Get(r *Reader) T {
	value, _ := s.Lookup(r)
	return value
}

// Lookup returns the value, and whether it is both written and known.
func (s Scalar[T, K]) Lookup(r *Reader) (value T, ok bool) {
	if !s.Given() {
		return value, false
	}
	if e := r.expand(s.At, s.text); e.known && !s.Broken {
		parsed, err := s.parse(e)
		if err == nil {
			return parsed, true
		}
		r.Fail(s.At, "%s %v", s.subject(e), err)
	}
	r.unknowns++
	return value, false
}

func (s Scalar[T, K]) parse(e expansion) (value T, err error) {
	fromVariable := len(e.variables) > 0 && !e.defaulted
	// A secret's variable must not be empty. An empty token, say, would turn authentication off unnoticed.
	neededSecret := s.rules.secret && !s.rules.entry && fromVariable
	needed := s.rules.required || neededSecret
	if needed && strings.TrimSpace(e.text) == "" {
		return value, errors.New("is empty")
	}
	// The token would otherwise be the very text "$LEGION_TOKEN", which anyone can guess.
	if s.rules.secret && unbraced.MatchString(s.text) {
		return value, errors.New("has a $NAME, which is not expanded: " +
			"write ${NAME}, or put a secret that looks so in a variable")
	}
	if choices := s.rules.choices; choices != nil {
		e.text = strings.ToLower(strings.TrimSpace(e.text))
		if !slices.Contains(choices, e.text) {
			return value, fmt.Errorf("is not a choice: %s", Suggest(e.text, choices))
		}
	}
	var kind K
	return kind.Parse(e.text)
}

// subject is how a message refers to the value. It shows neither a secret nor what a variable holds.
func (s Scalar[T, K]) subject(e expansion) string {
	switch {
	case len(e.variables) > 0:
		return e.origin()
	case s.rules.secret:
		return "the value"
	}
	return fmt.Sprintf("%.64q", e.text)
}

// Literal reports whether the value is written and holds no variable.
func (s Scalar[T, K]) Literal() bool {
	_, ok := s.Lookup(&Reader{})
	return ok
}

// List is a sequence of values or sections.
type List[T any] struct {
	At
	Items []T
}

func (l *List[T]) decode(d *decoder, n *node, rules rules) {
	if rules.single && n.form == scalar {
		n = &node{form: list, line: n.line, items: []*node{n}}
	}
	if !d.expect(&l.At, n, list) {
		return
	}
	rules.required = false
	l.Items = make([]T, len(n.items))
	for i, item := range n.items {
		at := At{Line: item.line, Path: l.Path}
		if item.form == null {
			d.Fail(at, "an item is empty: remove it, or quote it")
			item = &node{form: broken}
		}
		d.decode(reflect.ValueOf(&l.Items[i]).Elem(), at, item, rules)
	}
}

// Map holds values or sections under names of the writer's choosing.
type Map[T any] struct {
	At
	// Names are in the order written.
	Names  []string
	ByName map[string]*T
}

func (m *Map[T]) decode(d *decoder, n *node, rules rules) {
	if !d.expect(&m.At, n, mapping) {
		return
	}
	rules.entry = true
	m.ByName = make(map[string]*T, len(n.pairs))
	for _, p := range n.pairs {
		entry := new(T)
		d.decode(reflect.ValueOf(entry).Elem(), m.child(p.key, p.line), p.value, rules)
		m.Names = append(m.Names, p.key)
		m.ByName[p.key] = entry
	}
}

// Strings returns the values of a list.
func Strings(r *Reader, l List[Text]) (values []string) {
	for _, item := range l.Items {
		values = append(values, item.Get(r))
	}
	return values
}

// StringMap returns the values of a map.
func StringMap(r *Reader, m Map[Text]) map[string]string {
	values := make(map[string]string, len(m.Names))
	for _, name := range m.Names {
		values[name] = m.ByName[name].Get(r)
	}
	return values
}
