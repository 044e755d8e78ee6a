package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
)

// Providers agree on no code for these, so their codes and words are matched.
var (
	overflow = regexp.MustCompile(`(?i)context_length_exceeded|exceed_context_size|string_above_max_length|request_too_large` +
		`|maximum (context|model|prompt) length|(prompt|input) is too long` +
		`|exceeds? (the )?(model's )?(available )?context (size|window|length|limit)` +
		`|exceeds the maximum number of tokens|request too large for`)
	aboutImages = regexp.MustCompile(`(?i)image|multi-?modal`)
	outOfFunds  = regexp.MustCompile(`(?i)insufficient_quota|billing_hard_limit|billing_error|spend_limit_reached` +
		`|credit balance is too low`)
	contentPolicy = regexp.MustCompile(`(?i)content_filter|content_policy|content (management|filtering) policy`)
)

func statusError(resp *http.Response, body []byte) error {
	status := resp.StatusCode
	message := messageIn(body)
	if status/100 == 3 {
		message = "redirects are not followed: set the base URL to the final address"
	}
	if status == http.StatusNotFound && !json.Valid(body) {
		message += " (is the base URL right? That of an OpenAI-compatible server mostly ends in /v1)"
	}
	e := classify(endpoint.Status(status), message, body)
	switch {
	case status == http.StatusRequestEntityTooLarge:
		e.TooLong, e.Retryable = true, false
	case status < 500 && status != http.StatusRequestTimeout && status != http.StatusConflict && status != http.StatusTooManyRequests:
		e.Retryable = false
	}
	if status == http.StatusBadRequest || status == http.StatusUnsupportedMediaType || status == http.StatusUnprocessableEntity {
		e.Refused = !e.OutOfQuota && !e.Filtered
		e.BadImage = e.Refused && !e.TooLong && aboutImages.Match(body)
	}
	if e.Retryable {
		e.RetryAfter = endpoint.RetryAfter(resp.Header)
	}
	return e
}

// EventError classes an error that arrived inside a 200 stream.
func EventError(event []byte) error {
	return classify("error in the stream", messageIn(event), event)
}

// Refusal is a reply that the provider's filter stopped. It would stop it again.
func Refusal(explanation string) error {
	return &agent.ModelError{Err: errors.New("the provider refused to reply: " + cmp.Or(explanation, "it gave no reason")), Filtered: true}
}

func notStreamError(body []byte) error {
	var envelope struct{ Error any }
	if json.Unmarshal(body, &envelope) == nil && envelope.Error != nil {
		return EventError(body)
	}
	return &agent.ModelError{Err: fmt.Errorf("the response is not an event stream: check the base URL, and that the server can stream. It begins: %s", body)}
}

func classify(what, message string, body []byte) *agent.ModelError {
	if message != "" {
		what += ": " + message
	}
	tooLong := overflow.Match(body) || overflow.MatchString(message)
	e := &agent.ModelError{Err: errors.New(what), TooLong: tooLong, OutOfQuota: outOfFunds.Match(body), Filtered: contentPolicy.Match(body)}
	e.Retryable = !e.TooLong && !e.OutOfQuota && !e.Filtered
	return e
}

// messageIn finds the message in {"error": {"message": …}}, {"error": …} or
// {"message": …}. Any other body is its own message.
func messageIn(body []byte) string {
	var flat struct{ Error, Message string }
	var nested struct{ Error struct{ Message string } }
	// Each decoding fills what it can; a field of the other shape stays empty.
	_ = json.Unmarshal(body, &flat)
	_ = json.Unmarshal(body, &nested)
	return cmp.Or(nested.Error.Message, flat.Message, flat.Error, strings.TrimSpace(string(body)))
}
