package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// InSetting returns the secrets in a named value that a tool is given, such as an environment variable.
func InSetting(name, value string) []string {
	secrets := append(byName(name, value), InText(value)...)
	if hookName.MatchString(wordsOf(name)) {
		secrets = append(secrets, randomParts(urlStart.ReplaceAllString(value, ""))...)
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

// InHeader is [InSetting] for a header. There a random value is a credential, unless it is plainly an id.
func InHeader(name, value string) []string {
	secrets := InSetting(name, value)
	isIdentifier := uuid.MatchString(value) || urlStart.MatchString(value)
	if hintOf(name) == noHint && looksRandom(value) && !isIdentifier {
		secrets = append(secrets, value)
	}
	return secrets
}

// InInherited is [InSetting] for a value that was not meant for the tool. The tool's
// results may hold the same word by chance, so whatever could be ordinary text is left out.
func InInherited(name, value string) []string {
	return slices.DeleteFunc(InSetting(name, value), couldBeText)
}

// The address of a webhook is its only credential.
var (
	hookName = regexp.MustCompile(`hook(_\w+_(url|uri)|_(url|uri|path|endpoint))?$`)
	// hookPath matches the path of a URL after "hooks" or the like, which may be in the host.
	hookPath = regexp.MustCompile(`(?i):/(?:/[^?\s]*?)?[/.](?:web)?hooks?(?:\.[^/?\s]*)?/([^?\s"']*)`)
	urlStart = regexp.MustCompile(`^\w+://[^/?]*`)
)

// randomParts returns the parts of a URL's path or query that look random.
func randomParts(text string) (parts []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/?&=#\n", r) }
	for part := range strings.FieldsFuncSeq(text, isSeparator) {
		if looksRandom(part) {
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
	return append(secrets, loginSecrets(arguments)...)
}

// login matches -u bob:password, as arguments on lines of their own or inside a script.
var login = regexp.MustCompile(`(?:^|\s)(?:-[a-zA-Z]*u\s*|--(?:proxy-)?user[\s=]+|--auth[\s=]+)` +
	`["']?([\w.@+-]+):([^\s"'$/][^\s"']*|)`)

func loginSecrets(arguments []string) (secrets []string) {
	commandLine := strings.Join(arguments, "\n")
	// To other programs, -u may give a user and a group.
	password := secretUnlessText
	if strings.Contains(commandLine, "curl") {
		password = alwaysSecret
	}
	for _, match := range login.FindAllStringSubmatch(commandLine, -1) {
		user, secret := match[1], match[2]
		if secret == "" && looksRandom(user) {
			secrets = append(secrets, user)
		} else if secret != "" && secret != user && password.marks(secret) {
			asBasic := base64.StdEncoding.EncodeToString([]byte(user + ":" + secret))
			secrets = append(secrets, secret, asBasic)
		}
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
		if !plainValue.MatchString(match[1]) {
			secrets = append(secrets, match[1])
		}
	}
	for _, key := range wellKnownKey.FindAllString(text, -1) {
		if !couldBeText(key) {
			secrets = append(secrets, key)
		}
	}
	for _, match := range hookPath.FindAllStringSubmatch(text, -1) {
		secrets = append(secrets, randomParts(match[1])...)
	}
	return append(secrets, assignedSecrets(text)...)
}

func assignedSecrets(text string) (secrets []string) {
	for _, span := range assignment.FindAllStringIndex(text, -1) {
		name := text[span[0]:span[1]]
		if hintOf(name) <= noHint {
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
