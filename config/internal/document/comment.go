package document

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// proseKeys hold sentences, in which a # may well be meant as text.
var proseKeys = []string{"instructions", "description", "title"}

// comment is a comment that directly follows an unquoted value. Its zero value is none.
type comment struct {
	line int
	// joined reports that a word follows the # with no space, as in #billing.
	joined bool
	// midSentence reports that only one space parts the # from a sentence that has not ended.
	midSentence bool
}

// checkComment refuses a value whose comment may be the rest of its text.
// Outside prose, only a #word after several words is in doubt.
func (f *flattener) checkComment(key string, value *node) {
	c := value.comment
	inDoubt := c.joined && strings.Contains(value.text, " ")
	if slices.Contains(proseKeys, key) {
		inDoubt = c.joined || c.midSentence
	}
	if inDoubt {
		f.Fail(At{Line: c.line}, "a # begins a comment, which cuts the text short here: put the text in quotes "+
			"or, if it is a comment, write two spaces before the # and one after it")
	}
}

// sourceText is a file as the parser counts it, in lines and characters.
type sourceText struct {
	runes      []rune
	lineStarts []int
}

func newSourceText(source []byte) sourceText {
	// The parser reports text that cannot be decoded.
	decoded, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), source)
	s := sourceText{runes: []rune(strings.ReplaceAll(string(decoded), "\r\n", "\n")), lineStarts: []int{0}}
	for i, r := range s.runes {
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

// commentAfter finds the comment that follows a scalar on its last line, or that stands
// where its next line would. The parser does not say how a comment is spaced.
func (s sourceText) commentAfter(y *yaml.Node) comment {
	if y.Style != 0 || y.Line < 1 || y.Line > len(s.lineStarts) {
		return comment{}
	}
	end := s.endOf(y)
	hash := s.skip(end, unicode.IsSpace)
	if s.at(hash) != '#' {
		return comment{}
	}
	line := s.lineAt(hash)
	sameLine := line == s.lineAt(end)
	if !sameLine && hash-s.lineStarts[line-1] < s.continuationIndent(y) {
		return comment{}
	}
	next := s.at(hash + 1)
	sentenceEnded := y.Value == "" || strings.ContainsRune(".!?。}", s.at(end-1))
	return comment{
		line:        line,
		joined:      unicode.IsLetter(next) || unicode.IsDigit(next),
		midSentence: sameLine && hash == end+1 && s.at(end) == ' ' && !sentenceEnded,
	}
}

// endOf returns the place after an unquoted scalar. Its words are as they were written,
// and only the space between them has been folded.
func (s sourceText) endOf(y *yaml.Node) int {
	end := s.lineStarts[y.Line-1] + y.Column - 1
	if y.Anchor != "" {
		end += len([]rune("&" + y.Anchor))
	}
	for word := range strings.FieldsSeq(y.Value) {
		end = s.skip(end, unicode.IsSpace) + len([]rune(word))
	}
	return end
}

// continuationIndent is the least indentation of a line that looks like more of a scalar.
func (s sourceText) continuationIndent(y *yaml.Node) int {
	start := s.lineStarts[y.Line-1]
	indent := s.skip(start, func(r rune) bool { return r == ' ' || r == '-' }) - start
	if indent == y.Column-1 {
		return indent
	}
	return indent + 1 // The line begins with the scalar's key.
}

func (s sourceText) skip(i int, over func(rune) bool) int {
	for over(s.at(i)) {
		i++
	}
	return i
}

// at is 0 outside the text.
func (s sourceText) at(i int) rune {
	if i < 0 || i >= len(s.runes) {
		return 0
	}
	return s.runes[i]
}

func (s sourceText) lineAt(i int) int {
	line, _ := slices.BinarySearch(s.lineStarts, i+1)
	return line
}
