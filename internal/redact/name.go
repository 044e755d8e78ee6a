package redact

import (
	"regexp"
	"strings"
)

// A hint is how strongly a name says that its value is a secret.
type hint int

const (
	// notSecret is for a name such as KEY_ID or SORT_KEY, which only sounds like a secret's.
	notSecret hint = iota
	// noHint is for a name such as REGION.
	noHint
	// secretIfRandom is for a name such as STRIPE_KEY: a key may open a lock, or only name a file.
	secretIfRandom
	// secretUnlessText is for a name such as PASSWORD_BILLING, which is built as PASSWORD_POLICY is.
	secretUnlessText
	// alwaysSecret is for a name such as DB_PASSWORD.
	alwaysSecret
)

// secretWords may end a longer word, as in PGPASSWORD. The short ones may not, since BYPASS is no pass.
const secretWords = `(token|secret|password|passwd|passphrase|credentials?|authorization|cookie|` +
	`(api|access|private|secret)_?key|(^|_)(pass|pwd?|pat|creds?)|^sig)`

// These match a name that [wordsOf] has spelt, such as "x_api_key".
var (
	endsInSecretWord = regexp.MustCompile(secretWords + `$`)
	hasSecretWord    = regexp.MustCompile(secretWords + `_`)
	hasKeyWord       = regexp.MustCompile(`(key|(^|_)auth|token|secret|password)s?(_|$)|` +
		`(^|_)(access|code|appid|signature|sig|session|salt|jwt|bearer|license)$`)

	// variant is what tells one secret from its like, as in TOKEN_2 and PASSWORD_PROD.
	variant = regexp.MustCompile(`(_?[0-9]+|_v[0-9]+|` +
		`_(prod|production|live|stage|staging|dev|development|test|qa|local|old|new|ro|rw|admin|value))+$`)
	// harmlessName is that of an id, a place, or a key that finds data.
	harmlessName = regexp.MustCompile(`(^|_)(id|name|arn|commit|sha|hash|ref|version|etag|match|traceparent|` +
		`tenant|account|org|organization|project|workspace|url|uri|endpoint|host|file|dir|` +
		`(sort|partition|row|cache|object|idempotency|public)_key)$`)
	// otherSense is a name in which a secret word may mean a count, a cursor or a switch.
	otherSense = regexp.MustCompile(`(^|_)(max|min|per|page|next|continuation|start|stop|end|eos|bos|pad)_?token$|` +
		`^(no|use|ask|has|show|skip|require)_`)

	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[^a-zA-Z0-9]+`)
)

// wordsOf returns a name in lower case, with '_' between its words, and without its [variant].
func wordsOf(name string) string {
	words := strings.Trim(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_${2}")), "_")
	return variant.ReplaceAllString(words, "")
}

func hintOf(name string) hint {
	words := wordsOf(name)
	switch {
	case harmlessName.MatchString(words):
		return notSecret
	case endsInSecretWord.MatchString(words) && !otherSense.MatchString(words):
		return alwaysSecret
	case hasSecretWord.MatchString(words):
		return secretUnlessText
	case hasKeyWord.MatchString(words):
		return secretIfRandom
	}
	return noHint
}

// marks reports whether a value under a name with this hint is a secret.
func (h hint) marks(value string) bool {
	switch h {
	case alwaysSecret:
		return !isEverydayValue(value)
	case secretUnlessText:
		return !couldBeText(value)
	case secretIfRandom:
		return looksRandom(value)
	default:
		return false
	}
}

// byName returns value, or its secret parts, if its name says that it is a secret.
func byName(name, value string) []string {
	value = strings.TrimSpace(value)
	switch words := wordsOf(name); {
	case !hintOf(name).marks(value), isExistingPath(value):
		return nil
	case strings.HasSuffix(words, "authorization"):
		if _, afterScheme, ok := strings.Cut(value, " "); ok {
			return []string{strings.TrimSpace(afterScheme)}
		}
	case strings.HasSuffix(words, "cookie"):
		parts := []string{value}
		for cookie := range strings.SplitSeq(value, ";") {
			cookieName, part, _ := strings.Cut(cookie, "=")
			if max(hintOf(cookieName), secretUnlessText).marks(part) {
				parts = append(parts, part)
			}
		}
		return parts
	}
	return []string{value}
}
