package http

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/legion-go/legion/agent"
)

type connKey struct{}

// secondRequestFails answers every request but the second, which must come on the first's connection.
func secondRequestFails(t *testing.T, http2 bool, fail func(*testing.T, http.ResponseWriter, net.Conn)) (*httptest.Server, *atomic.Int32) {
	var requests atomic.Int32
	var first atomic.Value
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		first.CompareAndSwap(nil, r.RemoteAddr)
		if requests.Add(1) != 2 {
			return
		}
		if first.Load() != r.RemoteAddr || (r.ProtoMajor == 2) != http2 {
			t.Errorf("the second request came over %s on a new connection", r.Proto)
		}
		fail(t, w, r.Context().Value(connKey{}).(net.Conn))
	}))
	server.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	server.EnableHTTP2 = http2
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, &requests
}

func TestTakenOnAReusedConnectionIsNotResent(t *testing.T) {
	drop := func(_ *testing.T, _ http.ResponseWriter, conn net.Conn) { _ = conn.Close() }
	timeOut := func(_ *testing.T, w http.ResponseWriter, _ net.Conn) { w.WriteHeader(http.StatusGatewayTimeout) }
	// RST_STREAM with PROTOCOL_ERROR on stream 3, after which net/http would resend.
	reset := func(t *testing.T, _ http.ResponseWriter, conn net.Conn) {
		_, _ = conn.Write([]byte{0, 0, 4, 3, 0, 0, 0, 0, 3, 0, 0, 0, 1})
		<-t.Context().Done() // returning would send a 200
	}
	for name, c := range map[string]struct {
		http2 bool
		fail  func(*testing.T, http.ResponseWriter, net.Conn)
	}{
		"dropped": {false, drop}, "504": {false, timeOut},
		"HTTP/2 dropped": {true, drop}, "HTTP/2 504": {true, timeOut}, "HTTP/2 reset": {true, reset},
	} {
		t.Run(name, func(t *testing.T) {
			server, requests := secondRequestFails(t, c.http2, c.fail)
			e := Endpoint{URL: server.URL, Client: server.Client()}
			if _, err := run(t.Context(), t, e); err != nil {
				t.Fatal(err)
			}
			if _, err := run(t.Context(), t, e); err == nil || errors.Is(err, agent.ErrNotDone) || requests.Load() != 2 {
				t.Errorf("got %v after %d requests, want doubt after 2", err, requests.Load())
			}
		})
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestOnlyARequestThatNeverLeftIsNotDone(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(respond(200, ""))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()

	ended, end := context.WithCancel(t.Context())
	holding := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		end()
		<-r.Context().Done()
	})
	closed := httptest.NewServer(respond(200, ""))
	closed.Close()
	silent := &http.Client{Transport: transportFunc(func(*http.Request) (*http.Response, error) { return nil, syscall.ECONNRESET })}

	for _, c := range []struct {
		name     string
		ctx      context.Context
		endpoint Endpoint
		definite bool
	}{
		{"refused", t.Context(), Endpoint{URL: closed.URL}, true},
		{"bad certificate", t.Context(), Endpoint{URL: untrusted.URL}, true},
		{"cancelled in flight", ended, Endpoint{URL: holding}, false},
		{"cancelled before", ended, Endpoint{URL: holding}, true},
		{"a transport that reports no connections", t.Context(), Endpoint{URL: holding, Client: silent}, false},
	} {
		if _, err := run(c.ctx, t, c.endpoint); err == nil || errors.Is(err, agent.ErrNotDone) != c.definite {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
