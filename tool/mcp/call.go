package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/toolresult"
)

// delivery is what a link saw of one call. The SDK's errors do not tell
// whether a call left this process.
type delivery struct {
	begun, sent atomic.Bool
	status      atomic.Int32 // over HTTP
	// abandon ends the call, and it alone, with an error.
	abandon func(error)
}

type deliveryKey struct{}

// claimDelivery returns where to report on a message. Only a call's first
// message is the call itself: a cancellation may follow under the same context.
func claimDelivery(ctx context.Context) *delivery {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok && !d.begun.Swap(true) {
		return d
	}
	return &delivery{abandon: func(error) {}}
}

func (s *Server) call(ctx context.Context, tool string, arguments json.RawMessage) (agent.Output, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	result, failure := s.attempt(ctx, tool, arguments)
	if failure != nil && failure.stale {
		result, failure = s.attempt(ctx, tool, arguments)
	}
	switch {
	case failure != nil && failure.definite:
		return agent.Output{}, agent.NotDone(s.describe(failure.err))
	case failure != nil:
		return agent.Output{}, s.describe(failure.err)
	case result.NeedsInput():
		return agent.Output{}, agent.NotDone(s.describe(errors.New("the tool asks for more input, which Legion cannot give")))
	case result.IsError:
		return agent.Output{}, agent.NotDone(s.dialer.RedactError(errorOf(result)))
	}
	return outputOf(result), nil
}

type failure struct {
	err error
	// definite reports that the tool did not run.
	definite bool
	// stale reports that it did not run because the session had already ended.
	stale bool
}

func (s *Server) attempt(ctx context.Context, tool string, arguments json.RawMessage) (*sdk.CallToolResult, *failure) {
	session, err := s.session(ctx)
	if err != nil {
		return nil, &failure{err: err, definite: true}
	}
	params := &sdk.CallToolParams{Name: tool, Arguments: arguments}
	if key := agent.CallFrom(ctx).Key; key != "" {
		params.Meta = sdk.Meta{"legion/idempotency-key": key}
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	d := delivery{abandon: abandon}
	result, err := session.client.CallTool(context.WithValue(ctx, deliveryKey{}, &d), params)
	if err == nil {
		return result, nil
	}
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	if errors.As(context.Cause(ctx), new(toolresult.TooLargeError)) || answered && answer.Code == codeTooLarge {
		return nil, &failure{err: fmt.Errorf("the tool ran, but %w", toolresult.TooLargeError{Limit: s.limit})}
	}
	return nil, session.judge(ctx, &d, err)
}

// judge classes a failed call, and retires the session if the call shows it broken.
func (s *session) judge(ctx context.Context, d *delivery, err error) *failure {
	status := int(d.status.Load())
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ctx.Err() != nil:
		return &failure{err: ctx.Err(), definite: !d.sent.Load()}
	case !d.sent.Load():
		s.retire()
		return &failure{err: err, definite: true, stale: true}
	case status >= http.StatusMultipleChoices:
		// A server says that it has forgotten a session with 404, and some with 400.
		if status == http.StatusNotFound || status == http.StatusBadRequest {
			s.retire()
		}
		return &failure{err: err, definite: endpoint.Refused(status), stale: status == http.StatusNotFound && s.client.ID() != ""}
	case answered && answer.Code != codeTransport:
		return &failure{err: err, definite: rejectsRequest(answer.Code)}
	case s.link.sound(): // other calls are still running on it
		return &failure{err: fmt.Errorf("the result cannot be read: %w", err)}
	default:
		s.retire()
		return &failure{err: withEnding(fmt.Errorf("the connection broke during the call: %w", err), s.link.release())}
	}
}

// codeTransport is the code that the SDK gives to a failure of its own transport.
const codeTransport = -32005

func rejectsRequest(code int64) bool {
	return code == jsonrpc.CodeParseError || code == jsonrpc.CodeInvalidRequest ||
		code == jsonrpc.CodeMethodNotFound || code == jsonrpc.CodeInvalidParams
}
