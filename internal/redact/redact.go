// Package redact strikes secrets out of errors and results, and finds the
// secrets among a tool's settings.
package redact

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/outcome"
)

const maxExcerpt = 4 << 10

// Secrets is a set of values to strike out. It finds each however JSON, a URL or HTML spells it.
type Secrets struct {
	secrets             []string
	inErrors, inResults matcher
}

// New returns a set that strikes secrets out of errors and results.
func New(secrets []string) Secrets {
	m := newMatcher(secrets, nil)
	return Secrets{secrets: slices.Clone(secrets), inErrors: m, inResults: m}
}

// A Setting is a value with its name, which may be "".
type Setting struct{ Name, Value string }

// AlsoInErrors returns s with values that may or may not be secret. Striking one out makes an error
// a little less clear, but would make a result wrong. A short word or number is left in, since
// the model needs those to mend its call, unless its name suggests a secret.
func (s Secrets) AlsoInErrors(settings []Setting) Secrets {
	var possible []string
	for _, setting := range settings {
		suggestsSecret := hintOf(setting.Name) > noHint && !otherSense.MatchString(wordsOf(setting.Name))
		isPlain := plainValue.MatchString(setting.Value)
		if !isEverydayValue(setting.Value) && (suggestsSecret || !isPlain) {
			possible = append(possible, setting.Value)
		}
	}
	s.inErrors = newMatcher(s.secrets, possible)
	return s
}

// Redact returns text that is bound for an error without the secrets.
func (s Secrets) Redact(text string) string { return s.inErrors.redact(text) }

// Excerpt returns the start of text, redacted, as valid UTF-8.
func (s Secrets) Excerpt(text string) string {
	text = strings.TrimSpace(s.Redact(text))
	if len(text) > maxExcerpt {
		text = text[:maxExcerpt] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// RedactError returns an excerpt of err, less a request's URL, as an error that wraps
// nothing but a context's error, so that no secret can be unwrapped. Nil stays nil.
func (s Secrets) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{text: s.excerptOf(err), causes: contextErrorsIn(err)}
}

// Quote is [Secrets.RedactError] after a headline in Legion's own words, which is all that a log gets.
func (s Secrets) Quote(headline string, err error) error {
	quoting := outcome.Quoting(headline, ": "+s.excerptOf(err))
	return &redactedError{text: quoting.Error(), causes: append(contextErrorsIn(err), quoting)}
}

func (s Secrets) excerptOf(err error) string {
	text := err.Error()
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		text = strings.Replace(text, withURL.Error(), withURL.Err.Error(), 1)
	}
	return s.Excerpt(text)
}

func contextErrorsIn(err error) (found []error) {
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			found = append(found, cause)
		}
	}
	return found
}

type redactedError struct {
	text   string
	causes []error
}

func (e *redactedError) Error() string   { return e.text }
func (e *redactedError) Unwrap() []error { return e.causes }
