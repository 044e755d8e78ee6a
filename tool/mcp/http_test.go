package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/outcome"
)

var (
	jsonResponses = &sdk.StreamableHTTPOptions{JSONResponse: true}
	stateless     = &sdk.StreamableHTTPOptions{Stateless: true}
)

// httpFake counts the calls that reach it, and lets a fault take the next one.
type httpFake struct {
	*httptest.Server
	mcp   *sdk.Server
	calls atomic.Int32
	fault chan http.HandlerFunc
}

func newHTTPFake(t *testing.T, options *sdk.StreamableHTTPOptions) *httpFake {
	f := &httpFake{mcp: fakeServer(), fault: make(chan http.HandlerFunc, 1)}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return f.mcp }, options)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"tools/call"`)) {
			f.calls.Add(1)
			if len(f.fault) > 0 {
				(<-f.fault)(w, r)
				return
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		f.Close()
		f.forgetSessions()
	})
	return f
}

func (f *httpFake) forgetSessions() {
	for session := range f.mcp.Sessions() {
		_ = session.Close()
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func respond(status int, kind, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFailedCallIsSentOnceAndTheNextWorks(t *testing.T) {
	for _, options := range []*sdk.StreamableHTTPOptions{nil, stateless} {
		f := newHTTPFake(t, options)
		s := connect(t, Config{Name: "s", URL: f.URL + "/?sig=SECRET-1", MaxResultBytes: 10_000,
			Headers: map[string]string{"Idempotency-Key": "SECRET-2"}})
		for _, c := range []struct {
			fault http.HandlerFunc
			want  outcome.Kind
			says  string
		}{
			{hangUp, outcome.NoAnswer, "connection broke"},
			{respond(200, "text/event-stream", ": bye\n\n"), outcome.NoAnswer, "connection broke"},
			{respond(200, "text/html", "<html>"), outcome.NoAnswer, "text/html"},
			{respond(307, "", ""), outcome.NoAnswer, "Redirect"},
			{respond(504, "", ""), outcome.NoAnswer, "Gateway Timeout"},
			{respond(503, "", ""), outcome.NoAnswer, "Unavailable"},
			{respond(408, "", ""), outcome.NoAnswer, "Request Timeout"},
			{respond(499, "", ""), outcome.NoAnswer, "499"},
			{respond(429, "", ""), outcome.NotYet, "Too Many Requests"},
			{respond(500, "", strings.Repeat("x", 20_000)), outcome.NoAnswer, "Internal Server Error"},
			{respond(401, "", ""), outcome.NotDone, "Unauthorized"},
			{
				respond(400, "application/json",
					`{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"bad SECRET-1"}}`),
				outcome.NotDone,
				"bad [redacted]",
			},
		} {
			f.calls.Store(0)
			f.fault <- c.fault
			wantFailure(t, s, "pid", "{}", c.want, c.says)
			mustRun(t, s, "pid", "{}")
			if f.calls.Load() != 2 {
				t.Errorf("%s: two calls made %d requests", c.says, f.calls.Load())
			}
		}
		wantFailure(t, s, "refuse", `{"a":"SECRET-2"}`, outcome.Failed, "[redacted]")
	}
}

func TestRequestForInputIsNotAnswered(t *testing.T) {
	f := newHTTPFake(t, stateless)
	f.mcp.AddTool(&sdk.Tool{Name: "ask", InputSchema: object{"type": "object"}},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{}, RequestState: "later"}, nil
		})
	wantFailure(t, connect(t, Config{Name: "s", URL: f.URL}), "ask", "{}", outcome.Failed, "more input")
	if f.calls.Load() != 1 {
		t.Errorf("sent %d times", f.calls.Load())
	}
}

func TestForgottenSessionIsReplaced(t *testing.T) {
	f := newHTTPFake(t, nil)
	s := connect(t, Config{Name: "s", URL: f.URL})
	old := s.current.client.ID()
	f.forgetSessions()
	mustRun(t, s, "pid", "{}")
	if s.current.client.ID() == old {
		t.Error("the session is the same")
	}
}

func TestUnreachableServerIsNotDone(t *testing.T) {
	f := newHTTPFake(t, nil)
	s := connect(t, Config{
		Name:   "s",
		URL:    f.URL + "?sig=SECRET",
		Client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
	f.Close()
	wantFailure(t, s, "pid", "{}", outcome.NotYet, "cannot connect")
}

func TestCloseCancelsCallsInFlight(t *testing.T) {
	f := newHTTPFake(t, nil)
	s := connect(t, Config{Name: "s", URL: f.URL})
	f.fault <- func(http.ResponseWriter, *http.Request) { _ = s.Close() }
	_, err := run(t.Context(), s, "pid", "{}")
	if !errors.Is(err, context.Canceled) || outcome.Of(err) != outcome.NoAnswer {
		t.Errorf("got %v", err)
	}
}

func TestArgumentsStillGoInHeadersAfterARestart(t *testing.T) {
	f := newHTTPFake(t, stateless)
	schema := object{
		"type":       "object",
		"properties": object{"region": object{"type": "string", "x-mcp-header": "Region"}},
	}
	f.mcp.AddTool(&sdk.Tool{Name: "where", InputSchema: schema},
		func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return textResult("%s", req.Extra.Header.Get("Mcp-Param-Region")), nil
		})
	s := connect(t, Config{Name: "s", URL: f.URL})
	f.fault <- hangUp
	wantFailure(t, s, "pid", "{}", outcome.NoAnswer, "connection broke")
	if got := mustRun(t, s, "where", `{"region":"eu"}`); got != `"eu"` {
		t.Errorf("got %s", got)
	}
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	f := newHTTPFake(t, nil)
	s := connect(t, Config{Name: "s", URL: f.URL})
	f.fault <- func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	if _, err := run(t.Context(), s, "pid", "{}"); outcome.Wait(err) != 7*time.Second {
		t.Errorf("got a wait of %v with %v", outcome.Wait(err), err)
	}
}

func TestAnAnswerMaySpanLinesAndFollowAnOversizedNotification(t *testing.T) {
	f := newHTTPFake(t, nil)
	s := connect(t, Config{Name: "s", URL: f.URL, MaxResultBytes: 10_000})
	f.fault <- func(w http.ResponseWriter, r *http.Request) {
		var call struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&call)
		events := `data: {"jsonrpc":"2.0","method":"notifications/message","params":{"data":"%s"}}` + "\n\n" +
			": a comment\r\nevent: message\r\n" +
			`data: {"jsonrpc":"2.0","id":%d,` + "\r\n" +
			`data:"result":{"structuredContent":{"id":1234567890123456789}}}` + "\r\n\r\n"
		respond(200, "text/event-stream", fmt.Sprintf(events, strings.Repeat("x", 100_000), call.ID))(w, r)
	}
	if got := mustRun(t, s, "pid", "{}"); got != `{"id":1234567890123456789}` {
		t.Errorf("got %s", got)
	}
}
