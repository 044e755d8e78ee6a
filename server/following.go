package server

import (
	"context"
	"errors"
	"iter"

	"github.com/legion-go/legion"
)

const waitDescription = "Wait for an agent that does not exist yet, unless a cursor is given. It includes whole_reply."

// following is the events that a subscriber asks for, over SSE or a WebSocket.
type following struct {
	id         string
	after      int64
	wholeReply bool
	wait       bool
}

func (x *exchange) authorizeFollowing(id string) error {
	return x.authorize(x.route.openTo, Access{Action: Read, AgentID: id})
}

// checkFollowing returns nil if the agent's journal reaches the cursor, or if the agent is to be waited for.
// A stream checks that before it starts, while it can still be refused.
func (x *exchange) checkFollowing(ctx context.Context, f following) error {
	err := x.s.outages.guard(ctx, func(ctx context.Context) error {
		_, err := x.conversations.Journal(ctx, f.id, f.after, 1)
		return err
	})
	if f.wait && f.after == 0 && errors.Is(err, legion.ErrNotFound) {
		return nil
	}
	return err
}

// events returns what a subscriber is to be sent. The sequence ends with an error, which is the cause if ctx ended.
func (x *exchange) events(ctx context.Context, f following) iter.Seq2[legion.Event, error] {
	var options []legion.EventsOption
	if f.wholeReply {
		options = append(options, legion.WholeReply())
	}
	if f.wait {
		options = append(options, legion.AwaitAgent())
	}
	return func(yield func(legion.Event, error) bool) {
		// The application may have been asked before there was an agent, and so without its definition.
		mustAskAgain := f.wait
		for event, err := range x.conversations.Events(ctx, f.id, f.after, options...) {
			switch {
			case ctx.Err() != nil:
				err = context.Cause(ctx)
			case err == nil && mustAskAgain:
				mustAskAgain = false
				err = x.authorizeFollowing(f.id)
			}
			if err != nil {
				yield(legion.Event{}, err)
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}

var errExpired = kindUnauthenticated.errorf("the token has expired: connect again with a new one")

// untilExpiry returns a context that ends with errExpired when the caller's credential does.
func (x *exchange) untilExpiry(ctx context.Context) (context.Context, context.CancelFunc) {
	if x.expires.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, x.expires, errExpired)
}
