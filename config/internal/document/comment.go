package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// proseKeys hold sentences, in which a # may well be meant as text.
var proseKeys = []string{"instructions", "description", "title", "message"}

// comment is a comment that stands where text of an unquoted value could.
type comment struct {
	line int
	// text runs from the # to the end of the line.
	text string
	// ownLine reports that nothing comes before the # on its line.
	ownLine bool
	// afterOneSpace reports that only one space parts the # from what comes before it.
	afterOneSpace bool
}

var (
	// hashWord matches the start of #billing, and not of a rule or a commented-out list item.
	hashWord = regexp.MustCompile(`^#[\pL\pN]`)
	// hashValue matches whatever has no space after its #, such as #billing or #/$defs/order.
	hashValue = regexp.MustCompile(`^#+[^#\s]`)
	// loneHashWord matches a line that is only #billing, and not a commented-out key.
	loneHashWord = regexp.MustCompile(`^#[\pL\pN][^\s:]*\s*$`)
	// heading matches a Markdown heading below the first level, which looks like any comment.
	heading = regexp.MustCompile(`^##+\s*[^#\s]`)
	// oneVariable matches a value that is all one variable.
	oneVariable = regexp.MustCompile(`^\$\{[^}]*\}$`)
)

// checkComments refuses a value if one of its comments may have been meant as text.
func (f *flattener) checkComments(key string, value *node) {
	for _, c := range value.comments {
		if !c.mayBeText(key, value) {
			continue
		}
		remedy := "write two spaces before the # and one after it"
		if c.ownLine {
			remedy = "write one # and a space"
		}
		harm := "cuts the text short"
		if value.form == null {
			harm = "leaves the value empty"
		}
		f.Fail(At{Line: c.line},
			"a # begins a comment, which %s here: put the text in quotes or, if it is a comment, %s", harm, remedy)
		return
	}
}

// mayBeText reports whether the writer may have meant the comment as part of the value.
func (c comment) mayBeText(key string, value *node) bool {
	// A # that is joined to what follows it, as in #billing, is seldom a comment.
	joined := hashValue.MatchString(c.text)
	if c.ownLine {
		joined = hashWord.MatchString(c.text)
	}
	switch {
	case slices.Contains(proseKeys, key):
		isWhole := oneVariable.MatchString(value.text) || endsSentence(value.text)
		midSentence := c.afterOneSpace && !isWhole
		return joined || heading.MatchString(c.text) || midSentence
	case value.form == null && c.ownLine:
		return loneHashWord.MatchString(c.text)
	case value.form == null:
		return joined
	}
	return joined && strings.Contains(value.text, " ")
}

// endsSentence reports whether text ends as a sentence does. "Quote the order no." does not count,
// since a # often follows that abbreviation.
func endsSentence(text string) bool {
	return strings.TrimRight(text, ".!?") != text && !strings.HasSuffix(strings.ToLower(text), " no.")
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
		if endsLine(r) {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

func endsLine(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) }

// commentsAfter finds the comments that follow an unquoted scalar on its last line, or that stand
// where its next lines would. The parser does not say how a comment is spaced.
func (s sourceText) commentsAfter(y *yaml.Node) []comment {
	// An empty value is not the same as a null that is spelled out.
	writtenNull := y.ShortTag() == "!!null" && y.Value != ""
	if !s.holdsUnquoted(y) || writtenNull {
		return nil
	}
	return s.commentsFrom(s.endOf(y), s.continuationIndent(y))
}

// commentsBetween finds the comments between a key of prose and unquoted text that begins below it.
func (s sourceText) commentsBetween(key, value *yaml.Node) []comment {
	if !slices.Contains(proseKeys, key.Value) || !s.holdsUnquoted(value) || value.Line <= key.Line {
		return nil
	}
	start := s.lineStarts[key.Line-1] + key.Column - 1
	colon := s.skip(start, func(r rune) bool { return r != ':' && r != 0 })
	return s.commentsFrom(colon+1, key.Column)
}

func (s sourceText) holdsUnquoted(y *yaml.Node) bool {
	return y.Kind == yaml.ScalarNode && y.Style == 0 && y.Line >= 1 && y.Line <= len(s.lineStarts)
}

// commentsFrom returns the comments that come next, up to a line with less than the given indentation.
func (s sourceText) commentsFrom(place, indent int) (all []comment) {
	for {
		hash := s.skip(place, unicode.IsSpace)
		line := s.lineAt(hash)
		ownLine := line != s.lineAt(place)
		outdented := ownLine && hash-s.lineStarts[line-1] < indent
		if s.at(hash) != '#' || outdented {
			return all
		}
		end := s.skip(hash, func(r rune) bool { return !endsLine(r) && r != 0 })
		all = append(all, comment{
			line:          line,
			text:          string(s.runes[hash:end]),
			ownLine:       ownLine,
			afterOneSpace: hash == place+1 && s.at(place) == ' ',
		})
		place = end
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

// skip returns the first place from i on whose character over does not accept.
func (s sourceText) skip(i int, over func(rune) bool) int {
	for over(s.at(i)) {
		i++
	}
	return i
}

// at returns the character at place i, or 0 outside the text.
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
