// Package server is the HTTP API of a runtime: messages, decisions, events over
// SSE and WebSocket, the outbox, and a dashboard at /. An application mounts a
// [Server] as an [http.Handler], or lets it listen by itself with [Server.Serve].
//
// The API keeps no state of its own, so any process on a store can answer any request.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/defaults"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/redact"
)

// Options configure a [Server]. They must say who is served, with tokens, with
// Authorize or with NoToken. Any other zero setting takes its default.
type Options struct {
	// Token is the bearer token that allows everything. ChatToken only allows sending
	// messages to the agents that are exposed to it, and reading what was said and
	// how turns stand in a conversation whose id its holder knows.
	// A word that reads as a switch, such as "false" or "off", is a mistake.
	Token, ChatToken string
	// NoToken asks for no credential, and lets every program on this machine do everything.
	// Requests from other machines, proxies, other sites' pages and Legion's HTTP tools are refused.
	NoToken bool
	// Authorize is an application's own check, in place of tokens and the Host
	// check. It is asked on every route but /health, /ready and the dashboard's own
	// routes, and for each WebSocket subscription. An error refuses with 403; with 401 if it is
	// [ErrUnauthenticated], and with 503 if it is [legion.ErrUnavailable].
	// Its text is not sent to the client.
	Authorize func(r *http.Request, a Access) error
	// TrustedOrigins, such as "https://app.example.com", are the other sites whose
	// pages may post and open WebSockets when Authorize is set, since it may rely on cookies.
	TrustedOrigins []string
	// Caller names who made a request, for rate limits and as the journaled author
	// of a decision. The default, also when it returns "", is the client's IP address.
	Caller func(r *http.Request) string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Metrics, if set, answers GET /metrics for those who may [Inspect].
	Metrics http.Handler

	// ReadTimeout is how long a client has to send a request's body. Default 1 minute.
	ReadTimeout time.Duration
	// SendTimeout is how long a client may take to accept each part of an answer,
	// or to answer a WebSocket ping. Default 30 seconds.
	SendTimeout time.Duration
	// KeepAlive is the time between SSE comments, and between WebSocket pings. Default 15 seconds.
	KeepAlive time.Duration
	// MaxSubscriptions bounds the agents that one WebSocket follows. Default 100.
	MaxSubscriptions int
}

// checkCredentials reports every mistake in the options that say who is served.
func (o *Options) checkCredentials() error {
	var errs []error
	mistake := func(words string) { errs = append(errs, errors.New(words)) }
	tokens := o.Token + o.ChatToken
	switch guarded := tokens != "" || o.Authorize != nil; {
	case !guarded && !o.NoToken:
		mistake("the server has no way to check who calls it: set Token or Authorize, or else NoToken")
	case guarded && o.NoToken:
		mistake("tokens and Authorize are not checked when NoToken is set: set only one or the other")
	case tokens != "" && o.Authorize != nil:
		mistake("tokens are not checked when Authorize is set: set only one or the other")
	}
	if strings.ContainsFunc(tokens, func(r rune) bool { return r <= ' ' || r > '~' }) {
		mistake("a token must be printable ASCII, with no space or line break")
	}
	const guessable = " reads as a switch, but would be a token that anyone can guess: choose a long random text, or "
	if redact.IsSwitch(o.Token) {
		mistake("Token" + guessable + "set NoToken in its place")
	}
	if redact.IsSwitch(o.ChatToken) {
		mistake("ChatToken" + guessable + "leave it empty")
	}
	if o.Token != "" && o.Token == o.ChatToken {
		mistake("the chat token equals the token, so it would allow everything: choose another")
	}
	return errors.Join(errs...)
}

// settle fills in the defaults, and reports every mistake.
func (o *Options) settle() (*http.CrossOriginProtection, error) {
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	errs := []error{
		defaults.Fill("ReadTimeout", &o.ReadTimeout, time.Minute),
		defaults.Fill("SendTimeout", &o.SendTimeout, 30*time.Second),
		defaults.Fill("KeepAlive", &o.KeepAlive, 15*time.Second),
		defaults.Fill("MaxSubscriptions", &o.MaxSubscriptions, 100),
		o.checkCredentials(),
	}
	if len(o.TrustedOrigins) > 0 && o.Authorize == nil {
		errs = append(errs, errors.New("TrustedOrigins applies only with Authorize"))
	}
	origins := http.NewCrossOriginProtection()
	for _, origin := range o.TrustedOrigins {
		errs = append(errs, origins.AddTrustedOrigin(origin))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("%w: %w", legion.ErrInvalid, err)
	}
	return origins, nil
}

// Server answers the HTTP API for one runtime.
type Server struct {
	rt       *legion.Runtime
	options  Options
	log      *slog.Logger
	origins  *http.CrossOriginProtection
	mux      *http.ServeMux
	document document
	outages  outageWatch
	// outageLogged is the last period in which a request was logged for finding the store down.
	outageLogged atomic.Int64
	// signInCode is nil unless one has been made and is still unused.
	signInCode atomic.Pointer[string]

	// stopping ends when Serve has closed the runtime.
	stopping context.Context
	stop     context.CancelFunc
	// sockets counts the open WebSockets, which net/http does not wait for.
	sockets *semaphore.Weighted
}

const allSockets = math.MaxInt64

// New returns the server of a runtime. It starts no goroutine, and works under
// any prefix with [http.StripPrefix]. A mistake in the options is a [legion.ErrInvalid].
func New(rt *legion.Runtime, options Options) (*Server, error) {
	if rt == nil {
		return nil, fmt.Errorf("%w: the runtime is nil", legion.ErrInvalid)
	}
	origins, err := options.settle()
	if err != nil {
		return nil, err
	}
	s := &Server{rt: rt, options: options, log: options.Logger, origins: origins, sockets: semaphore.NewWeighted(allSockets)}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.outages.probe = s.probe
	table := s.routes()
	s.mux, s.document = newMux(slices.Concat(table, s.pageRoutes())), newDocument(table)
	return s, nil
}

// ServeHTTP answers one request. It sets the connection's deadlines itself, so a
// ResponseWriter that wraps another must have an Unwrap method.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := s.begin(w, withTrace(r))
	err := panics.Try(x.dispatch)
	if err == nil {
		return
	}
	if !x.started {
		x.refuse(err)
		return
	}
	x.report(err)
	// What was sent must not pass for a whole answer. net/http only closes the connection.
	panic(http.ErrAbortHandler)
}
