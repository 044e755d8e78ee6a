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
	// IfInterrupted takes a root that is running, unless its WakeAt is still to come.
	IfInterrupted
	// IfDue takes a root whose WakeAt has come.
	IfDue
)

// Claim makes Process the owner of a root and its descendants. It raises Epoch,
// zeroes Writes and WakeAt, and marks the root running. If the previous owner died without
// releasing the root, it also raises Attempts and sets TakenOver. Otherwise it clears TakenOver.
//
// A claim by the present owner succeeds, whatever When says, and changes nothing.
// The store checks for [ErrNotFound], [ErrNotRoot], [ErrOwned], [ErrCondition] and [ErrTenantFull], in that order.
type Claim struct {
	UID     uuid.UUID
	Process uuid.UUID
	When    When
	// TenantRunning, unless zero, bounds the roots of this root's tenant that live processes own. A claim past it
	// gets [ErrTenantFull]. If the root was not due, its WakeAt then becomes its UpdatedAt: it joins the tenant's line.
	TenantRunning int64
}

// Claimed answers a [Claim].
type Claimed struct {
	// Head is the root after the claim.
	Head Head
	Err  error
}

// Write is one commit to a root and any of its descendants.
//
// The store applies it only if Process owns the root, and the root is at Epoch and has had N-1 writes in that epoch.
// If the root is at Epoch, has had N writes and has no other owner, this one was applied before and its
// answer was lost: it succeeds and changes nothing. In any other case it gets [ErrFenced].
type Write struct {
	// Process is the writer. The epoch alone would not tell, since a store that has lost commits gives it out again.
	Process uuid.UUID
	// Epoch is the root's [Head.Epoch] after the writer's claim.
	Epoch int64
	// N numbers the writes of an epoch from 1.
	N int64
	// Changes has one item for each agent that changed. The first is always the
	// root's, whose status is Running unless Release is set.
	Changes []Change

	// Seen is how many items the owner knows to have been posted. If more have been, the store keeps
	// the WakeAt that those posts set. So a message that arrives just as the owner releases
	// the root leaves it due, and some process claims it.
	Seen Counts
	// SignalsRead is how many signals have been consumed, and the root's Turn says the same
	// of messages. The store drops the bodies of consumed items, and keeps their keys.
	SignalsRead int64

	// Attempts replaces the root's.
	Attempts int
	// Release leaves the root with no owner.
	Release bool
	// WakeAt replaces the root's, unless more was posted than Seen.
	// It is zero unless Release is set.
	WakeAt time.Time
	// Needs, unless nil, replaces the root's.
	Needs *Needs

	// Deliveries join the outbox as pending, in this order.
	Deliveries []NewDelivery
	// Uses are what the steps of this write used.
	Uses []Use
}

// Change is one agent's part of a [Write].
type Change struct {
	UID uuid.UUID
	// New is set when the write creates this agent, as a descendant of the root.
	New *NewAgent
	Checkpoint
	// Entries are appended to the journal. The last is number Seq.
	Entries [][]byte
	// Short is nil, or has an element for each of Entries: nil, or a shorter form of that entry.
	// The store keeps it beside the entry, for [Load.ShortThrough]. It does so for a descendant too.
	// A write in which Short has any other length is refused.
	Short [][]byte
}

// NewAgent names a sub-agent.
type NewAgent struct {
	ID, Name, Parent string
}

// Committed answers a [Write].
type Committed struct {
	// Counts is the root's at the time of the write. It tells the owner of posts that it has not seen.
	Counts Counts
	// Err is [ErrFenced], [ErrBusy], or why the store will never take this write.
	Err error
}

// Delete removes a root. The store checks for [ErrNotFound], [ErrNotRoot],
// [ErrOwned] and [ErrCondition], in that order.
type Delete struct {
	UID uuid.UUID
	// IdleSince, unless zero, is a condition. The root must be idle and last updated before this time,
	// its inbox must have no unconsumed item, and each of its deliveries must be sent or discarded.
	IdleSince time.Time
}
