// Package mcp offers the tools of a Model Context Protocol server to a model. It reaches
// the server over standard input and output, or over streamable HTTP.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/redact"
	"github.com/legion-go/legion/tool/internal/toolresult"
)

var errClosed = errors.New("the connection has been closed")

// Server is a connection to an MCP server. After it breaks, the next call
// makes another. Its tools may be called concurrently.
type Server struct {
	name    string
	dialer  dialer
	secrets redact.Secrets
	timeout time.Duration
	limit   int
	tools   []agent.Tool

	lifetime context.Context // ends at Close
	end      context.CancelFunc
	sessions sync.WaitGroup
	// lock is a channel so that a call can give up waiting for it. It guards current, and adding to sessions.
	lock    chan struct{}
	current *session
}

// Connect starts or reaches a server and lists its tools. The context bounds
// only that. The caller must Close the server after the runtime that uses it.
func Connect(ctx context.Context, config Config) (*Server, error) {
	limit, err := toolresult.Limit(config.MaxResultBytes)
	if err != nil {
		return nil, fmt.Errorf("MCP server %q: %w", config.Name, err)
	}
	dialer, err := config.dialer(limit)
	if err != nil {
		return nil, fmt.Errorf("MCP server %q: %w", config.Name, err)
	}
	s := &Server{
		name:    config.Name,
		dialer:  dialer,
		secrets: dialer.secrets(),
		timeout: config.connectTimeout(),
		limit:   limit,
		lock:    make(chan struct{}, 1),
	}
	s.lifetime, s.end = context.WithCancel(context.Background())
	if s.tools, err = s.listTools(ctx, config); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("MCP server %q: %w", s.name, s.secrets.RedactError(err))
	}
	return s, nil
}

// Tools returns the tools that the server listed at [Connect], ordered by name.
// A tool is read-only or at-least-once if the server marks it read-only or idempotent,
// and otherwise states no guarantee. Set a copy's Guarantee to overrule that.
func (s *Server) Tools() []agent.Tool { return slices.Clone(s.tools) }

// Close cancels calls in flight and ends the session. A server that Connect
// started has two seconds to exit, and is then killed with all its descendants.
// Close may be called again, and its error is always nil.
func (s *Server) Close() error {
	s.end()
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.sessions.Wait()
	return nil
}

// session returns the live session, which it starts if there is none.
func (s *Server) session(ctx context.Context) (*session, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s.lifetime.Err() != nil {
		return nil, errClosed
	}
	if s.current == nil || s.current.usable.Err() != nil {
		ctx, cancel := s.withTimeout(ctx)
		defer cancel()
		next, err := open(ctx, s.lifetime, s.dialer)
		if err != nil {
			return nil, err
		}
		s.current = next
		s.sessions.Go(func() { next.closeWhenRetired(s.lifetime) })
	}
	return s.current, nil
}

func (s *Server) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no answer within %s (ConnectTimeout)", s.timeout))
}
