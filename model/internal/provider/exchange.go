package provider

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/redact"
)

// PlaceholderURL is the base URL to give an SDK. [Exchange.Do] puts the real
// one in its place, so the SDK never holds a credential.
const PlaceholderURL = "http://provider.invalid/"

// ErrIncomplete is a stream that ended before the reply did.
var ErrIncomplete = errors.New("the stream ended before the reply was complete")

// Exchange is one request and its streamed reply. It is the SDK's HTTP client.
// One goroutine uses it.
type Exchange struct {
	client *Client
	ctx    context.Context
	// stall ends ctx when the server has been silent for too long.
	stall *time.Timer
	// kept counts the bytes of the reply so far.
	kept int
	// sinceEvent counts the bytes received since the last event.
	sinceEvent int
	// signed holds the credentials that an SDK put on a request that failed.
	signed *redact.Secrets
	// conversation is what [Form.Prepare] has made of the messages, and conversationAgain makes the same anew.
	conversation      *Body
	conversationAgain func() *Body
	// stream is the response, once there is one that streams.
	stream *http.Response
	cancel context.CancelCauseFunc
}

// Exchange calls send, which makes one request with the exchange and its context.
// Its error comes back as a redacted [agent.ModelError].
func (c *Client) Exchange(
	ctx context.Context, send func(context.Context, *Exchange) (agent.Response, error),
) (agent.Response, error) {
	if err := c.Validate(); err != nil {
		return agent.Response{}, &agent.ModelError{Err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x := &Exchange{client: c, ctx: ctx, cancel: cancel}
	x.stall = time.AfterFunc(c.stallTimeout, func() {
		cancel(fmt.Errorf("the server sent nothing for %s (StallTimeout)", c.stallTimeout))
	})
	defer x.stall.Stop()
	defer x.closeStream()
	resp, err := send(ctx, x)
	if err == nil {
		x.readToEnd()
	}
	return resp, x.asModelError(err)
}

// readToEnd reads what follows a reply's last event, since HTTP/1 cannot use the connection again otherwise.
// That is most often only the end of the body. A server that keeps the stream open is soon given up.
func (x *Exchange) readToEnd() {
	const patience = 100 * time.Millisecond
	if x.stream == nil || x.stream.ProtoMajor != 1 {
		return
	}
	giveUp := time.AfterFunc(patience, func() { x.cancel(nil) })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, x.stream.Body) // The reply is whole, whatever becomes of the rest.
}

func (x *Exchange) closeStream() {
	if x.stream != nil {
		x.stream.Body.Close()
	}
}

// asModelError classifies and redacts an error. One that has no class yet is retryable.
func (x *Exchange) asModelError(err error) error {
	if err == nil {
		return nil
	}
	failure := agent.ModelError{Err: err, Retryable: true}
	if classified, ok := errors.AsType[*agent.ModelError](err); ok {
		failure = *classified
	} else if x.ctx.Err() != nil {
		failure.Err = context.Cause(x.ctx)
	}
	if x.signed != nil {
		failure.Err = errors.New(x.signed.Redact(failure.Err.Error()))
	}
	failure.Err = fmt.Errorf("%s: %w", x.client.name, x.client.endpoint.RedactError(failure.Err))
	return &failure
}

// Do sends the request. Any response but a stream is returned as an error.
func (x *Exchange) Do(req *http.Request) (*http.Response, error) {
	req, err := x.withConversation(req)
	if err != nil {
		return nil, err
	}
	return x.watch(x.client.endpoint.Do(req))
}

// Through is Do as the middleware of an SDK that knows the address and the credentials itself.
func (x *Exchange) Through(
	req *http.Request, next func(*http.Request) (*http.Response, error),
) (*http.Response, error) {
	req, err := x.withConversation(req)
	if err != nil {
		return nil, err
	}
	x.client.endpoint.SetHeaders(req)
	resp, err := next(req)
	if err == nil && resp.StatusCode/100 != 2 && resp.Request != nil {
		// Amazon, for one, quotes the session token when a signature is wrong.
		x.signed = new(endpoint.CredentialsOf(resp.Request))
	}
	return x.watch(resp, err)
}

// HTTPClient returns the client for such an SDK. It follows no redirect.
func (x *Exchange) HTTPClient() *http.Client { return x.client.endpoint.Client() }

// watch turns any response but a stream into an error, and puts a stream under the limits on stalls and size.
func (x *Exchange) watch(resp *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(watchedReader{x: x, body: resp.Body})
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, statusError(resp, endpoint.ErrorBody(body))
	}
	if first, _ := body.Peek(1); strings.ContainsAny(string(first), "{<") {
		defer resp.Body.Close()
		return nil, notStreamError(endpoint.ErrorBody(body))
	}
	// The exchange closes the stream itself, once it has read it to its end.
	x.stream = resp
	forSDK := *resp
	forSDK.Body = io.NopCloser(body)
	return &forSDK, nil
}

// Keep is called after each event, with the bytes that it added to the reply.
func (x *Exchange) Keep(n int) error {
	x.kept += n
	x.sinceEvent = 0
	if x.kept > x.client.maxReplyBytes {
		return x.tooLarge()
	}
	return nil
}

func (x *Exchange) tooLarge() error {
	const message = "the reply is larger than %d bytes: lower MaxTokens or raise MaxReplyBytes"
	return &agent.ModelError{Err: fmt.Errorf(message, x.client.maxReplyBytes)}
}

// watchedReader times only the waits for the server, and bounds a single event.
type watchedReader struct {
	x    *Exchange
	body io.Reader
}

// eventSlack allows for an event's framing and for what is read ahead of it.
const eventSlack = 1 << 20

func (r watchedReader) Read(p []byte) (int, error) {
	if r.x.sinceEvent-eventSlack > r.x.client.maxReplyBytes {
		return 0, r.x.tooLarge()
	}
	r.x.stall.Reset(r.x.client.stallTimeout)
	n, err := r.body.Read(p)
	r.x.stall.Stop()
	r.x.sinceEvent += n
	return n, err
}
