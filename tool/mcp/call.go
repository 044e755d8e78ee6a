package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/tool/internal/toolresult"
)

// delivery is what a link saw of one call. The SDK's errors do not tell
// whether a call left this process.
type delivery struct {
	begun, sent atomic.Bool
	// Over HTTP, these are the response's status and its Retry-After.
	status atomic.Int32
	wait   atomic.Int64
}

type deliveryKey struct{}

// claimDelivery returns where to report on a message. Only a call's first
// message is the call itself: a cancellation may follow under the same context.
func claimDelivery(ctx context.Context) *delivery {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok && !d.begun.Swap(true) {
		return d
	}
	return &delivery{}
}

func (s *Server) call(ctx context.Context, tool string, arguments json.RawMessage) (agent.Output, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	result, f := s.attempt(ctx, tool, arguments)
	if f != nil && f.stale {
		result, f = s.attempt(ctx, tool, arguments)
	}
	if f != nil {
		err := s.secrets.Quote(fmt.Sprintf("MCP server %q: %s", s.name, f.headline), f.cause)
		return agent.Output{}, outcome.MarkWithWait(f.kind, err, f.wait)
	}
	return s.secrets.RedactOutput(outputOf(result)), nil
}

// failure is how an attempt ended that has no result.
type failure struct {
	kind outcome.Kind
	// headline is in Legion's own words. The cause may quote the server.
	headline string
	cause    error
	wait     time.Duration
	// stale reports that the tool did not run because the session had already ended.
	stale bool
}

func (s *Server) attempt(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, *failure) {
	session, err := s.session(ctx)
	if err != nil {
		return nil, &failure{kind: outcome.NotYet, headline: "it was not reached", cause: err}
	}
	var d delivery
	params := &sdk.CallToolParams{Meta: callMeta(ctx), Name: tool, Arguments: arguments}
	result, err := session.client.CallTool(context.WithValue(ctx, deliveryKey{}, &d), params)
	switch {
	case err != nil:
		return nil, session.judge(ctx, &d, err, s.limit)
	case result.NeedsInput():
		// Nothing keeps a tool from doing part of its work before it asks.
		cause := errors.New("none can be given, and it may have done part of its work")
		return nil, &failure{kind: outcome.Failed, headline: "the tool asks for more input", cause: cause}
	case result.IsError:
		cause := errorOf(result)
		return nil, &failure{kind: outcome.Failed, headline: "the tool answered with an error", cause: cause}
	}
	return result, nil
}

func callMeta(ctx context.Context) sdk.Meta {
	meta := sdk.Meta{}
	if key := agent.CallFrom(ctx).Key; key != "" {
		meta["legion/idempotency-key"] = key
	}
	if deadline, ok := ctx.Deadline(); ok {
		meta["legion/deadline"] = endpoint.FormatDeadline(deadline)
	}
	return meta
}

// judge classes a failed call, and retires the session if the call shows it broken.
func (s *session) judge(ctx context.Context, d *delivery, err error, limit int) *failure {
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ctx.Err() != nil && !d.sent.Load():
		return &failure{kind: outcome.NotYet, headline: "the call was not sent", cause: ctx.Err()}
	case ctx.Err() != nil:
		if deadline, _ := ctx.Deadline(); !process.MayLinger(ctx) && s.link.killAt(deadline) {
			s.retire()
		}
		return &failure{kind: outcome.NoAnswer, headline: "it did not answer", cause: ctx.Err()}
	case !d.sent.Load():
		s.retire()
		return &failure{kind: outcome.NotYet, headline: "the call was not sent", cause: err, stale: true}
	case d.status.Load() >= http.StatusMultipleChoices:
		return s.judgeStatus(d, err)
	case answered && answer.Code != codeTransport:
		return judgeAnswer(answer.Code, err, limit)
	case s.link.sound(): // other calls are still running on it
		return &failure{kind: outcome.NoAnswer, headline: "its answer cannot be read", cause: err}
	default:
		s.retire()
		cause := withEnding(err, s.link.release())
		return &failure{kind: outcome.NoAnswer, headline: "the connection broke during the call", cause: cause}
	}
}

func (s *session) judgeStatus(d *delivery, err error) *failure {
	status := int(d.status.Load())
	// A server says that it has forgotten a session with 404, and some with 400.
	if status == http.StatusNotFound || status == http.StatusBadRequest {
		s.retire()
	}
	return &failure{
		kind:     outcome.OfStatus(status),
		headline: "it answered " + endpoint.Status(status),
		cause:    err,
		wait:     time.Duration(d.wait.Load()),
		stale:    status == http.StatusNotFound && s.client.ID() != "",
	}
}

// codeTransport is the code that the SDK gives to a failure of its own transport.
const codeTransport = -32005

// judgeAnswer classes a call that got a JSON-RPC error.
func judgeAnswer(code int64, err error, limit int) *failure {
	if kind, long := longAnswers[code]; long {
		headline := "it answered with an error that was not read"
		if kind == outcome.Done {
			headline = "the call was carried out"
		}
		return &failure{kind: kind, headline: headline, cause: toolresult.TooLargeError{Limit: limit}}
	}
	kind := outcome.NoAnswer
	switch code {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams:
		kind = outcome.NotDone
	}
	return &failure{kind: kind, headline: fmt.Sprint("it answered with error ", code), cause: err}
}
