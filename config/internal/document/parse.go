// Package document reads YAML into typed structs that remember where each value
// was written, and derives a JSON Schema from the same structs. A value is
// converted, and its variables are expanded, only when it is read.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// parse returns the tree of the one document in source. It is nil if source is too broken to have one.
func parse(r *Reader, source []byte) *node {
	root := &node{form: null, line: 1}
	text := newSourceText(source)
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			line, cause := explainSyntax(source, err)
			r.Fail(At{Line: line}, "%s", cause)
			return nil
		}
		f := flattener{Reader: r, source: text, budget: maxExpanded}
		switch next := f.flatten(doc.Content[0], 0); {
		case f.stopped:
			return nil
		case next.form == null:
			// An empty document, such as one after a closing ---, does not count.
		case root.form == null:
			root = next
		default:
			r.Fail(At{Line: doc.Line}, "a second YAML document begins here: remove the --- line")
			return root
		}
	}
}

// explainSyntax rewords the parser's error. It quotes nothing, since any line may hold a secret.
// It has to go by the wording, since the parser gives its causes no types.
func explainSyntax(source []byte, err error) (line int, cause string) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 1, "not valid YAML"
	}
	if e.Stage == yaml.ReaderStage {
		return 1 + bytes.Count(source[:min(e.Mark.Index, len(source))], []byte("\n")),
			"a character here is not UTF-8 or is a control character: save the file as UTF-8 text"
	}
	line = max(e.Mark.Line, 1)
	cause = e.Message
	unfinished := strings.Contains(cause, "end of stream") || strings.Contains(cause, "expected ':'")
	switch from := e.ContextMark.Line; {
	case strings.HasPrefix(cause, "unknown anchor"):
		cause = "an alias names no anchor above it"
	case from > 0 && unfinished:
		line = from
	case from > 0 && from < line && strings.Contains(e.ContextMsg, "flow"):
		cause += fmt.Sprintf(" (%s that begins on line %d)", e.ContextMsg, from)
	}
	// Without its space a key runs on as text, and the parser notices only at the next key.
	for _, n := range []int{keyBefore(source, line), line} {
		if strings.Contains(lineOf(source, n), ":\u00a0") {
			return n, "not valid YAML: a no-break space follows the colon: type an ordinary space"
		}
	}
	return line, "not valid YAML: " + cause + syntaxRemedy(cause, lineOf(source, line))
}

// unquotedCron matches a cron expression that begins with a character which means something else in YAML.
var unquotedCron = regexp.MustCompile(`\bcron: +[*@]`)

func syntaxRemedy(cause, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	has := func(words string) bool { return strings.Contains(cause, words) }
	switch {
	case strings.Contains(indent, "\t"):
		return ": indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return ": remove the ``` lines"
	case unquotedCron.MatchString(line):
		return `: put the expression in quotes, as in cron: "*/5 * * * *"`
	case has("expected ','") && strings.Contains(line, "${"):
		return `: inside {…} or […], quote a value that holds a variable, as in "${NAME}"`
	case has("expected ','"):
		return ": close the bracket, or quote the value"
	case has("mapping values"):
		return `: quote a value that holds ": " or ends in ":", or check the indentation`
	case has("cannot start any token"), has("alias"):
		return ": quote a value that begins with @, %, * or `"
	case has("end of stream"):
		return ": close the quote"
	case has("escape"), has("hexadecimal"), has("hexdecimal"):
		return `: put a value that holds \ in single quotes`
	case has("expected key"), has("expected '-'"):
		return ": check the indentation and the quotes"
	case has("expected ':'"):
		return ": write key: value, with a space after the colon"
	}
	return ""
}

// keyBefore returns the last line before that one which is neither blank nor a comment.
func keyBefore(source []byte, line int) (last int) {
	n := 0
	for text := range bytes.Lines(source) {
		n++
		text = bytes.TrimSpace(text)
		if n < line && len(text) > 0 && text[0] != '#' {
			last = n
		}
	}
	return last
}

// lineOf returns line n, counted from 1, or "" if there is none.
func lineOf(source []byte, n int) string {
	for line := range bytes.Lines(source) {
		n--
		if n == 0 {
			return string(line)
		}
	}
	return ""
}
