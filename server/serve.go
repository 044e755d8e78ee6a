package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/panics"
)

const (
	headerTimeout = 10 * time.Second
	// idleTimeout outlasts that of common load balancers, so that they close first.
	idleTimeout     = 2 * time.Minute
	mostHeaderBytes = 64 << 10
	// lastAnswersTimeout is how long clients have to take their answers once the runtime has closed.
	lastAnswersTimeout = 5 * time.Second
)

// CheckListen reports, as a [legion.ErrInvalid], what [New] would of the options
// and [Server.Serve] of a listener on this TCP address. It binds nothing.
func CheckListen(address string, options Options) error {
	if _, err := options.prepare(); err != nil {
		return err
	}
	return options.checkAddress(address)
}

func (o *Options) checkAddress(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		const remedy = "use a host and a port, such as 127.0.0.1:7420"
		return fmt.Errorf("%w: cannot listen on %q: %s", legion.ErrInvalid, address, remedy)
	}
	if o.NoToken && !isLoopback(host) {
		const remedy = "set one, or listen on 127.0.0.1"
		return fmt.Errorf("%w: other machines can reach %q, and there is no token: %s",
			legion.ErrInvalid, address, remedy)
	}
	return nil
}

// Serve answers requests on l, which it closes, until ctx ends or l fails. Then
// it drains. While l still answers, and /ready says 503, it closes the runtime,
// so that each waiting request gets its reply or a 503 and each stream ends.
// After a clean drain it returns nil.
//
// With NoToken it refuses a listener that other machines can
// reach, and leaves the runtime open.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	if address := l.Addr(); s.options.NoToken && address.Network() != "unix" {
		if err := s.options.checkAddress(address.String()); err != nil {
			return errors.Join(err, l.Close())
		}
	}
	web := s.newHTTPServer()
	ctx, stopWaiting := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stopWaiting()
		served <- panics.Try(func() error { return web.Serve(l) })
	}()
	<-ctx.Done()
	closeErr := s.drain(web)
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(fmt.Errorf("listen on %s: %w", l.Addr(), err), closeErr)
	}
	return closeErr
}

func (s *Server) newHTTPServer() *http.Server {
	var unused unusedConns
	web := &http.Server{
		Handler:           s,
		ConnState:         unused.track,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    mostHeaderBytes,
	}
	web.RegisterOnShutdown(unused.close)
	return web
}

// drain closes the runtime, and then the connections. It returns the runtime's error.
func (s *Server) drain(web *http.Server) error {
	closeErr := s.rt.Close()
	s.stop()
	if err := s.waitForClients(web); err != nil {
		s.log.Warn("some clients were too slow to take their last answers, and are disconnected")
		_ = web.Close()
	}
	return closeErr
}

// waitForClients stops listening, and waits for every request and WebSocket to end.
func (s *Server) waitForClients(web *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), lastAnswersTimeout)
	defer cancel()
	if err := web.Shutdown(ctx); err != nil {
		return err
	}
	return s.sockets.Acquire(ctx, allSockets)
}

// unusedConns are the connections that have sent no request, such as a client's
// spare ones. Shutdown would serve them nothing, yet wait seconds for them.
type unusedConns struct{ conns sync.Map }

func (u *unusedConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.conns.Store(conn, nil)
	} else {
		u.conns.Delete(conn)
	}
}

func (u *unusedConns) close() {
	for conn := range u.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}
