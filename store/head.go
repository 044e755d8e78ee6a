package store

import (
	"time"

	"github.com/google/uuid"
)

// Status is where an agent stands.
type Status string

// The statuses. A root that has an owner is always running.
const (
	Idle    Status = "idle"
	Running Status = "running"
	Waiting Status = "waiting"
	Failed  Status = "failed"
)

// Head is the one small row that each agent has.
type Head struct {
	// UID is made when the agent is created and never used again, unlike ID.
	// It begins with the time of creation, so UID order is age order.
	UID      uuid.UUID
	ID, Name string
	// Parent is the parent's ID, and empty for a root.
	// Root is the root's ID, which for a root is its own.
	Parent, Root string

	Checkpoint

	// CreatedAt is stamped once, UpdatedAt by every post, claim and write that changes the agent.
	CreatedAt, UpdatedAt time.Time

	// The fields below are zero except on roots.

	Counts
	// SignalsRead counts the signals that are consumed, as Turn does the messages.
	SignalsRead int64
	// WakeAt is when the root next needs an owner's attention, or zero.
	WakeAt time.Time
	Needs  Needs

	// Owner is the process that claimed the root and has not let it go, or zero.
	Owner uuid.UUID
	// Live reports that Owner is still registered. See [Session.Reap].
	Live bool
	// Epoch counts changes of owner. Writes counts the writes of this epoch.
	Epoch, Writes int64
	// Attempts counts takeovers from dead owners since the last write with Progress.
	Attempts int
}

// Checkpoint is the part of a head that each write replaces.
type Checkpoint struct {
	Status Status
	// Seq is the number of the last journal entry. Entries count from 1, without gaps.
	Seq int64
	// Skip is how many leading entries Load leaves out, because a summary covers them.
	Skip int64
	// Turn is the last turn started. On a root, turn N consumes message N.
	Turn int64
	// Execution is nil when no turn is open.
	Execution []byte
	// LastError may hold any bytes.
	LastError string

	InputTokens, OutputTokens, CachedTokens int64
	CacheWriteTokens, ReasoningTokens       int64
	// CostNanoUSD is what the tokens cost, in billionths of a US dollar.
	// It means nothing unless Priced is set.
	CostNanoUSD int64
	Priced      bool
}

// Counts is how many items have ever been posted to each lane of an inbox.
type Counts struct {
	Messages, Signals int64
}

// Needs is what a root and its descendants ask of people.
type Needs struct {
	// Requests counts open approvals, questions and calls in doubt, and InDoubt the last of those alone.
	Requests, InDoubt int64
}
