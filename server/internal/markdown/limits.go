package markdown

import "strings"

// A model may write anything, and a few shapes of text cost the parser or the page far more than their length.
// These bounds are well above any reply that is meant to be read.
const (
	// MostBytes is the longest text that is parsed. It has room for a reply of 64,000 tokens.
	MostBytes = 300 << 10
	// mostCells bounds a text's lines times its widest row, since each short row of a table is filled up.
	mostCells = 200_000
	// mostPairs bounds the pairs of marks, such as * and [, that share a paragraph. The parser may try each pair.
	mostPairs = 100_000_000
	// mostDepth bounds how deeply quotes, lists and emphasis nest.
	mostDepth = 40
	// mostHrefBytes bounds the addresses of all links, since a short reference can repeat a long address.
	mostHrefBytes = 1 << 20
)

func isCheapToParse(source string) bool {
	if len(source) > MostBytes {
		return false
	}
	// These are of the present paragraph or table.
	var lines, columns, marks int
	// These are of all that came before it.
	var cells, pairs int
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\r\n") == "" {
			cells += lines * columns
			pairs += marks * marks
			lines, columns, marks = 0, 0, 0
			continue
		}
		lines++
		columns = max(columns, strings.Count(line, "|"))
		for _, mark := range []string{"*", "_", "~", "[", "<", "`"} {
			marks += strings.Count(line, mark)
		}
		if cells+lines*columns > mostCells || pairs+marks*marks > mostPairs || nestingOf(line) > mostDepth {
			return false
		}
	}
	return true
}

// nestingOf counts the marks of quotes and lists that begin a line.
func nestingOf(line string) (depth int) {
	prefix := strings.TrimSuffix(line, strings.TrimLeft(line, ">-+*0123456789.) \t"))
	for word := range strings.FieldsSeq(prefix) {
		depth += strings.Count(word, ">")
		if strings.ContainsAny(word[len(word)-1:], "-+*.)") {
			depth++
		}
	}
	return depth
}
