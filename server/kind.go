package server

import (
	"net/http"

	"github.com/legion-go/legion"
)

// kind is a type of problem. Its name is part of the API, and never changes.
type kind struct {
	name   string
	status int
	title  string
	// runtimeError is the runtime's error of this kind, if it has one.
	runtimeError error
	// detail, if set, stands in for an error's own text, which clients must not see.
	detail string
}

const retryAdvice = "try again, with the same Idempotency-Key if this was a message or a signal"

var (
	kindInvalid = &kind{
		name:         "invalid",
		status:       http.StatusBadRequest,
		title:        "Invalid request",
		runtimeError: legion.ErrInvalid,
	}
	kindUnauthenticated = &kind{
		name:   "unauthenticated",
		status: http.StatusUnauthorized,
		title:  "Authentication required",
	}
	kindForbidden = &kind{
		name:         "forbidden",
		status:       http.StatusForbidden,
		title:        "Not allowed",
		runtimeError: legion.ErrForbidden,
	}
	kindForeign = &kind{
		name:   "foreign-origin",
		status: http.StatusForbidden,
		title:  "Foreign host or origin",
	}
	kindNoRoute = &kind{
		name:   "no-route",
		status: http.StatusNotFound,
		title:  "No such route",
	}
	kindNotFound = &kind{
		name:         "not-found",
		status:       http.StatusNotFound,
		title:        "Not found",
		runtimeError: legion.ErrNotFound,
	}
	kindUndefined = &kind{
		name:         "undefined-agent",
		status:       http.StatusNotFound,
		title:        "No such agent definition",
		runtimeError: legion.ErrUndefined,
	}
	kindMethod = &kind{
		name:   "method-not-allowed",
		status: http.StatusMethodNotAllowed,
		title:  "Method not allowed",
	}
	kindTimeout = &kind{
		name:   "timeout",
		status: http.StatusRequestTimeout,
		title:  "Request too slow",
	}
	kindIDTaken = &kind{
		name:         "id-taken",
		status:       http.StatusConflict,
		title:        "Id taken",
		runtimeError: legion.ErrIDTaken,
	}
	kindSubAgent = &kind{
		name:         "sub-agent",
		status:       http.StatusConflict,
		title:        "Not a root agent",
		runtimeError: legion.ErrSubAgent,
	}
	kindRunning = &kind{
		name:         "already-running",
		status:       http.StatusConflict,
		title:        "Already running",
		runtimeError: legion.ErrAlreadyRunning,
	}
	kindNotRecoverable = &kind{
		name:         "not-recoverable",
		status:       http.StatusConflict,
		title:        "Nothing to carry on",
		runtimeError: legion.ErrNotRecoverable,
	}
	kindSettled = &kind{
		name:         "already-settled",
		status:       http.StatusConflict,
		title:        "Already settled",
		runtimeError: legion.ErrSettled,
	}
	kindInDoubt = &kind{
		name:         "in-doubt",
		status:       http.StatusConflict,
		title:        "A call is in doubt",
		runtimeError: legion.ErrInDoubt,
	}
	kindUnfinished = &kind{
		name:         "unfinished",
		status:       http.StatusConflict,
		title:        "Unfinished work",
		runtimeError: legion.ErrUnfinished,
	}
	kindTooLarge = &kind{
		name:         "too-large",
		status:       http.StatusRequestEntityTooLarge,
		title:        "Too large",
		runtimeError: legion.ErrTooLarge,
	}
	kindMediaType = &kind{
		name:   "unsupported-media-type",
		status: http.StatusUnsupportedMediaType,
		title:  "Not JSON",
	}
	kindKeyReused = &kind{
		name:         "key-reused",
		status:       http.StatusUnprocessableEntity,
		title:        "Idempotency key reused",
		runtimeError: legion.ErrKeyReused,
	}
	kindUpgrade = &kind{
		name:   "upgrade-required",
		status: http.StatusUpgradeRequired,
		title:  "WebSocket handshake required",
	}
	kindRateLimited = &kind{
		name:   "rate-limited",
		status: http.StatusTooManyRequests,
		title:  "Rate limit reached",
	}
	kindInboxFull = &kind{
		name:         "inbox-full",
		status:       http.StatusTooManyRequests,
		title:        "Too many unread messages or signals",
		runtimeError: legion.ErrInboxFull,
	}
	kindSubscriptions = &kind{
		name:   "too-many-subscriptions",
		status: http.StatusTooManyRequests,
		title:  "Too many subscriptions",
	}
	kindInternal = &kind{
		name:   "internal",
		status: http.StatusInternalServerError,
		title:  "Internal error",
		detail: "the server failed, and has logged why",
	}
	kindUnavailable = &kind{
		name:         "unavailable",
		status:       http.StatusServiceUnavailable,
		title:        "Store unavailable",
		runtimeError: legion.ErrUnavailable,
		detail:       "the store is not answering, or takes no writes: " + retryAdvice,
	}
	kindSignInDown = &kind{
		name:   "sign-in-unavailable",
		status: http.StatusServiceUnavailable,
		title:  "Credentials cannot be checked",
	}
	kindNotReady = &kind{
		name:         "not-ready",
		status:       http.StatusServiceUnavailable,
		title:        "Agent not ready",
		runtimeError: legion.ErrNotReady,
	}
	kindOverloaded = &kind{
		name:         "overloaded",
		status:       http.StatusServiceUnavailable,
		title:        "Overloaded",
		runtimeError: legion.ErrOverloaded,
	}
	kindClosed = &kind{
		name:         "shutting-down",
		status:       http.StatusServiceUnavailable,
		title:        "Shutting down",
		runtimeError: legion.ErrClosed,
		detail:       "this process is shutting down: " + retryAdvice,
	}
	// kindInterrupted is a request whose context ended: its client left, or the application set a deadline.
	kindInterrupted = &kind{
		name:   "interrupted",
		status: http.StatusServiceUnavailable,
		title:  "Request interrupted",
		detail: "the request was ended before it had an answer: " + retryAdvice,
	}
)

// runtimeKinds are the kinds that have a runtimeError. An error that matches several
// gets the first. An outage leads, since its error wraps the store's own words.
var runtimeKinds = []*kind{
	kindUnavailable,
	kindClosed,
	kindNotReady,
	kindOverloaded,
	kindNotRecoverable,
	kindInvalid,
	kindForbidden,
	kindTooLarge,
	kindNotFound,
	kindUndefined,
	kindIDTaken,
	kindSubAgent,
	kindKeyReused,
	kindInboxFull,
	kindRunning,
	kindSettled,
	kindInDoubt,
	kindUnfinished,
}

func (k *kind) uri() string { return "urn:legion:problem:" + k.name }
