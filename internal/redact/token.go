package redact

import (
	"crypto/rand"
	"regexp"
	"strings"
)

const tokenPrefix = "legion_token_"

var madeToken = regexp.MustCompile(tokenPrefix + `[A-Z2-7]{26,}`)

// NewToken returns a random token that every [Secrets] strikes out, in any process, without being told of it.
func NewToken() string { return tokenPrefix + rand.Text() }

func redactMadeTokens(text string) string {
	if !strings.Contains(text, tokenPrefix) {
		return text
	}
	return madeToken.ReplaceAllLiteralString(text, mark)
}
