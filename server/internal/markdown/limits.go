package markdown

import "strings"

// A model may write anything, and a few shapes of text cost the parser or the page far more than their length.
// These bounds are well above any reply that is meant to be read.
const (
	// MostBytes is the longest text that is parsed. It has room for a reply of 64,000 tokens.
	MostBytes = 300 << 10
	// mostCells bounds a text's lines times its widest row, since each short row of a table is filled up.
	mostCells = 30_000
	// mostPairs bounds the pairs of marks, such as * and [, that share a paragraph. The parser may try each pair.
	mostPairs = 100_000_000
	// mostScanned bounds the bytes that are read to find what closes a link, a tag or code, which may be nothing.
	mostScanned = 50_000_000
	// mostNodes bounds what the page has to draw.
	mostNodes = 40_000
	// mostDepth bounds how deeply quotes, lists and emphasis nest.
	mostDepth = 40
	// mostHrefBytes bounds the addresses of all links, since a short reference can repeat a long address.
	mostHrefBytes = 1 << 20
)

// block is a paragraph or a table, or so much of one as has been read.
type block struct{ lines, columns, bytes, marks, openers int }

// cost is what some blocks may cost the parser.
type cost struct{ cells, pairs, scanned int }

func (c cost) plus(b block) cost {
	return cost{
		cells:   c.cells + b.lines*b.columns,
		pairs:   c.pairs + b.marks*b.marks,
		scanned: c.scanned + b.openers*b.bytes,
	}
}

func isCheapToParse(source string) bool {
	if len(source) > MostBytes {
		return false
	}
	var before cost
	var present block
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\r\n") == "" {
			before = before.plus(present)
			present = block{}
			continue
		}
		openers := countAny(line, "[<`")
		present.lines++
		present.columns = max(present.columns, strings.Count(line, "|"))
		present.bytes += len(line)
		present.marks += openers + countAny(line, "*_~")
		present.openers += openers
		c := before.plus(present)
		if c.cells > mostCells || c.pairs > mostPairs || c.scanned > mostScanned || nestingOf(line) > mostDepth {
			return false
		}
	}
	return true
}

func countAny(line, marks string) (n int) {
	for _, mark := range marks {
		n += strings.Count(line, string(mark))
	}
	return n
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
