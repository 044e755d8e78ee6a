package mcp

import (
	"context"
	"errors"
	"mime"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/endpoint"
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
		MaxEventSize:         d.limit,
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
	// The SDK bounds each event of a stream, but reads any other body whole.
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind != "text/event-stream" || resp.StatusCode != http.StatusOK {
		resp.Body = http.MaxBytesReader(nil, resp.Body, int64(d.limit))
	}
	return resp, nil
}
