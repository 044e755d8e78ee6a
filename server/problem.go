package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/legion-go/legion"
)

const (
	plainJSON   = "application/json"
	problemJSON = "application/problem+json"
)

// problem is an error as RFC 9457 writes it.
type problem struct {
	Type       string `json:"type" jsonschema:"Names the kind of problem, and never changes."`
	Title      string `json:"title"`
	Status     int    `json:"status"`
	Detail     string `json:"detail" jsonschema:"The cause and the remedy, for people."`
	AgentID    string `json:"agent_id,omitempty" jsonschema:"With turn: the message is stored, and only the wait for its reply was cut short."`
	Turn       int64  `json:"turn,omitempty"`
	Limit      string `json:"limit,omitempty" jsonschema:"Which rate limit was reached: turns, tokens or running_agents."`
	RetryAfter int    `json:"retry_after,omitempty" jsonschema:"Seconds to wait, as in the Retry-After header."`

	kind *kind
}

// kind is a type of problem.
type kind struct {
	name   string
	status int
	title  string
	// of is the runtime's error of this kind, if it has one.
	of error
	// detail, if set, stands in for an error's own text, which clients must not see.
	detail string
}

var (
	kindInvalid         = &kind{name: "invalid", status: 400, title: "Invalid request", of: legion.ErrInvalid}
	kindUnauthenticated = &kind{name: "unauthenticated", status: 401, title: "Authentication required"}
	kindForbidden       = &kind{name: "forbidden", status: 403, title: "Not allowed"}
	kindForeign         = &kind{name: "foreign-origin", status: 403, title: "Foreign host or origin"}
	kindNoRoute         = &kind{name: "no-route", status: 404, title: "No such route"}
	kindNotFound        = &kind{name: "not-found", status: 404, title: "Not found", of: legion.ErrNotFound}
	kindUndefined       = &kind{name: "undefined-agent", status: 404, title: "No such agent definition", of: legion.ErrUndefined}
	kindMethod          = &kind{name: "method-not-allowed", status: 405, title: "Method not allowed"}
	kindTimeout         = &kind{name: "timeout", status: 408, title: "Request too slow"}
	kindIDTaken         = &kind{name: "id-taken", status: 409, title: "Id taken", of: legion.ErrIDTaken}
	kindSubAgent        = &kind{name: "sub-agent", status: 409, title: "Not a root agent", of: legion.ErrSubAgent}
	kindRunning         = &kind{name: "already-running", status: 409, title: "Already running", of: legion.ErrAlreadyRunning}
	kindNotRecoverable  = &kind{name: "not-recoverable", status: 409, title: "Nothing to carry on", of: legion.ErrNotRecoverable}
	kindSettled         = &kind{name: "already-settled", status: 409, title: "Already settled", of: legion.ErrSettled}
	kindInDoubt         = &kind{name: "in-doubt", status: 409, title: "A call is in doubt", of: legion.ErrInDoubt}
	kindUnfinished      = &kind{name: "unfinished", status: 409, title: "Unfinished work", of: legion.ErrUnfinished}
	kindTooLarge        = &kind{name: "too-large", status: 413, title: "Too large", of: legion.ErrTooLarge}
	kindMediaType       = &kind{name: "unsupported-media-type", status: 415, title: "Not JSON"}
	kindKeyReused       = &kind{name: "key-reused", status: 422, title: "Idempotency key reused", of: legion.ErrKeyReused}
	kindUpgrade         = &kind{name: "upgrade-required", status: 426, title: "WebSocket handshake required"}
	kindRateLimited     = &kind{name: "rate-limited", status: 429, title: "Rate limit reached"}
	kindInboxFull       = &kind{name: "inbox-full", status: 429, title: "Too many unread messages", of: legion.ErrInboxFull}
	kindSubscriptions   = &kind{name: "too-many-subscriptions", status: 429, title: "Too many subscriptions"}
	kindInternal        = &kind{name: "internal", status: 500, title: "Internal error",
		detail: "the server failed, and has logged why"}
	kindUnavailable = &kind{name: "unavailable", status: 503, title: "Store unavailable", of: legion.ErrUnavailable,
		detail: "the store is not answering: try again, with the same Idempotency-Key if this was a message"}
	kindNotReady = &kind{name: "not-ready", status: 503, title: "Agent not ready", of: legion.ErrNotReady}
	kindClosed   = &kind{name: "shutting-down", status: 503, title: "Shutting down", of: legion.ErrClosed,
		detail: "this process is shutting down: try again, with the same Idempotency-Key if this was a message"}
	// kindInterrupted is a request whose context ended: its client left, or the application set a deadline.
	kindInterrupted = &kind{name: "interrupted", status: 503, title: "Request interrupted",
		detail: "the request was ended before it had an answer: try again, with the same Idempotency-Key if this was a message"}
)

// runtimeKinds is in order of precedence. An outage comes first, since it wraps the store's own words.
var runtimeKinds = []*kind{kindUnavailable, kindClosed, kindNotReady, kindNotRecoverable, kindInvalid, kindTooLarge, kindNotFound,
	kindUndefined, kindIDTaken, kindSubAgent, kindKeyReused, kindInboxFull, kindRunning, kindSettled, kindInDoubt,
	kindUnfinished}

func (k *kind) uri() string { return "urn:legion:problem:" + k.name }

// refusal is an error of the server's own, in words meant for the client.
type refusal struct {
	kind   *kind
	detail string
}

func (r *refusal) Error() string { return r.detail }

func (k *kind) errorf(format string, args ...any) error {
	return &refusal{k, fmt.Sprintf(format, args...)}
}

// cutShort is an error that ended the wait for a turn whose message is stored.
type cutShort struct {
	error
	agentID string
	turn    int64
}

func (c *cutShort) Unwrap() error { return c.error }

func kindOf(err error) *kind {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own.kind
	}
	if _, ok := errors.AsType[*legion.RateLimitError](err); ok {
		return kindRateLimited
	}
	for _, k := range runtimeKinds {
		if errors.Is(err, k.of) {
			return k
		}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return kindInterrupted
	}
	return kindInternal
}

func problemOf(err error) problem {
	k := kindOf(err)
	p := problem{Type: k.uri(), Title: k.title, Status: k.status, Detail: cmp.Or(k.detail, err.Error()), kind: k}
	if limited, ok := errors.AsType[*legion.RateLimitError](err); ok {
		p.Limit, p.RetryAfter = limited.Limit, int(math.Ceil(limited.RetryAfter.Seconds()))
	} else if k == kindInboxFull || k.status == http.StatusServiceUnavailable {
		p.RetryAfter = 1
	}
	if cut, ok := errors.AsType[*cutShort](err); ok {
		p.AgentID, p.Turn = cut.agentID, cut.turn
	}
	return p
}
