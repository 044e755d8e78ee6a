package server

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/text"
)

// exchange is one request and its answer.
type exchange struct {
	s    *Server
	w    http.ResponseWriter
	r    *http.Request
	conn *http.ResponseController

	route *route
	// path holds the route's own wildcards, and query its own parameters.
	path, query url.Values
	role        role
	// status, unless zero, replaces the route's usual one.
	status int
	// unread reports that some of the body is still to come, and started that the answer has begun.
	unread, started bool
}

// begin replaces the deadlines of whichever http.Server this is mounted in, which
// would cut a long wait short or let a slow body hang. A ResponseWriter that has
// no deadlines to set is served without them.
func (s *Server) begin(w http.ResponseWriter, r *http.Request) *exchange {
	x := &exchange{s: s, w: w, r: r, conn: http.NewResponseController(w), unread: r.ContentLength != 0}
	_ = x.conn.SetWriteDeadline(time.Time{})
	if x.unread {
		_ = x.conn.SetReadDeadline(time.Now().Add(s.options.ReadTimeout))
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return x
}

// sendPart is how much a client must accept within each SendTimeout.
const sendPart = 64 << 10

func (x *exchange) allowSend() {
	_ = x.conn.SetWriteDeadline(time.Now().Add(x.s.options.SendTimeout))
}

func (x *exchange) start(status int, mediaType string) {
	if mediaType != "" {
		x.w.Header().Set("Content-Type", mediaType)
	}
	if x.unread && x.r.ProtoMajor == 1 {
		// Otherwise net/http waits for the rest of the body before it answers.
		x.w.Header().Set("Connection", "close")
	}
	x.allowSend()
	x.w.WriteHeader(status)
	x.started = true
}

func (x *exchange) write(data []byte) error {
	for part := range slices.Chunk(data, sendPart) {
		x.allowSend()
		if _, err := x.w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func sendJSON[T any](x *exchange, status int, mediaType string, value T) {
	body := append(text.Marshal(value), '\n')
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.start(status, mediaType)
	if err := x.write(body); err != nil {
		x.s.log.Warn("an answer could not be sent", append(x.logFields(), "error", err)...)
	}
}

func (x *exchange) refuse(err error) {
	p := x.report(err)
	header := x.w.Header()
	if p.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	if p.Status == http.StatusUnauthorized && x.s.options.Authorize == nil {
		header.Set("WWW-Authenticate", "Bearer")
	}
	sendJSON(x, p.Status, problemJSON, p)
}

// report returns what a client is told of err, and logs what it is not.
func (x *exchange) report(err error) problem {
	p := problemOf(err)
	fields := append(x.logFields(), "error", err)
	if panicked, ok := errors.AsType[*panics.Panic](err); ok {
		x.s.log.Error("a request panicked", append(fields, "stack", panicked.Stack)...)
	} else if p.kind == kindUnavailable {
		// One line in ten seconds, or an outage's requests would bury what else it makes the runtime say.
		if period := time.Now().Unix() / 10; x.s.outageLogged.Swap(period) != period {
			x.s.log.Warn("a request found the store unavailable", fields...)
		}
	} else if p.kind == kindInternal {
		x.s.log.Error("a request failed", fields...)
	}
	return p
}

// logFields leaves out the URL, where an application may put a credential.
func (x *exchange) logFields() []any {
	fields := []any{"client", x.r.RemoteAddr}
	if x.route != nil {
		fields = append(fields, "route", x.route.pattern())
	}
	if x.path.Has("id") {
		fields = append(fields, "agent_id", text.Prefix(x.id(), 1000))
	}
	return fields
}

// id is the agent that the path names.
func (x *exchange) id() string { return x.path.Get("id") }

func (x *exchange) caller() string {
	if identify := x.s.options.Caller; identify != nil {
		if identity := identify(x.r); identity != "" {
			return identity
		}
	}
	host, _, _ := net.SplitHostPort(x.r.RemoteAddr)
	return cmp.Or(host, x.r.RemoteAddr, "local")
}

// prefix returns what was stripped from the path on its way here.
func (x *exchange) prefix() string {
	asked, err := url.ParseRequestURI(x.r.RequestURI)
	if err != nil {
		return ""
	}
	prefix, found := strings.CutSuffix(asked.EscapedPath(), x.r.URL.EscapedPath())
	if !found {
		return ""
	}
	return strings.TrimSuffix(prefix, "/")
}

// locate points the client to one of the server's own paths.
func (x *exchange) locate(path string) { x.w.Header().Set("Location", x.prefix()+path) }
