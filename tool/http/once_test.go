package http

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/legion-go/legion/agent"
)

type connKey struct{}

// reuseFails answers every request but the first that comes on a connection used before.
func reuseFails(t *testing.T, http2 bool, fail func(*testing.T, http.ResponseWriter, net.Conn)) (*httptest.Server, *atomic.Int32) {
	var requests atomic.Int32
	var used sync.Map
	var failed atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		requests.Add(1)
		if _, reused := used.LoadOrStore(r.RemoteAddr, true); !reused || failed.Swap(true) {
			return
		}
		if (r.ProtoMajor == 2) != http2 {
			t.Errorf("the request came over %s", r.Proto)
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
			server, requests := reuseFails(t, c.http2, c.fail)
			e := Endpoint{URL: server.URL, Client: server.Client()}
			var calls int32
			var err error
			for ; err == nil && calls < 10; calls++ {
				_, err = run(t.Context(), t, e)
			}
			if err == nil || errors.Is(err, agent.ErrNotDone) || calls < 2 || requests.Load() != calls {
				t.Errorf("%d calls made %d requests and ended with %v", calls, requests.Load(), err)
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
