// Package http makes tools and reconcilers of HTTP endpoints.
package http

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/toolresult"
)

// Endpoint is where a tool or reconciler sends its POST.
type Endpoint struct {
	// URL may hold a user and password, which are sent as basic authentication.
	URL string
	// Headers go with every request. Their values are kept out of errors.
	Headers map[string]string
	// Client is optional. Its transport must not retry. Redirects are never followed.
	Client *http.Client
	// MaxResultBytes bounds a response's body. Default 16 MiB.
	MaxResultBytes int
}

// Tool returns a tool that POSTs its arguments as JSON, once, with an
// Idempotency-Key header. The body of a 2xx response is the result: JSON, text,
// an image or a file.
//
// A request that could not be sent, a 4xx and a 503 are [agent.NotDone].
// After any other failure the endpoint may have acted.
func Tool(name, description string, parameters json.RawMessage, endpoint Endpoint, options ...agent.ToolOption) (agent.Tool, error) {
	p, err := newPoster(endpoint)
	if err != nil {
		return agent.Tool{}, fmt.Errorf("HTTP tool %q: %w", name, err)
	}
	run := func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
		body, err := p.post(ctx, agent.CallFrom(ctx).Key, arguments)
		if err != nil {
			return agent.Output{}, err
		}
		return body.Output(), nil
	}
	return agent.Tool{Name: name, Description: description, Parameters: parameters, Run: run}.With(options...), nil
}

const (
	keyHeader      = "Idempotency-Key"
	agentHeader    = "Legion-Agent-Id"
	rootHeader     = "Legion-Root-Id"
	metadataHeader = "Legion-Metadata"
)

type poster struct {
	*endpoint.Endpoint
	limit int
}

func newPoster(e Endpoint) (poster, error) {
	for name := range e.Headers {
		switch http.CanonicalHeaderKey(name) {
		case keyHeader, agentHeader, rootHeader, metadataHeader:
			return poster{}, fmt.Errorf("header %s is set for each call: remove it", name)
		}
	}
	target, err := endpoint.New(e.URL, e.Headers, e.Client)
	limit, limitErr := toolresult.Limit(e.MaxResultBytes)
	return poster{target, limit}, errors.Join(err, limitErr)
}

func (p poster) post(ctx context.Context, key string, body []byte) (none toolresult.Content, err error) {
	resp, err := p.Post(ctx, callHeaders(key, agent.CallFrom(ctx)), body)
	if errors.Is(err, endpoint.ErrNotSent) {
		return none, agent.NotDone(err)
	}
	if err != nil {
		return none, fmt.Errorf("the endpoint did not answer: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return none, p.statusError(resp)
	}
	answer, err := toolresult.Read(resp.Body, p.limit)
	if err != nil {
		return none, fmt.Errorf("the endpoint answered %s, but its result was lost: %w",
			endpoint.Status(resp.StatusCode), p.RedactError(err))
	}
	return identify(answer, resp.Header), nil
}

func identify(body []byte, header http.Header) toolresult.Content {
	contentType := header.Get("Content-Type")
	if coding := header.Get("Content-Encoding"); coding != "" && !utf8.Valid(body) && coding != "identity" {
		// The transport has undone the one coding that it asks for. The type does not describe these bytes.
		contentType = "application/x-" + coding
	}
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition")) // A name is optional.
	return toolresult.Identify(body, contentType, disposition["filename"])
}

func (p poster) statusError(resp *http.Response) error {
	message := "the endpoint answered " + endpoint.Status(resp.StatusCode)
	if resp.StatusCode/100 == 3 {
		message += ", and redirects are not followed"
	} else if body := p.Excerpt(identify(endpoint.ErrorBody(resp.Body), resp.Header).String()); body != "" {
		message += ": " + body
	}
	if endpoint.Refused(resp.StatusCode) {
		return agent.NotDone(errors.New(message))
	}
	return errors.New(message)
}

func callHeaders(key string, call agent.Call) http.Header {
	metadata := url.Values{}
	for name, value := range call.Metadata {
		metadata.Set(name, value)
	}
	header := http.Header{}
	set := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	set(keyHeader, key)
	set(agentHeader, url.PathEscape(call.AgentID))
	set(rootHeader, url.PathEscape(call.RootID))
	set(metadataHeader, metadata.Encode())
	return header
}
