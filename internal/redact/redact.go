// Package redact strikes known secrets out of text that is bound for an error.
package redact

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
)

const (
	// shortestSecret keeps values such as "1" or "eu" from being struck out of every message.
	shortestSecret = 4
	maxExcerpt     = 4 << 10
)

// Secrets is a set of values to keep out of errors.
type Secrets struct{ replacer *strings.Replacer }

// New matches each secret as it is, and as a URL or JSON would spell it.
func New(secrets []string) Secrets {
	var forms []string
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
			continue
		}
		quoted, _ := json.Marshal(secret)
		forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret),
			string(quoted[1:len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`))
	}
	// Longest first, so that a secret that begins another does not leave the other's tail.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, "[redacted]")
	}
	return Secrets{strings.NewReplacer(pairs...)}
}

// Redact returns text without the secrets.
func (s Secrets) Redact(text string) string { return s.replacer.Replace(text) }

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
	text := err.Error()
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		text = strings.Replace(text, withURL.Error(), withURL.Err.Error(), 1)
	}
	redacted := redactedError{text: s.Excerpt(text)}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			redacted.cause = cause
		}
	}
	return redacted
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
