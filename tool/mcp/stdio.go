package mcp

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/internal/redact"
)

// exitGrace is how long a server has to exit once its input is closed.
const exitGrace = 2 * time.Second

type stdioDialer struct {
	spec  process.Spec
	limit int
	log   *slog.Logger
}

func (d stdioDialer) secrets() redact.Secrets { return d.spec.Secrets() }

func (d stdioDialer) dial() (link, error) {
	p, err := process.Start(d.spec)
	if err != nil {
		return nil, err
	}
	return &stdioLink{process: p, dialer: d, writing: make(chan struct{}, 1)}, nil
}

// stdioLink is a process, and the connection over its pipes.
type stdioLink struct {
	sdk.Connection
	process *process.Process
	dialer  stdioDialer
	writing chan struct{} // held while a message is being written
	broken  atomic.Bool
	// strays counts the lines of output that were not messages.
	strays atomic.Int64

	released sync.Once
	ending   string
}

func (l *stdioLink) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	const bufferSize = 64 << 10
	messages := &messageLines{
		lines:   bufio.NewReaderSize(l.process.Stdout, bufferSize),
		limit:   l.dialer.limit,
		skipped: l.logStray,
	}
	transport := &sdk.IOTransport{Reader: io.NopCloser(messages), Writer: l.process.Stdin, MaxLineLength: noLimit}
	l.Connection, err = transport.Connect(ctx)
	return l, err
}

// logStray logs the size of a line that is no message, but not its text, which may hold a
// customer's data. After the first few it does so only for debugging.
func (l *stdioLink) logStray(size int) {
	const mostWarnings = 10
	level := slog.LevelWarn
	if l.strays.Add(1) > mostWarnings {
		level = slog.LevelDebug
	}
	const message = "skipped a line that an MCP server printed on stdout"
	l.dialer.log.Log(context.Background(), level, message, "bytes", size)
}

func (l *stdioLink) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := l.Connection.Read(ctx)
	if err != nil {
		l.broken.Store(true)
	}
	return message, err
}

// Write returns when ctx ends, which a write to a server that has stopped reading would not.
func (l *stdioLink) Write(ctx context.Context, message jsonrpc.Message) error {
	trace := traceFor(ctx)
	select {
	case l.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	trace.sent.Store(true)
	written := make(chan error, 1)
	go func() { // ends, at the latest, when the pipe is closed
		defer func() { <-l.writing }()
		written <- l.Connection.Write(ctx, message)
	}()
	select {
	case err := <-written:
		trace.sent.Store(err == nil) // a server cannot act on part of a message
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *stdioLink) working() bool { return !l.broken.Load() }
func (l *stdioLink) abortWrites()  { _ = l.process.Stdin.Close() }

func (l *stdioLink) killAt(deadline time.Time) bool {
	if left := time.Until(deadline); left > 0 {
		time.AfterFunc(left, l.process.Kill)
	} else {
		l.process.Kill()
	}
	return true
}

func (l *stdioLink) release() string {
	l.released.Do(func() {
		l.abortWrites()
		select {
		case <-l.process.Exited():
		case <-time.After(exitGrace):
		}
		l.ending = l.process.Close().String()
	})
	return l.ending
}
