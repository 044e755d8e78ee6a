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
	"time"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/tracecontext"
	"github.com/legion-go/legion/tool/internal/toolresult"
)

// Endpoint is where a tool or reconciler sends its POST.
type Endpoint struct {
	// URL may hold a user and password, which are sent as basic authentication.
	URL string
	// Headers go with every request.
	Headers map[string]string
	// Secrets are struck out of results and errors. Credentials that show by their
	// name or place in URL and Headers need not be listed: see docs/tools.md.
	Secrets []string
	// Client is optional. Its transport must not retry. Redirects are never followed.
	Client *http.Client
	// MaxResultBytes bounds a response's body. Default 16 MiB.
	MaxResultBytes int
}

// Tool returns a tool that POSTs its arguments as JSON, once, with an
// Idempotency-Key header. The body of a 2xx response is the result: JSON, text,
// an image or a file.
//
// No connection and 429 are [agent.TryLater], and any other 4xx but 408 and 499 is
// [agent.NotDone]. Every other failure is [agent.NoAnswer]: the endpoint may have acted.
func Tool(
	name, description string, parameters json.RawMessage, endpoint Endpoint, options ...agent.ToolOption,
) (agent.Tool, error) {
	p, err := newPoster(endpoint, outcome.MarkWithWait)
	if err != nil {
		return agent.Tool{}, fmt.Errorf("HTTP tool %q: %w", name, err)
	}
	run := func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
		body, err := p.post(ctx, agent.CallFrom(ctx).Key, arguments)
		if err != nil {
			return agent.Output{}, err
		}
		return p.RedactOutput(body.Output()), nil
	}
	return agent.Tool{Name: name, Description: description, Parameters: parameters, Run: run}.With(options...), nil
}

const (
	keyHeader      = "Idempotency-Key"
	agentHeader    = "Legion-Agent-Id"
	rootHeader     = "Legion-Root-Id"
	tenantHeader   = "Legion-Tenant"
	userHeader     = "Legion-User"
	metadataHeader = "Legion-Metadata"
)

// poster sends the requests of a tool or of a reconciler.
type poster struct {
	*endpoint.Endpoint
	limit int
	mark  markFunc
}

// markFunc gives the error of a request the meaning that it has for the caller.
type markFunc func(kind outcome.Kind, err error, wait time.Duration) error

func newPoster(e Endpoint, mark markFunc) (poster, error) {
	for name := range e.Headers {
		switch http.CanonicalHeaderKey(name) {
		case keyHeader, agentHeader, rootHeader, tenantHeader, userHeader, metadataHeader:
			return poster{}, fmt.Errorf("header %s is set for each call: remove it", name)
		}
	}
	target, err := endpoint.New(e.URL, e.Headers, e.Client, e.Secrets...)
	limit, limitErr := toolresult.Limit(e.MaxResultBytes)
	return poster{Endpoint: target, limit: limit, mark: mark}, errors.Join(err, limitErr)
}

func (p poster) post(ctx context.Context, key string, body []byte) (none toolresult.Content, err error) {
	resp, err := p.Post(ctx, callHeaders(ctx, key), body)
	if err != nil {
		kind, err := p.Failure(err)
		return none, p.mark(kind, err, 0)
	}
	defer resp.Body.Close()
	headline := "the endpoint answered " + endpoint.Status(resp.StatusCode)
	if kind := outcome.OfStatus(resp.StatusCode); kind != outcome.Done {
		return none, p.mark(kind, outcome.Quoting(headline, p.explanation(resp)), endpoint.RetryAfter(resp.Header))
	}
	answer, err := toolresult.Read(resp.Body, p.limit)
	if errors.As(err, new(toolresult.TooLargeError)) {
		return none, p.mark(outcome.Done, p.Quote(headline+", so the call was carried out", err), 0)
	}
	if err != nil {
		return none, p.mark(outcome.NoAnswer, p.Quote(headline+", but its result was lost", err), 0)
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

// explanation returns what follows the status in the error of a response that is no success.
func (p poster) explanation(resp *http.Response) string {
	if resp.StatusCode/100 == 3 {
		return ", and redirects are not followed"
	}
	if body := p.Excerpt(identify(endpoint.ErrorBody(resp.Body), resp.Header).String()); body != "" {
		return ": " + body
	}
	return ""
}

func callHeaders(ctx context.Context, key string) http.Header {
	call := agent.CallFrom(ctx)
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
	set(tenantHeader, url.PathEscape(call.Tenant))
	set(userHeader, url.PathEscape(call.User))
	set(metadataHeader, metadata.Encode())
	for name, value := range tracecontext.Fields(ctx) {
		set(name, value)
	}
	return header
}
