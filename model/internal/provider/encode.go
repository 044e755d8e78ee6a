package provider

import (
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// A request is made by encoding each message by itself, and joining the pieces
// without reading them again.

// Splice returns a piece of JSON between two others.
func Splice(before string, piece json.RawMessage, after string) json.RawMessage {
	return slices.Concat([]byte(before), piece, []byte(after))
}

// CutText cuts text after about n bytes, where a character ends. A stored
// layout may no longer fit its text, which is then still sent whole.
func CutText(text string, n int) (before, after string) {
	n = min(max(n, 0), len(text))
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n++
	}
	return text[:n], text[n:]
}
