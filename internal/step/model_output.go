package step

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/text"
)

var (
	// thinking matches a reply up to the end of the model's thinking.
	thinking = regexp.MustCompile(`(?is)^.*</(think|thinking|thought|reasoning)>`)
	// unfinishedThinking matches what is left of a reply whose thinking never ended.
	unfinishedThinking = regexp.MustCompile(`(?i)^\s*<(think|thinking|thought|reasoning)>`)
	// fenced matches a reply that is one Markdown code block.
	fenced = regexp.MustCompile("(?is)^\\s*```(?:json\\w*)?(.*)```\\s*$")
	// meantAsJSON tells the start of broken JSON from a bracket in a sentence.
	meantAsJSON = regexp.MustCompile(`^[\[\s]*(\{\s*("|'|\w+\s*:)|")`)
)

// resultOf returns a turn's result for the model's last reply. Under an output
// schema that is the one JSON value in the reply, whatever is said before or after it.
func (d *Definition) resultOf(reply string) (json.RawMessage, error) {
	if d.output == nil {
		return text.Marshal(reply), nil
	}
	// A code block may be around the thinking, or come after it.
	reply = unwrap(reply, fenced, "$1")
	reply = unwrap(reply, thinking, "")
	reply = unwrap(reply, fenced, "$1")
	result, err := d.conform([]byte(strings.TrimSpace(reply)), d.output)
	if err == nil || json.Valid([]byte(reply)) || unfinishedThinking.MatchString(reply) {
		return result, err
	}
	// Objects come first, since a sentence may hold a list such as [1], but seldom an object.
	values, lists := valuesIn(reply)
	if len(values) == 0 {
		values = lists
	}
	switch {
	case len(values) == 0:
		return nil, err
	case len(values) > 1:
		return nil, errors.New("more than one JSON value")
	case isMidSentence(values[0], reply):
		return nil, errors.New("a sentence that only mentions JSON")
	default:
		return d.conform([]byte(values[0]), d.output)
	}
}

// unwrap replaces what matches a pattern, unless the reply is JSON already.
func unwrap(reply string, pattern *regexp.Regexp, replacement string) string {
	if json.Valid([]byte(reply)) {
		return reply
	}
	return pattern.ReplaceAllString(reply, replacement)
}

// isMidSentence reports that a sentence goes on around a value, as in "I would have
// returned {…} if". It may then say the opposite of the value.
func isMidSentence(value, reply string) bool {
	const padding = " \t\r`*\uFEFF"
	before, after, _ := strings.Cut(reply, value)
	before = strings.TrimRight(before, padding)
	after = strings.TrimLeft(after, padding)
	beginsSentence := before == "" || strings.ContainsAny(before[len(before)-1:], "\n.:!?>")
	endsLine := after == "" || after[0] == '\n'
	return !beginsSentence && !endsLine
}

// valuesIn returns the outermost JSON objects and lists in a text, each once. A list
// of objects counts as an object. If any JSON in the text is broken there are none,
// since a part of that could pass for the whole.
func valuesIn(s string) (objects, lists []string) {
	for {
		start := strings.IndexAny(s, "{[")
		if start < 0 {
			return slices.Compact(objects), slices.Compact(lists)
		}
		s = s[start:]
		var value json.RawMessage
		err := json.NewDecoder(strings.NewReader(s)).Decode(&value)
		syntax, isProse := errors.AsType[*json.SyntaxError](err)
		switch {
		case err == nil && slices.Contains(value, '{'):
			objects = append(objects, string(value))
			s = s[len(value):]
		case err == nil:
			lists = append(lists, string(value))
			s = s[len(value):]
		case isProse && !meantAsJSON.MatchString(s):
			s = s[max(syntax.Offset-1, 1):]
		default:
			return nil, nil
		}
	}
}
