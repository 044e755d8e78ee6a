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

// List returns the JSON array of the pieces.
func List(pieces []json.RawMessage) json.RawMessage {
	size := len("[]")
	for _, piece := range pieces {
		size += len(piece) + 1
	}
	list := append(make(json.RawMessage, 0, size), '[')
	for i, piece := range pieces {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, piece...)
	}
	return append(list, ']')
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
