package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// escapeStarts are the bytes that an escape can begin with.
	escapeStarts = `\%+&`
	noEscape     = -1
	// mostBackslashes is how many precede a quote in JSON that is nested in strings three deep.
	mostBackslashes = 7
)

// unescape returns the character that text begins with an escape of, and the
// escape's length. It knows those of JSON, URLs and HTML.
func unescape(text string) (r rune, length int) {
	if text == "" {
		return noEscape, 0
	}
	switch text[0] {
	case '\\':
		return unescapeJSON(text)
	case '%':
		return unescapeURL(text)
	case '&':
		return unescapeHTML(text)
	case '+':
		return ' ', 1
	}
	return noEscape, 0
}

func unescapeJSON(text string) (r rune, length int) {
	r, length = unescapeUTF16(text)
	if utf16.IsSurrogate(r) {
		low, lowLength := unescapeUTF16(text[length:])
		return utf16.DecodeRune(r, low), length + lowLength
	}
	return r, length
}

// unescapeUTF16 takes several backslashes for one, since JSON inside a JSON string has each doubled.
func unescapeUTF16(text string) (r rune, length int) {
	slashes := 0
	for slashes < min(len(text), mostBackslashes) && text[slashes] == '\\' {
		slashes++
	}
	if rest := text[slashes:]; slashes > 0 && rest != "" {
		if i := strings.IndexByte(`"'/bfnrt`, rest[0]); i >= 0 {
			return rune("\"'/\b\f\n\r\t"[i]), slashes + 1
		}
		if rest[0] == 'u' && len(rest) >= len("u0000") {
			if unit, err := strconv.ParseUint(rest[1:5], 16, 16); err == nil {
				return rune(unit), slashes + len("u0000")
			}
		}
	}
	return noEscape, 0
}

func unescapeURL(text string) (r rune, length int) {
	var decoded []byte
	for !utf8.FullRune(decoded) {
		if len(text) < length+len("%00") || text[length] != '%' {
			return noEscape, 0
		}
		b, err := strconv.ParseUint(text[length+1:length+3], 16, 8)
		if err != nil {
			return noEscape, 0
		}
		decoded = append(decoded, byte(b))
		length += len("%00")
	}
	r, _ = utf8.DecodeRune(decoded)
	return r, length
}

func unescapeHTML(text string) (r rune, length int) {
	length = strings.IndexByte(text[:min(len(text), len("&#x10FFFF;"))], ';') + 1
	decoded := html.UnescapeString(text[:length])
	if r, size := utf8.DecodeRuneInString(decoded); size > 0 && size == len(decoded) {
		return r, length
	}
	return noEscape, 0
}
