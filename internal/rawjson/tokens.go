package rawjson

import (
	"iter"
	"strings"
)

// tokens yields the strings, numbers, braces and colons of a value, as they are written.
// It allocates nothing, which [encoding/json.Decoder] does for each token.
func tokens(value []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(value) > 0 {
			length := 1
			switch c := value[0]; {
			case c == '"':
				length = stringLength(value)
			case startsNumber(c):
				length = numberLength(value)
			case c != '{' && c != '}' && c != ':':
				value = value[1:]
				continue
			}
			if !yield(value[:length]) {
				return
			}
			value = value[length:]
		}
	}
}

func stringLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func startsNumber(c byte) bool { return c == '-' || c >= '0' && c <= '9' }

func numberLength(text []byte) (n int) {
	for n < len(text) && (startsNumber(text[n]) || strings.IndexByte(".eE+", text[n]) >= 0) {
		n++
	}
	return n
}
