package store

import (
	"time"

	"github.com/google/uuid"
)

// When is a condition on a [Claim].
type When int

const (
	// Always takes a root in any status.
	Always When = iota
	// IfRunning takes a root that is running.
	IfRunning
	// IfInterrupted takes a root that is running and has no WakeAt still ahead.
	IfInterrupted
	// IfDue takes a root whose WakeAt has come.
	IfDue
)

// Claim makes Process the owner of a root and its descendants. It raises Epoch,
// zeroes Writes and WakeAt, and marks the root running. If the previous owner
// died without letting go, it also raises Attempts.
//
// A claim by the present owner succeeds, whatever When says, and changes nothing.
// The refusals, in order, are [ErrNotFound], [ErrNotRoot], [ErrOwned] and [ErrCondition].
type Claim struct {
	UID     uuid.UUID
	Process uuid.UUID
	When    When
}

// Claimed answers a [Claim].
type Claimed struct {
	// Head is the root afterwards.
	Head Head
	Err  error
}

// Write is one commit to a root and any of its descendants.
//
// It is applied only if the root has an owner, is at Epoch and has taken N-1
// writes. If the root is at Epoch and has taken N, this write was applied
// before: it succeeds and changes nothing. Otherwise it gets [ErrFenced].
type Write struct {
	Epoch, N int64
	// Changes has one item for each agent that changed. The root is always
	// there, and first. Its status is Running unless Release is set.
	Changes []Change

	// Seen is what the owner knows to be posted. If the inbox holds more, the
	// root's WakeAt is left as that post set it, so that no wake-up is lost.
	Seen Counts
	// SignalsRead and the root's Turn say which inbox items are consumed.
	// The store drops their bodies, and keeps their keys.
	SignalsRead int64

	// Progress zeroes Attempts.
	Progress bool
	// Release lets the root go.
	Release bool
	// WakeAt replaces the root's, unless the inbox holds more than Seen.
	// It is zero unless Release is set.
	WakeAt time.Time
	// Needs, unless nil, replaces the root's.
	Needs *Needs

	// Deliveries join the outbox as pending, in this order.
	Deliveries []NewDelivery
	// Tokens count against the quota of Caller, if that is set.
	Caller string
	Tokens int64
}

// Change is one agent's part of a [Write].
type Change struct {
	UID uuid.UUID
	// New is set when the write creates this agent, as a descendant of the root.
	New *NewAgent
	Checkpoint
	// Entries are appended to the journal. The last is number Seq.
	Entries [][]byte
}

// NewAgent names a sub-agent.
type NewAgent struct {
	ID, Name, Parent string
}

// Committed answers a [Write].
type Committed struct {
	// Counts is the root's at the time of the write.
	Counts Counts
	// Err is [ErrFenced], [ErrBusy], or why the store will never take this write.
	Err error
}

// Delete removes a root. The refusals, in order, are [ErrNotFound], [ErrNotRoot],
// [ErrOwned] and [ErrCondition].
type Delete struct {
	UID uuid.UUID
	// IdleSince, unless zero, spares a root that is not idle, was updated at or
	// after this time, or has unconsumed inbox items or deliveries that are neither sent nor discarded.
	IdleSince time.Time
}
