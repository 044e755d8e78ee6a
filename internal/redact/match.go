package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	mark = "[redacted]"
	// shortestSecret keeps values such as "1" or "eu" from being struck out of everything.
	shortestSecret = 4
)

// matcher finds secrets in text. Its zero value finds none.
type matcher struct {
	// secrets are longest first, so that one that begins another does not leave the other's tail.
	secrets []string
	// mayBegin holds the bytes that a spelling of a secret can begin with.
	mayBegin *[256]bool
	// sparesWords leaves a secret that is a short word or number alone inside a longer one.
	sparesWords bool
}

func newMatcher(secrets []string) matcher {
	var forms []string
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
			continue
		}
		// JSON doubles a backslash, and JSON inside a string doubles it again.
		for _, backslash := range []string{`\`, `\\`, `\\\\`} {
			forms = append(forms, strings.ReplaceAll(secret, `\`, backslash))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	m := matcher{secrets: slices.Compact(forms), mayBegin: new([256]bool)}
	for _, first := range []byte(escapeStarts) {
		m.mayBegin[first] = true
	}
	for _, secret := range m.secrets {
		m.mayBegin[secret[0]] = true
	}
	return m
}

func (m matcher) strike(text string) string {
	if len(m.secrets) == 0 {
		return text
	}
	var struck strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		if !m.mayBegin[text[i]] {
			continue
		}
		if length := m.lengthAt(text, i); length > 0 {
			struck.WriteString(text[copied:i])
			struck.WriteString(mark)
			copied = i + length
			i = copied - 1
		}
	}
	if copied == 0 {
		return text
	}
	struck.WriteString(text[copied:])
	return struck.String()
}

// lengthAt returns the length of the secret that begins at text[start], or zero.
func (m matcher) lengthAt(text string, start int) int {
	escaped, _ := unescape(text[start:])
	for _, secret := range m.secrets {
		if first, _ := utf8.DecodeRuneInString(secret); secret[0] != text[start] && first != escaped {
			continue
		}
		rest, found := cutSpelling(text[start:], secret)
		if !found {
			continue
		}
		if m.sparesWords && shortWord.MatchString(secret) && touchesWord(text[:start], rest) {
			continue
		}
		return len(text) - start - len(rest)
	}
	return 0
}

// cutSpelling returns what follows secret, if text begins with it. Any of its characters may be escaped.
func cutSpelling(text, secret string) (rest string, found bool) {
	for secret != "" {
		next, size := utf8.DecodeRuneInString(secret)
		escaped, length := unescape(text)
		isLiteral := strings.HasPrefix(text, secret[:size])
		switch {
		case escaped == next && isLiteral:
			// The secret has a character that begins escapes, so "%25" may be one character or three.
			if rest, found := cutSpelling(text[length:], secret[size:]); found {
				return rest, true
			}
			length = size
		case isLiteral:
			length = size
		case escaped != next:
			return "", false
		}
		text, secret = text[length:], secret[size:]
	}
	return text, true
}

var (
	shortWord    = regexp.MustCompile(`^([a-zA-Z]{1,11}|[0-9]{1,11})$`)
	endsInEscape = regexp.MustCompile(`(\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2})$`)
)

// touchesWord reports a letter or a digit at the end of before or at the start of after.
func touchesWord(before, after string) bool {
	if after != "" && isLetterOrDigit(rune(after[0])) {
		return true
	}
	before = before[max(len(before)-len(`\u0000`), 0):]
	return before != "" && isLetterOrDigit(rune(before[len(before)-1])) && !endsInEscape.MatchString(before)
}

func isLetterOrDigit(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
