package store

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The refusals. Each leaves the store unchanged.
var (
	ErrNotFound  = errors.New("not found")
	ErrExists    = errors.New("the id is taken")
	ErrNotRoot   = errors.New("the agent is a sub-agent")
	ErrOtherName = errors.New("the id belongs to an agent of another name")
	ErrKeyReused = errors.New("the idempotency key was used for other content")
	ErrInboxFull = errors.New("too many unread messages")
	ErrOwned     = errors.New("a live process owns the agent")
	ErrCondition = errors.New("the agent is not in the state that was asked for")
	ErrFenced    = errors.New("the writer is no longer the owner")
	// ErrBusy means that another transaction holds the agent. Try again shortly.
	ErrBusy = errors.New("another transaction holds the agent")
)

// SchemaError refuses a database whose schema this program cannot use.
type SchemaError struct {
	// Found is the database's version, 0 if it has none. Want is the program's.
	Found, Want int
}

func (e *SchemaError) Error() string {
	switch {
	case e.Found > e.Want:
		return fmt.Sprintf("the database has schema version %d, but this program knows only up to version %d: upgrade the program", e.Found, e.Want)
	case e.Found == 0:
		return fmt.Sprintf("the database has no Legion tables (want schema version %d): run `legion migrate`", e.Want)
	default:
		return fmt.Sprintf("the database has schema version %d, but this program needs version %d: run `legion migrate`", e.Found, e.Want)
	}
}

// InUseError refuses to upgrade a database that processes of its older version may still be using.
type InUseError struct {
	// Found is the database's version, and Want the program's.
	Found, Want int
	Processes   []Process
}

func (e *InUseError) Error() string {
	var names []string
	for _, p := range e.Processes {
		names = append(names, fmt.Sprintf("pid %d on host %s", p.PID, p.Host))
	}
	return fmt.Sprintf("cannot upgrade the database from schema version %d to %d while an older "+
		"process uses it: stop %s, then try again. One that was killed can count as alive until "+
		"its lease ends", e.Found, e.Want, strings.Join(names, " and "))
}

// QuotaError refuses a message past a [Quota].
type QuotaError struct {
	// Limit is the bound that the caller has reached.
	Limit QuotaLimit
	// RetryAfter is how long it will take for enough of the caller's use to leave the window.
	// It is zero for [LimitRunningAgents], which has no window.
	RetryAfter time.Duration
}

func (e *QuotaError) Error() string {
	return fmt.Sprintf("the caller has reached its %s limit", e.Limit)
}

// QuotaLimit names one of the bounds of a [Quota]. Users see the name as it is, in errors and in the HTTP API.
type QuotaLimit string

const (
	// LimitTurns is the bound [Quota.Turns].
	LimitTurns QuotaLimit = "turns"
	// LimitTokens is the bound [Quota.Tokens].
	LimitTokens QuotaLimit = "tokens"
	// LimitRunningAgents is the bound [Quota.Running].
	LimitRunningAgents QuotaLimit = "running_agents"
)
