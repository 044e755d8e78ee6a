package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	longRun      = regexp.MustCompile(`[a-zA-Z0-9]{12,}`)
	changeOfKind = regexp.MustCompile(`[a-z][A-Z]|[A-Z]{2}[a-z]|[a-zA-Z][0-9]|[0-9][a-zA-Z]`)
	// isProse matches a value with a space, and a file's name.
	isProse = regexp.MustCompile(` |\.[a-z][a-z0-9]{1,4}$`)
	uuid    = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

const (
	// randomRunLength is the length from which any run of letters and digits looks random.
	randomRunLength = 24
	// jumbledLength is the length from which a value looks random if it has jumbledChanges.
	jumbledLength = 16
	// jumbledChanges is a number of changes between small letters, capitals and digits.
	jumbledChanges = 4
)

// looksRandom reports whether a machine seems to have made a value.
func looksRandom(value string) bool {
	if isProse.MatchString(value) || isMostlyWords(value) {
		return false
	}
	const digits = "0123456789"
	for _, run := range longRun.FindAllString(value, -1) {
		mixed := strings.ContainsAny(run, digits) && strings.Trim(run, digits) != ""
		if mixed || len(run) >= randomRunLength {
			return true
		}
	}
	// Punctuation can cut base64 into short runs.
	hasBothCases := strings.ToLower(value) != value && strings.ToUpper(value) != value
	changes := len(changeOfKind.FindAllString(value, -1))
	isJumbled := hasBothCases && len(value) >= jumbledLength && changes >= jumbledChanges
	return isJumbled || uuid.MatchString(value)
}

var (
	letters         = regexp.MustCompile(`[A-Z]?[a-z]+`)
	unpronounceable = regexp.MustCompile(`(?i)^[^aeiouy]+$|[^aeiouy]{5}`)
	alphanumeric    = regexp.MustCompile(`[a-zA-Z0-9]`)
)

// isMostlyWords reports a value such as AddOAuth2LoginFlow, of which three quarters can be read aloud.
func isMostlyWords(value string) bool {
	inWords := 0
	for _, word := range letters.FindAllString(value, -1) {
		if len(word) >= 3 && !unpronounceable.MatchString(word) {
			inWords += len(word)
		}
	}
	return 4*inWords >= 3*len(alphanumeric.FindAllString(value, -1))
}

var (
	punctuation = regexp.MustCompile(`[\s_./\\:,'-]+`)
	// textPart matches anything short, or a word, a number, or one after the other.
	textPart = regexp.MustCompile(`^(.{0,7}|\pL*[0-9]{0,11})$`)
	// plainValue matches a short word, or a short number such as 2024, 1.25 or 2024-03-01.
	plainValue = regexp.MustCompile(`^(\pL{1,11}|[0-9][0-9.-]{0,10})$`)
)

// couldBeText reports a value that a result could hold by chance: words, numbers, a slug or a path.
func couldBeText(value string) bool {
	isOdd := func(part string) bool { return !textPart.MatchString(part) }
	return !looksRandom(value) && !slices.ContainsFunc(punctuation.Split(value, -1), isOdd)
}

var switches = strings.Fields(`
	true false yes no y n on off 0 1 -1 enable enabled disable disabled always never
	none null nil ~ - n/a undefined unset empty blank
	auto automatic default generate random required optional
	open public anonymous insecure skip noauth no-auth no_auth notoken no-token no_token`)

// IsSwitch reports a word that people write to turn a setting on or off, and so is nobody's secret.
func IsSwitch(value string) bool {
	// Some files of variables keep a value's quotes.
	return slices.Contains(switches, strings.ToLower(strings.Trim(value, `"'`)))
}

// stockPasswords are those that everyone knows. Results are full of these words.
var stockPasswords = []string{"password", "postgres", "mysql", "admin", "root", "guest", "test", "example"}

func isEverydayValue(value string) bool {
	return IsSwitch(value) || slices.Contains(stockPasswords, strings.ToLower(value))
}

// isExistingPath tells the place of a key from a key in base64 that begins with a slash.
func isExistingPath(value string) bool {
	if !filepath.IsAbs(value) {
		return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
	}
	_, err := os.Stat(value)
	return err == nil
}
