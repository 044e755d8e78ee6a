// Package screen prepares text for a person to read: it removes what would
// control a terminal, and lays out colour, tables, commands and JSON.
package screen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/legion-go/legion/internal/text"
)

// controlsTerminal reports whether r can move a terminal's cursor or reorder its text.
func controlsTerminal(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Clean removes control and bidirectional characters, but for newlines and tabs.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if controlsTerminal(r) {
			return -1
		}
		return r
	}, s)
}

// Line cleans s and puts it on one line of at most n characters.
func Line(s string, n int) string {
	// Only the start of a long text is cleaned. It has room for wide characters, and for space that is folded away.
	const bytesPerCharacter = 8
	head := text.Prefix(s, bytesPerCharacter*n)
	runes := []rune(strings.Join(strings.Fields(Clean(head)), " "))
	if len(runes) <= n && len(head) == len(s) {
		return string(runes)
	}
	return string(runes[:min(len(runes), n-1)]) + "…"
}

// Indent cleans s and starts each of its lines with prefix, so that none can pass for the program's own.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(Clean(s), "\n"), "\n", "\n"+prefix)
}

// invisible reports whether a person could miss r, or take it for a plain space.
func invisible(r rune) bool { return !text.IsInk(r) && r != ' ' && r != '\n' && r != '\t' }

// Visible spells out invisible characters, and those that [Clean] would remove,
// as JSON's escapes. The value of JSON text stays the same.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if !invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Escape is [Visible] for bytes.
func Escape(encoded []byte) []byte { return []byte(Visible(string(encoded))) }

// JSON returns v as one line that is safe to show.
func JSON[T any](v T) []byte { return append(Escape(text.Marshal(v)), '\n') }

// Value returns all of a JSON value, on one line if that is short.
func Value(raw json.RawMessage) string {
	const longestLine = 100
	if len(raw) > longestLine {
		var indented bytes.Buffer
		if err := json.Indent(&indented, raw, "", "  "); err == nil {
			raw = indented.Bytes()
		}
	}
	return Visible(string(raw))
}

// plainWord has no tilde where a shell would expand it: at the start, or after an equals sign or a colon.
var plainWord = regexp.MustCompile(`^(?:[\w@%+=:,./-]|\w~)+$`)

// Quote returns s as one word of a shell command.
func Quote(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns, for example, "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
