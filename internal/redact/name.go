package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// These match a name that [wordsOf] has spelt, such as "x_api_key".
var (
	// Names run words together, as PGPASSWORD does, but BYPASS is no pass.
	secretName = regexp.MustCompile(`(token|secret|password|passwd|passphrase|credentials?|authorization|cookie|` +
		`signature|(api|access|private|secret)_?key|(^|_)(pass|pwd|pat|sig|creds?))$`)
	// A key may open a lock, or only sort a table.
	keyName       = regexp.MustCompile(`(^|_)(key|auth)$`)
	hasSecretWord = regexp.MustCompile(`(^|_)(key|auth|token|secret|password)s?(_|$)`)
	// A name such as KEY_ID or TOKEN_URL says something about a secret, and is none.
	labelName = regexp.MustCompile(`(^|_)(id|name|arn)$`)
	placeName = regexp.MustCompile(`(^|_)(url|uri|endpoint|host|file|dir)$`)

	wordBreak  = regexp.MustCompile(`([a-z0-9])([A-Z])|[^a-zA-Z0-9]+`)
	plainWords = regexp.MustCompile(`^[a-zA-Z_. -]{0,15}$`)
)

const digits = "0123456789"

// wordsOf returns a name in lower case, with '_' between its words.
func wordsOf(name string) string {
	return strings.Trim(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_${2}")), "_")
}

// byName returns value, or its secret parts, if its name says that it is a secret.
func byName(name, value string) []string {
	name, value = wordsOf(name), strings.TrimSpace(value)
	switch {
	case !namesSecret(name, value), isEverydayValue(value), isExistingPath(value):
		return nil
	case strings.HasSuffix(name, "authorization"):
		if _, afterScheme, ok := strings.Cut(value, " "); ok {
			return []string{strings.TrimSpace(afterScheme)}
		}
	case strings.HasSuffix(name, "cookie"):
		parts := []string{value}
		for cookie := range strings.SplitSeq(value, ";") {
			if _, part, _ := strings.Cut(cookie, "="); mayBeKey(part) {
				parts = append(parts, part)
			}
		}
		return parts
	}
	return []string{value}
}

func namesSecret(name, value string) bool {
	switch {
	case secretName.MatchString(name):
		return true
	case keyName.MatchString(name):
		return mayBeKey(value)
	case labelName.MatchString(name), placeName.MatchString(name):
		return false
	}
	return hasSecretWord.MatchString(name) && looksRandom(value)
}

var generated = regexp.MustCompile(`^[a-zA-Z0-9][\w+=-]{23,}$`)

// looksLikeKey reports one long word with both cases and digits. A UUID or a commit has only one case.
func looksLikeKey(value string) bool {
	hasBothCases := strings.ToLower(value) != value && strings.ToUpper(value) != value
	return generated.MatchString(value) && hasBothCases && strings.ContainsAny(value, digits) && looksRandom(value)
}

func mayBeKey(value string) bool { return len(value) >= 8 && !plainWords.MatchString(value) }

// looksRandom reports a run of 12 letters and digits that has both, or of 24 of either.
func looksRandom(value string) bool {
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isLetterOrDigit(r) }) {
		mixed := strings.ContainsAny(run, digits) && strings.Trim(run, digits) != ""
		if len(run) >= 24 || len(run) >= 12 && mixed {
			return true
		}
	}
	return false
}

// everydayValues are switches, and the passwords that everyone knows. Results are full of these words.
var everydayValues = []string{
	"true", "false", "none", "null", "auto", "default", "required", "optional", "enabled", "disabled",
	"password", "postgres", "mysql", "admin", "root", "guest", "test", "example",
}

func isEverydayValue(value string) bool {
	return slices.Contains(everydayValues, strings.ToLower(value))
}

// isExistingPath tells the place of a key from a key in base64 that begins with a slash.
func isExistingPath(value string) bool {
	if !filepath.IsAbs(value) {
		return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
	}
	_, err := os.Stat(value)
	return err == nil
}
