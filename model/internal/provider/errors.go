package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
)

func statusError(resp *http.Response, body []byte) error {
	status := resp.StatusCode
	r := readReport(body)
	message := cmp.Or(r.message, strings.TrimSpace(string(body)))
	if status/100 == 3 {
		message = "redirects are not followed: set the base URL to the final address"
	}
	if status == http.StatusNotFound && !json.Valid(body) {
		message += " (is the base URL right? That of an OpenAI-compatible server mostly ends in /v1)"
	}
	e := classify(status, r)
	e.Err = explained(endpoint.Status(status), message)
	if e.Retryable {
		e.RetryAfter = cmp.Or(endpoint.RetryAfter(resp.Header), e.RetryAfter)
	}
	return e
}

// EventError classifies an error that arrived inside a 200 stream as the status that
// its code stands for. One with no such code is retried, unless its cause is known.
func EventError(event []byte) error {
	r := readReport(event)
	e := classify(r.impliedStatus(), r)
	e.Err = explained("error in the stream", cmp.Or(r.message, strings.TrimSpace(string(event))))
	return e
}

// Refusal is a reply that the provider's filter stopped. It would stop it again.
func Refusal(explanation string) error {
	err := explained("the provider refused to reply", cmp.Or(explanation, "it gave no reason"))
	return &agent.ModelError{Err: err, Filtered: true}
}

// Charged returns the error of a reply that ended badly, with the tokens that it still cost.
func Charged(err error, usage agent.Usage) error {
	failure := agent.ModelError{Err: err, Retryable: true}
	if classified, ok := errors.AsType[*agent.ModelError](err); ok {
		failure = *classified
	}
	failure.Usage = usage
	return &failure
}

func notStreamError(body []byte) error {
	var envelope struct{ Error *json.RawMessage }
	if json.Unmarshal(body, &envelope) == nil && envelope.Error != nil {
		return EventError(body)
	}
	return &agent.ModelError{Err: fmt.Errorf("the response is not an event stream: "+
		"check the base URL, and that the server can stream. It begins: %s", body)}
}

func explained(what, message string) error {
	if message == "" {
		return errors.New(what)
	}
	return errors.New(what + ": " + message)
}

// classify returns an error's class, with no Err. A status of zero is unknown.
func classify(status int, r report) *agent.ModelError {
	switch {
	case r.outOfQuota(status):
		return &agent.ModelError{OutOfQuota: true}
	case r.filtered():
		return &agent.ModelError{Filtered: true}
	case r.tooLong(status):
		return &agent.ModelError{Refused: true, TooLong: true}
	case r.objectsToContent(status):
		return &agent.ModelError{Refused: true, BadImage: r.aboutMedia()}
	}
	switch status {
	case http.StatusBadRequest, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return &agent.ModelError{Refused: true, BadImage: r.aboutMedia()}
	case http.StatusTooManyRequests:
		return &agent.ModelError{Retryable: true, RetryAfter: r.retryAfter, RateLimited: true}
	case 0, http.StatusRequestTimeout, http.StatusConflict:
		return &agent.ModelError{Retryable: true, RetryAfter: r.retryAfter}
	}
	if status >= http.StatusInternalServerError {
		return &agent.ModelError{Retryable: true, RetryAfter: r.retryAfter}
	}
	return &agent.ModelError{}
}
