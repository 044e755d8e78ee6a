package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

type chatRequest struct {
	Agent    string            `json:"agent" jsonschema:"The name of the agent's definition."`
	AgentID  *string           `json:"agent_id,omitempty" jsonschema:"The conversation, which its first message creates. Without it, a new one with a generated id."`
	Message  string            `json:"message,omitempty" jsonschema:"Required unless there are images or files."`
	Metadata map[string]string `json:"metadata,omitempty" jsonschema:"Values for the turn's tools. The model never sees them, and the chat token cannot set them."`
	Images   []agent.Image     `json:"images,omitempty" jsonschema:"Each has a url, or base64 data with its media_type."`
	Files    []agent.File      `json:"files,omitempty" jsonschema:"PDFs and text files, each as base64 data with its media_type."`
}

// turnStatus is a [legion.Status], or one of two that Go callers learn by other means.
type turnStatus string

const (
	turnAccepted  turnStatus = "accepted"
	turnCancelled turnStatus = "cancelled"
)

// reply is how a turn ended, or where it stands.
type reply struct {
	legion.Reply
	Status turnStatus `json:"status"`
}

func (s *Server) send(ctx context.Context, x *exchange, in chatRequest) (reply, error) {
	to, access := s.rt.NewAgent(in.Agent), Access{Action: Send, Agent: in.Agent}
	if in.AgentID != nil {
		to, access.AgentID = s.rt.Agent(in.Agent, *in.AgentID), *in.AgentID
	}
	if err := x.authorize(access); err != nil {
		return reply{}, err
	}
	if len(in.Metadata) > 0 {
		access.Action = SetMetadata
		if err := x.authorize(access); err != nil {
			return reply{}, err
		}
	}
	r, err := s.post(ctx, x, to, in)
	return r, x.withoutNames(in.Agent, err)
}

// post stores a message that is allowed, and waits for as long as its sender prefers.
func (s *Server) post(ctx context.Context, x *exchange, to legion.Handle, in chatRequest) (reply, error) {
	key, err := idempotencyKey(x.r)
	if err != nil {
		return reply{}, err
	}
	if identify := s.options.Caller; identify != nil && key != "" && in.AgentID == nil {
		// The id will derive from the key, so one user's key must not reach another's conversation.
		// An address is no identity here: it may change between a request and its resend.
		key = fmt.Sprintf("%q %s", identify(x.r), key)
	}
	options := []legion.MessageOption{legion.Key(key), legion.Caller(x.caller()), legion.Metadata(in.Metadata),
		legion.Images(in.Images...), legion.Files(in.Files...)}
	prefer := preferencesOf(x.r)
	if prefer == (preferences{}) {
		return x.reply(to.Call(ctx, in.Message, options...))
	}
	receipt, err := to.Cast(ctx, in.Message, options...)
	if err != nil {
		return reply{}, err
	}
	stored := legion.Reply{AgentID: receipt.AgentID, Turn: receipt.Turn, Status: legion.Running}
	if prefer.wait == 0 {
		x.w.Header().Set("Preference-Applied", "respond-async")
		x.goesOn(stored)
		return reply{stored, turnAccepted}, nil
	}
	r, err := s.wait(ctx, receipt.AgentID, receipt.Turn, prefer.wait)
	if r.Turn == 0 {
		r = stored
	}
	return x.reply(r, err)
}

func (s *Server) turn(ctx context.Context, x *exchange, _ none) (reply, error) {
	var turn int64
	if name := x.path.Get("turn"); name != "latest" {
		if turn, _ = wholeNumber("turn", name); turn == 0 {
			return reply{}, kindInvalid.errorf("%.40q is not a turn: use a number from 1, or latest", name)
		}
	}
	r, err := s.wait(ctx, x.id(), turn, preferencesOf(x.r).wait)
	if r.Turn == 0 && errors.Is(err, errWaitOver) {
		return reply{}, fmt.Errorf("%w: %w", legion.ErrUnavailable, err)
	}
	return x.reply(r, err)
}

// errWaitOver ends a wait that has lasted as long as the client prefers.
var errWaitOver = errors.New("the client's wait is over")

func (s *Server) wait(ctx context.Context, id string, turn int64, limit time.Duration) (legion.Reply, error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errWaitOver)
		defer cancel()
	}
	r, err := s.rt.Wait(ctx, id, turn)
	return r, withCause(ctx, err)
}

// reply answers with a turn's outcome. One that failed or was cancelled is no
// problem of the request's, and a status that clients retry would repeat the message.
func (x *exchange) reply(r legion.Reply, err error) (reply, error) {
	switch {
	case errors.Is(err, legion.ErrCancelled):
		return x.visibleReply(r, turnCancelled), nil
	case err == nil, errors.Is(err, legion.ErrFailed), errors.Is(err, legion.ErrDeferred), errors.Is(err, errWaitOver):
		if r.Status == legion.Running || r.Status == legion.Waiting {
			x.goesOn(r)
		}
		return x.visibleReply(r, turnStatus(r.Status)), nil
	case r.Turn > 0 && !errors.Is(err, legion.ErrNotFound):
		x.locateTurn(r)
		return reply{}, &cutShort{err, r.AgentID, r.Turn}
	}
	return reply{}, err
}

func (x *exchange) goesOn(r legion.Reply) {
	x.status = http.StatusAccepted
	x.locateTurn(r)
}

// locateTurn escapes nothing: every character of an agent's id may stand in a path.
func (x *exchange) locateTurn(r legion.Reply) {
	x.locate(fmt.Sprintf("/chat/%s/turns/%d", r.AgentID, r.Turn))
}
