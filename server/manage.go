package server

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/legion-go/legion"
)

// attribution says who decided, and why.
type attribution struct {
	By     string `json:"by,omitempty" jsonschema:"Who decided, for the journal. The default is the caller."`
	Reason string `json:"reason,omitempty" jsonschema:"Why, for the journal. The model is told the reason for a denial or a failure."`
}

func (x *exchange) attribute(a attribution) []legion.DecisionOption {
	if a.By == "" {
		a.By = x.caller()
	} else if x.s.options.Caller != nil {
		// The application knows who is asking, so a client cannot sign as someone else.
		a.By = fmt.Sprintf("%s (via %s)", a.By, x.caller())
	}
	return []legion.DecisionOption{legion.By(a.By), legion.Because(a.Reason)}
}

type decisionRequest struct {
	Approved *bool           `json:"approved,omitempty" jsonschema:"Settles an approval."`
	Answer   *string         `json:"answer,omitempty" jsonschema:"Settles a question."`
	Result   json.RawMessage `json:"result,omitempty" jsonschema:"Settles a call in doubt: it took effect, with this result, which may be null."`
	Retry    bool            `json:"retry,omitempty" jsonschema:"Settles a call in doubt: it did not take effect, and runs again."`
	Fail     bool            `json:"fail,omitempty" jsonschema:"Settles a call in doubt: it did not take effect, and the model gets an error."`
	attribution
}

func (d decisionRequest) decisions() (n int) {
	for _, set := range []bool{d.Approved != nil, d.Answer != nil, d.Result != nil, d.Retry, d.Fail} {
		if set {
			n++
		}
	}
	return n
}

func (s *Server) decide(ctx context.Context, x *exchange, in decisionRequest) (none, error) {
	id, request, options := x.id(), x.path.Get("request"), x.attribute(in.attribution)
	switch {
	case in.decisions() != 1:
		return none{}, kindInvalid.errorf("a decision is exactly one of approved, answer, result, retry and fail")
	case in.Answer != nil:
		return none{}, s.rt.Answer(ctx, id, request, *in.Answer, options...)
	case in.Approved == nil:
		return none{}, s.rt.Resolve(ctx, id, request, legion.Resolution{Result: in.Result, Retry: in.Retry, Fail: in.Fail}, options...)
	case *in.Approved:
		return none{}, s.rt.Approve(ctx, id, request, options...)
	default:
		return none{}, s.rt.Deny(ctx, id, request, options...)
	}
}

func (s *Server) cancel(ctx context.Context, x *exchange, in attribution) (none, error) {
	return none{}, s.rt.Cancel(ctx, x.id(), x.attribute(in)...)
}

func (s *Server) recover(ctx context.Context, x *exchange, _ none) (reply, error) {
	return x.reply(s.rt.Recover(ctx, x.id()))
}

func (s *Server) resume(ctx context.Context, x *exchange, _ none) (reply, error) {
	return x.reply(s.rt.Resume(ctx, x.id()))
}

type forkRequest struct {
	Turn    int64  `json:"turn,omitempty" jsonschema:"The last turn to copy. The default is the last that has ended."`
	AgentID string `json:"agent_id,omitempty" jsonschema:"The fork's id. The default is a generated one."`
}

func (s *Server) fork(ctx context.Context, x *exchange, in forkRequest) (legion.Summary, error) {
	if in.AgentID != "" {
		name, err := x.definitionOf(x.id())
		if err == nil {
			err = x.authorize(Access{Manage, name, in.AgentID})
		}
		if err != nil {
			return legion.Summary{}, err
		}
	}
	fork, err := s.rt.Fork(ctx, x.id(), in.Turn, in.AgentID)
	if err == nil {
		x.locate("/chat/" + fork.AgentID)
	}
	return fork, err
}

func (s *Server) delete(ctx context.Context, x *exchange, _ none) (none, error) {
	if x.query.Get("force") == "true" {
		return none{}, s.rt.Delete(ctx, x.id(), legion.Force())
	}
	return none{}, s.rt.Delete(ctx, x.id())
}

func (s *Server) discardDelivery(ctx context.Context, x *exchange, _ none) (none, error) {
	return none{}, s.rt.DiscardDelivery(ctx, x.path.Get("delivery"))
}

func (s *Server) retryDelivery(ctx context.Context, x *exchange, _ none) (none, error) {
	return none{}, s.rt.RetryDelivery(ctx, x.path.Get("delivery"))
}
