package document

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

const (
	maxDepth = 100
	// maxExpanded bounds a document with its aliases written out. A node costs its text and
	// nodeCost for each level of its depth, since compiling a JSON Schema reads it that often.
	maxExpanded = 16 << 20
	nodeCost    = 8
)

type form int

const (
	// broken stands for a node whose mistake has been reported.
	broken form = iota
	null
	scalar
	list
	mapping
)

// node is a YAML value with its aliases and merge keys resolved.
type node struct {
	form form
	line int

	text string
	// plain reports a scalar with no quotes or tag, which in JSON may be a number or a boolean.
	plain bool
	// comments are those that stand where more of an unquoted or empty value could.
	comments []comment
	items    []*node
	pairs    []pair
}

type pair struct {
	key   string
	line  int
	value *node
}

type flattener struct {
	*Reader
	source  sourceText
	budget  int
	stopped bool
	// alias is the line of the outermost alias being written out.
	alias int
}

var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

func (f *flattener) flatten(y *yaml.Node, depth int) *node {
	n := &node{line: y.Line}
	tagged := y.Style&yaml.TaggedStyle != 0
	switch {
	case !f.afford(y, depth):
	case y.Kind == yaml.AliasNode:
		if f.alias == 0 {
			f.alias = y.Line
			defer func() { f.alias = 0 }()
		}
		return f.flatten(y.Alias, depth)
	case tagged && !slices.Contains(knownTags, y.ShortTag()):
		f.Fail(At{Line: y.Line}, "YAML tags are not supported: quote a value that begins with !, and write a variable as ${NAME}")
	case y.Kind == yaml.MappingNode:
		n.form, n.pairs = mapping, f.pairs(y, depth)
	case y.Kind == yaml.SequenceNode:
		n.form = list
		for _, item := range y.Content {
			value := f.flatten(item, depth+1)
			f.checkComments("", value)
			n.items = append(n.items, value)
		}
	case y.ShortTag() == "!!null":
		n.form, n.comments = null, f.source.commentsAfter(y)
	default:
		n.form, n.text, n.plain = scalar, y.Value, y.Style == 0 || tagged && y.ShortTag() != "!!str"
		n.comments = f.source.commentsAfter(y)
	}
	return n
}

// afford counts a node against the limits, and stops all work at the first that is past one.
func (f *flattener) afford(y *yaml.Node, depth int) bool {
	f.budget -= (nodeCost + len(y.Value)) * max(depth, 1)
	at := At{Line: max(f.alias, y.Line)}
	switch {
	case f.stopped:
	case f.budget < 0:
		f.Fail(at, "with its aliases written out, the file is past the limit of %d MiB, where a value counts once for each level of nesting", maxExpanded>>20)
	case depth > maxDepth:
		f.Fail(at, "values nest deeper than the limit of %d, or an alias refers to itself", maxDepth)
	default:
		return true
	}
	f.stopped = true
	return false
}

// pairs returns a mapping's entries in order. A key that is written overrides one that is merged.
func (f *flattener) pairs(y *yaml.Node, depth int) []pair {
	var all []pair
	var merged []bool
	written := map[string]int{}
	for entry := range slices.Chunk(y.Content, 2) {
		key, value, at := f.flatten(entry[0], depth+1), f.flatten(entry[1], depth+1), At{Line: entry[0].Line}
		switch {
		case f.stopped:
			return nil
		case entry[0].ShortTag() == "!!merge":
			for _, p := range f.merge(at, value) {
				all, merged = append(all, p), append(merged, true)
			}
		case key.form != scalar:
			f.Fail(at, "a key must be text: quote it, or the value that holds it")
		case y.Style&yaml.FlowStyle != 0 && value.form == null && entry[1].Value == "":
			// The key is not shown, since it may be the tail of a secret.
			f.Fail(at, "an entry in {…} has no value: put a space after each colon, and quote a value that holds a comma")
		case written[key.text] != 0:
			f.Fail(at, "the key %s is already on line %d: remove one of the two", quoteKey(key.text), written[key.text])
		default:
			value.comments = append(f.source.commentsBetween(entry[0], entry[1]), value.comments...)
			f.checkComments(key.text, value)
			written[key.text] = at.Line
			all, merged = append(all, pair{key.text, at.Line, value}), append(merged, false)
		}
	}
	var kept []pair
	for i, p := range all {
		if !merged[i] || written[p.key] == 0 {
			kept, written[p.key] = append(kept, p), p.line
		}
	}
	return kept
}

func (f *flattener) merge(at At, value *node) (pairs []pair) {
	sources := []*node{value}
	if value.form == list {
		sources = value.items
	}
	for _, source := range sources {
		if source.form != mapping {
			f.Fail(at, "<< merges a mapping or a list of them, as in <<: *defaults")
		}
		pairs = append(pairs, source.pairs...)
	}
	return pairs
}
