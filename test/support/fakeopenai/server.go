// Package fakeopenai is a loopback server that speaks the streaming Chat
// Completions protocol, with replies that its caller decides.
package fakeopenai

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Server is a running fake.
type Server struct {
	// URL is the base URL to give a client. It ends in /v1.
	URL string

	reply  func(Request) Reply
	http   *httptest.Server
	cancel context.CancelFunc

	mu       sync.Mutex
	requests []Request
}

// Start serves POST /v1/chat/completions. It calls reply, concurrently, for each
// valid request; to hold a request, reply can wait on [Request.Context]. A request
// that the real API would reject gets a 400, and is recorded with its Rejection.
func Start(reply func(Request) Reply) *Server {
	s := &Server{reply: reply}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	s.URL = s.http.URL + "/v1"
	return s
}

// Close ends the contexts of open requests and waits for their replies to return.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.cancel()
	s.http.Close()
}

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client is gone
	}
	req := Request{Context: r.Context(), Header: r.Header, Body: body}
	err = json.Unmarshal(body, &req)
	if err == nil {
		err = req.check()
	}
	if err != nil {
		req.Rejection = err.Error()
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	number := len(s.requests)
	s.mu.Unlock()

	reply := Reply{Status: http.StatusBadRequest, Text: req.Rejection}
	if req.Rejection == "" {
		reply = s.reply(req)
	}
	maps.Copy(w.Header(), reply.Header)
	if cmp.Or(reply.Status, http.StatusOK) != http.StatusOK {
		reply.writeError(w)
		return
	}
	reply.stream(w, req, number)
}
