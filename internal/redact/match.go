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
	// wholeOnly holds the secrets that are left alone inside a longer word or number.
	wholeOnly map[string]bool
}

// newMatcher returns a matcher of secrets, and of values that may be secret. Two kinds match only as a whole
// word or number: a secret that is itself a short word or number, and a possible one that does not look random.
func newMatcher(secrets, possible []string) matcher {
	wholeOnly := map[string]bool{}
	for _, value := range possible {
		wholeOnly[value] = !looksRandom(value)
	}
	for _, secret := range secrets {
		wholeOnly[secret] = plainValue.MatchString(secret)
	}
	var forms []string
	for secret := range wholeOnly {
		if len(secret) < shortestSecret {
			continue
		}
		// JSON doubles a backslash, and JSON inside a string doubles it again.
		for _, backslash := range []string{`\`, `\\`, `\\\\`} {
			forms = append(forms, strings.ReplaceAll(secret, `\`, backslash))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	m := matcher{secrets: slices.Compact(forms), mayBegin: new([256]bool), wholeOnly: wholeOnly}
	for _, first := range []byte(escapeStarts) {
		m.mayBegin[first] = true
	}
	for _, secret := range m.secrets {
		m.mayBegin[secret[0]] = true
	}
	return m
}

func (m matcher) redact(text string) string {
	text = redactMadeTokens(text)
	if len(m.secrets) == 0 {
		return text
	}
	var redacted strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		if !m.mayBegin[text[i]] {
			continue
		}
		if length := m.lengthAt(text, i); length > 0 {
			redacted.WriteString(text[copied:i])
			redacted.WriteString(mark)
			copied = i + length
			i = copied - 1
		}
	}
	if copied == 0 {
		return text
	}
	redacted.WriteString(text[copied:])
	return redacted.String()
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
		if m.wholeOnly[secret] && isInsideWord(text[:start], secret, rest) {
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
	// Only scripts that put spaces between words show where a word ends.
	endsInWord     = regexp.MustCompile(`[\p{Latin}\p{Cyrillic}\p{Greek}0-9]$`)
	beginsWithWord = regexp.MustCompile(`^[\p{Latin}\p{Cyrillic}\p{Greek}0-9]`)
	endsInEscape   = regexp.MustCompile(`(\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2})$`)
	decimalPoint   = regexp.MustCompile(`^[0-9]\.[0-9]`)
)

// isInsideWord reports whether value is part of a longer word or number when it stands between before and after.
func isInsideWord(before, value, after string) bool {
	before = before[max(len(before)-len(`\u0000`), 0):]
	after = after[:min(len(after), utf8.UTFMax)]
	joinsBefore := continues(before, value) && !endsInEscape.MatchString(before)
	return joinsBefore || continues(value, after)
}

// continues reports whether right carries on a word or a number that left ends in.
func continues(left, right string) bool {
	if endsInWord.MatchString(left) && beginsWithWord.MatchString(right) {
		return true
	}
	// The point may be on either side.
	digitAt := len(strings.TrimSuffix(left, ".")) - 1
	return digitAt >= 0 && decimalPoint.MatchString(left[digitAt:]+right)
}
