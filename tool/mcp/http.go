package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/toolresult"
)

// httpDialer is its own link, since it keeps nothing for a session.
type httpDialer struct {
	*endpoint.Endpoint
	limit int
}

func (d httpDialer) dial() (link, error) { return d, nil }
func (d httpDialer) sound() bool         { return false }
func (d httpDialer) hangUp()             {}
func (d httpDialer) release() string     { return "" }

func (d httpDialer) Connect(ctx context.Context) (sdk.Connection, error) {
	return (&sdk.StreamableClientTransport{
		Endpoint: d.Origin(), // RoundTrip adds the rest, so the SDK holds no credential
		HTTPClient: &http.Client{
			Transport:     d,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		MaxRetries:           2, // of the GET that resumes a response, never of a call
		DisableStandaloneSSE: true,
		MaxEventSize:         2 * d.limit, // boundedLines stops a line before that
	}).Connect(ctx)
}

func (d httpDialer) RoundTrip(req *http.Request) (*http.Response, error) {
	delivery := claimDelivery(req.Context())
	resp, err := d.Once(req)
	delivery.sent.Store(!errors.Is(err, endpoint.ErrNotSent))
	if err != nil {
		return nil, err
	}
	delivery.status.Store(int32(resp.StatusCode))
	// The SDK ends the session, with every call in it, at a body that it cannot read.
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if kind == "text/event-stream" && resp.StatusCode == http.StatusOK {
		resp.Body = &boundedLines{ReadCloser: resp.Body, limit: d.limit, delivery: delivery}
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := toolresult.Read(resp.Body, d.limit)
	if tooLarge, ok := errors.AsType[toolresult.TooLargeError](err); ok {
		delivery.abandon(tooLarge)
	}
	if err != nil {
		return nil, err
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// boundedLines is an event stream that gives up its call at a line over the limit.
type boundedLines struct {
	io.ReadCloser
	limit    int
	delivery *delivery
	// line is how much has been read since the last line break.
	line int
}

func (b *boundedLines) Read(p []byte) (int, error) {
	if b.line > b.limit {
		tooLarge := toolresult.TooLargeError{Limit: b.limit}
		b.delivery.abandon(tooLarge)
		return 0, tooLarge
	}
	// Reading no further than the limit keeps a line's end from hiding its length.
	n, err := b.ReadCloser.Read(p[:min(len(p), b.limit-b.line+1)])
	b.line += n
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		b.line = n - end - 1
	}
	return n, err
}
