// Package outcome holds the one rule for calls and deliveries that act on the
// world: only proof that nothing happened lets one be made anew.
//
// A model that is told of a failure calls again under a new key. So an unknown
// outcome that is reported as a failure doubles the effect, even where the
// receiver deduplicates.
//
// [Of] says how an attempt ended, and [Call.After] what follows from that.
package outcome

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

// Kind is how one attempt ended. The values are stored in journals.
type Kind string

// The kinds.
const (
	// Done is an attempt that was carried out. With an error, its result was of no use.
	Done Kind = "done"
	// NoAnswer is an attempt that may or may not have been carried out.
	NoAnswer Kind = "no_answer"
	// Failed is an attempt that was answered with an error. It may have done part of its work.
	Failed Kind = "failed"
	// NotDone is an attempt that is proved to have done nothing.
	NotDone Kind = "not_done"
	// NotYet is NotDone for a cause that may pass, such as a rate limit.
	NotYet Kind = "not_yet"
)

// DidNothing reports whether the attempt is proved to have had no effect.
func (k Kind) DidNothing() bool { return k == NotDone || k == NotYet }

// ErrNotDone matches the errors of attempts that did nothing.
var ErrNotDone = errors.New("not done")

// Mark returns err as the error of an attempt that ended as kind says. Nil stays nil.
func Mark(kind Kind, err error) error { return MarkWithWait(kind, err, 0) }

// MarkWithWait is [Mark] for a receiver that asked not to be called again for a while.
func MarkWithWait(kind Kind, err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return &marked{error: err, kind: kind, wait: wait}
}

// marked is an error that says how its attempt ended.
type marked struct {
	error
	kind Kind
	wait time.Duration
}

func (m *marked) Unwrap() error { return m.error }

func (m *marked) Is(target error) bool { return target == ErrNotDone && m.kind.DidNothing() }

// Of returns how the attempt ended that returned err. The outermost mark decides.
// An error with no mark is an answer, unless it wraps a timeout or a broken connection.
func Of(err error) Kind {
	if err == nil {
		return Done
	}
	if m, ok := errors.AsType[*marked](err); ok {
		return m.kind
	}
	switch {
	case errors.Is(err, ErrNotDone):
		return NotDone
	case wasCutOff(err):
		return NoAnswer
	default:
		return Failed
	}
}

// Wait returns how long the receiver asked to be left alone, or zero.
func Wait(err error) time.Duration {
	if m, ok := errors.AsType[*marked](err); ok {
		return m.wait
	}
	return 0
}

var cutOffErrors = []error{
	context.DeadlineExceeded, context.Canceled,
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed,
	syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE,
}

// wasCutOff reports whether an error says that an exchange ended before its answer came.
func wasCutOff(err error) bool {
	for _, known := range cutOffErrors {
		if errors.Is(err, known) {
			return true
		}
	}
	if timeout, ok := errors.AsType[timeoutError](err); ok && timeout.Timeout() {
		return true
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return OfExit(exit.ExitCode()) == NoAnswer
	}
	// A connection that was never made did not break. It is no proof either, since
	// the function that returned it may have done something else first.
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "dial"
	}
	request, ok := errors.AsType[*url.Error](err)
	return ok && request.Op != "parse"
}

type timeoutError interface {
	error
	Timeout() bool
}

type exitError interface {
	error
	ExitCode() int
}

// statusClientClosed is what nginx and others answer when they gave up on a request that they had passed on.
const statusClientClosed = 499

// OfStatus returns what an HTTP status shows. A redirect or a 5xx may come from
// a gateway, or from a handler that had already acted.
func OfStatus(status int) Kind {
	switch {
	case status/100 == 2:
		return Done
	case status == http.StatusTooManyRequests:
		return NotYet
	case status == http.StatusRequestTimeout, status == statusClientClosed:
		return NoAnswer
	case status/100 == 4:
		return NotDone
	default:
		return NoAnswer
	}
}

const (
	// exitTryLater is EX_TEMPFAIL of sysexits.h.
	exitTryLater = 75
	// A shell exits with more than this when a signal killed its child.
	highestOwnExit = 128
)

// OfExit returns what a program's exit status shows. A signal gives a negative
// status, and a crash on Windows a very large one.
func OfExit(status int) Kind {
	switch {
	case status == 0:
		return Done
	case status == exitTryLater:
		return NotYet
	case status < 0, status > highestOwnExit:
		return NoAnswer
	default:
		return Failed
	}
}
