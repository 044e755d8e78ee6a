package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/text"
)

// mostCommandBytes bounds a client's message. It has room for the longest id.
const mostCommandBytes = 4096

// errGone ends a socket whose client has left or has been dropped.
var errGone = errors.New("the client is gone")

// socket is one WebSocket connection.
type socket struct {
	x    *exchange
	conn *websocket.Conn
	// ctx ends, with the reason as its cause, when the socket is to close.
	ctx context.Context
	// end ends ctx.
	end context.CancelCauseFunc
	// workers counts the goroutines that spawn has started.
	workers sync.WaitGroup
	// sending is held for each message, so that a message's time limit does not run while it waits for another.
	sending sync.Mutex
	// following holds the subscriptions by agent id. Only the goroutine that reads commands uses it.
	following map[string]*subscription
}

// openWebSocket answers GET /ws, and returns when the socket has closed.
func (s *Server) openWebSocket(x *exchange) error {
	if !s.sockets.TryAcquire(1) {
		return legion.ErrClosed
	}
	defer s.sockets.Release(1)
	conn, err := upgrade(x)
	if err != nil {
		return err
	}
	defer conn.CloseNow() //nolint:errcheck // It is closed already, unless after a panic.
	conn.SetReadLimit(mostCommandBytes)
	c := &socket{x: x, conn: conn, following: map[string]*subscription{}}
	untilExpiry, cancel := x.untilExpiry(x.r.Context())
	defer cancel()
	c.ctx, c.end = context.WithCancelCause(untilExpiry)
	stopWatching := context.AfterFunc(s.stopping, func() { c.end(legion.ErrClosed) })
	defer stopWatching()
	c.spawn(c.readCommands)
	c.spawn(c.ping)
	select {
	case <-c.ctx.Done():
	case <-s.rt.Done():
		c.end(legion.ErrClosed)
	}
	c.close(context.Cause(c.ctx))
	c.workers.Wait()
	return nil
}

// handshake keeps the library's refusal from the client, so that it can be sent as a problem.
type handshake struct {
	http.ResponseWriter
	status int
}

func (h *handshake) Unwrap() http.ResponseWriter { return h.ResponseWriter }
func (h *handshake) Write(p []byte) (int, error) { return len(p), nil }

func (h *handshake) WriteHeader(status int) {
	h.status = status
	if status == http.StatusSwitchingProtocols {
		h.ResponseWriter.WriteHeader(status)
	}
}

func upgrade(x *exchange) (*websocket.Conn, error) {
	w := &handshake{ResponseWriter: x.w}
	conn, err := websocket.Accept(w, x.r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // authenticate has checked the Origin.
		Subprotocols:       []string{"legion"},
	})
	switch w.status {
	case http.StatusUpgradeRequired:
		return nil, kindUpgrade.errorf("open this route as a WebSocket, over HTTP/1.1")
	case http.StatusBadRequest, http.StatusMethodNotAllowed:
		return nil, kindInvalid.errorf("%.300v", err)
	}
	x.started = err == nil
	return conn, err
}

// spawn runs work, whose error or panic closes the socket.
func (c *socket) spawn(work func() error) {
	c.workers.Go(func() {
		if err := panics.Try(work); err != nil {
			c.end(err)
		}
	})
}

func (c *socket) close(why error) {
	switch {
	case errors.Is(why, errGone):
		_ = c.conn.CloseNow()
	case errors.Is(why, errExpired):
		_ = c.conn.Close(websocket.StatusPolicyViolation, why.Error())
	case errors.Is(why, legion.ErrClosed), errors.Is(why, context.Canceled):
		_ = c.conn.Close(websocket.StatusGoingAway, "shutting down: connect again")
	default:
		_ = c.conn.Close(websocket.StatusInternalError, c.x.report(why).Title)
	}
}

// ping pings the client at intervals, and drops it if it does not answer in time.
func (c *socket) ping() error {
	for pace.Sleep(c.ctx, c.x.s.options.KeepAlive) {
		ctx, cancel := context.WithTimeout(context.Background(), c.x.s.options.SendTimeout)
		err := c.conn.Ping(ctx)
		cancel()
		if err != nil {
			return c.drop("", err)
		}
	}
	return nil
}

// drop gives up on a client and returns errGone. It logs why, unless the socket was closing anyway.
func (c *socket) drop(id string, err error) error {
	if c.ctx.Err() == nil {
		c.x.logDropped(id, err)
	}
	return errGone
}

// send writes one event, and drops a client that takes too long over any part of it.
// It does not write under c.ctx, since the library cuts the connection when the context of a write ends.
func (c *socket) send(e legion.Event) error {
	data := text.Marshal(e)
	c.sending.Lock()
	defer c.sending.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	timeout := c.x.s.options.SendTimeout
	slow := time.AfterFunc(timeout, func() {
		c.end(c.drop(e.AgentID, context.DeadlineExceeded))
		cancel()
	})
	defer slow.Stop()
	if err := c.write(ctx, data, func() { slow.Reset(timeout) }); err != nil {
		return c.drop(e.AgentID, err)
	}
	return nil
}

// write sends one message, and calls progress after each part of a long one.
func (c *socket) write(ctx context.Context, data []byte, progress func()) error {
	if len(data) <= sendPart {
		return c.conn.Write(ctx, websocket.MessageText, data)
	}
	w, err := c.conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(data, sendPart) {
		if _, err := w.Write(part); err != nil {
			return err
		}
		progress()
	}
	return w.Close()
}
