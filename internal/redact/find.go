package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// InSetting returns the secrets in a named value, such as a header or an environment variable.
func InSetting(name, value string) []string {
	secrets := append(byName(name, value), InText(value)...)
	words := wordsOf(name)
	if looksLikeKey(value) && !labelName.MatchString(words) {
		secrets = append(secrets, value)
	}
	if strings.Contains(words, "hook") {
		secrets = append(secrets, randomPartsOfURL(value, value)...)
	}
	return secrets
}

// InSettings is [InSetting] of each.
func InSettings(settings map[string]string) (secrets []string) {
	for name, value := range settings {
		secrets = append(secrets, InSetting(name, value)...)
	}
	return secrets
}

// InVariable returns the secrets in a variable's value, which has become all or part of text.
// A variable in a URL often holds the part that makes the URL hard to guess.
func InVariable(name, value, text string) []string {
	secrets := InSetting(name, value)
	if !labelName.MatchString(wordsOf(name)) {
		secrets = append(secrets, randomPartsOfURL(value, text)...)
	}
	return secrets
}

var afterHost = regexp.MustCompile(`://[^/?\s]*([/?]\S*)`)

// randomPartsOfURL returns the parts of value that look random and are in the path or query of a URL in text.
func randomPartsOfURL(value, text string) (parts []string) {
	address := afterHost.FindStringSubmatch(text)
	if address == nil {
		return nil
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("/?&=#\n", r) }
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		if looksRandom(part) && strings.Contains(address[1], part) {
			parts = append(parts, withDecoded(part)...)
		}
	}
	return parts
}

var flag = regexp.MustCompile(`(?s)^(--?[\w-]+)(=.*)?$`)

// InArguments returns the secrets in a program's arguments. A flag names the value that follows it.
func InArguments(arguments []string) (secrets []string) {
	for i, argument := range arguments {
		secrets = append(secrets, InText(argument)...)
		if !flag.MatchString(argument) {
			continue
		}
		name, value, joined := strings.Cut(argument, "=")
		takesNext := !joined && !strings.HasPrefix(name, "--no-")
		if takesNext && i+1 < len(arguments) && !flag.MatchString(arguments[i+1]) {
			value = arguments[i+1]
		}
		secrets = append(secrets, byName(name, value)...)
	}
	return secrets
}

var (
	// The second form of a password has a slash that should have been escaped. A port's digits begin none.
	userAndPassword = regexp.MustCompile(`://([^\s/:@]*):([^\s/]+|[^\s\d/][^\s@]*)@`)
	userAlone       = regexp.MustCompile(`://([^\s/:@]+):?@`)
	bearer          = regexp.MustCompile(`\bBearer +([\w.~+/=-]+)`)
	// wellKnownKey matches those of OpenAI, Anthropic, Stripe, GitHub, GitLab, Slack and Google, and a JWT.
	wellKnownKey = regexp.MustCompile(
		`\b(sk-|[sr]k_(live|test)_|whsec_|gh[opsu]_|github_pat_|glpat-|xox[abps]-|AIza|eyJ)[\w.-]{16,}`)

	// assignment matches what precedes the value in a=1, in "a": 1, and in a header.
	assignment = regexp.MustCompile(`^([\w-]+): *|([\w.-]+)(?:=|"\s*:\s*|: +)`)
	// assigned matches that value. One that begins with $ is a script's reference to a value.
	assigned = regexp.MustCompile(`^(?:"([^"$][^"]*)"|'([^']+)'|((?:Basic |Bearer |Token )?[^\s&;"'$][^\s&;"']*))`)
)

// InText returns the secrets in a value with no name, such as a URL or a connection string.
func InText(text string) (secrets []string) {
	for _, match := range userAndPassword.FindAllStringSubmatch(text, -1) {
		if user, password := match[1], match[2]; password != user && !isEverydayValue(password) {
			secrets = append(secrets, withDecoded(password)...)
		}
	}
	for _, match := range userAlone.FindAllStringSubmatch(text, -1) {
		if looksRandom(match[1]) {
			secrets = append(secrets, withDecoded(match[1])...)
		}
	}
	for _, match := range bearer.FindAllStringSubmatch(text, -1) {
		if mayBeKey(match[1]) {
			secrets = append(secrets, match[1])
		}
	}
	for _, key := range wellKnownKey.FindAllString(text, -1) {
		if looksRandom(key) {
			secrets = append(secrets, key)
		}
	}
	return append(secrets, assignedSecrets(text)...)
}

func assignedSecrets(text string) (secrets []string) {
	for _, span := range assignment.FindAllStringIndex(text, -1) {
		name := text[span[0]:span[1]]
		if words := wordsOf(name); !secretName.MatchString(words) && !hasSecretWord.MatchString(words) {
			continue
		}
		if match := assigned.FindStringSubmatch(text[span[1]:]); match != nil {
			for _, secret := range byName(name, strings.Join(match[1:], "")) {
				secrets = append(secrets, withDecoded(secret)...)
			}
		}
	}
	return secrets
}

// withDecoded returns a part of a URL as it is written, and as its receiver reads it.
func withDecoded(part string) []string {
	inPath, _ := url.PathUnescape(part) // If it cannot be decoded, it is read as it is written.
	inQuery, _ := url.QueryUnescape(part)
	return []string{part, inPath, inQuery}
}
