// Package store is the contract between the runtime and its database.
// Packages postgres, sqlite and memory implement it, and package storetest
// checks an implementation. Applications only choose a store; they do not call it.
//
// A store holds no agent logic. Journal entries, checkpoints, inbox items and
// delivery bodies are opaque bytes, and come back exactly as they were given.
// Every time that a store compares or stamps comes from its own clock.
package store

import (
	"context"
	"log/slog"

	"github.com/google/uuid"
)

// Store will gain no methods. Its arguments may gain fields, whose zero values
// keep today's meaning.
//
// It is safe for concurrent use. What a method wrote is durable when it returns.
//
// Post, Claim, Commit and Load take a batch, in which an agent appears at most
// once, and answer in the same order. They do not keep the batch's slice.
// One item's refusal is in its own Err and
// does not touch the others. A method's own error leaves it unknown whether the
// batch was applied; sending it again is always safe. In a store that locks
// agents one by one, a batch never waits for one that another transaction
// holds: that item gets [ErrBusy].
type Store interface {
	// String names the store in logs and errors. It holds no password.
	String() string
	// Open makes the store ready, or returns an error that names it. Each successful Open is paired with one
	// Close, and the last Close frees what the store itself opened.
	Open(ctx context.Context, options OpenOptions) error
	Close() error

	Poster
	// Claim takes ownership of roots.
	Claim(ctx context.Context, claims []Claim) ([]Claimed, error)
	// Commit applies owners' writes, each one wholly or not at all.
	Commit(ctx context.Context, writes []Write) ([]Committed, error)

	// Load reads agents, each from one consistent snapshot.
	Load(ctx context.Context, loads []Load) ([]Loaded, error)
	// Entries reads part of a journal, oldest first. An unknown agent has none.
	Entries(ctx context.Context, r Range) ([][]byte, error)
	// List reads heads in UID order.
	List(ctx context.Context, filter Filter) ([]Head, error)
	// Totals counts what is not at an end. Idle roots and sent deliveries add nothing to its cost.
	Totals(ctx context.Context) (Totals, error)

	// Create stores an unowned root with a journal, or returns [ErrExists].
	Create(ctx context.Context, c Create) error
	// Delete removes a root and all that belongs to it and its descendants.
	Delete(ctx context.Context, d Delete) error

	Outbox

	// Join registers a process, so that it can own roots.
	Join(ctx context.Context, p Process) (Session, error)
}

// Poster writes to inboxes. It is the only way for a non-owner to reach an agent.
type Poster interface {
	Post(ctx context.Context, posts []Post) ([]Posted, error)
}

// OpenOptions says how a store treats its schema. In every case one that is
// newer than the program is refused with a [SchemaError], and nothing is changed.
// One that is older is not migrated while a process of its version is alive: see [InUseError].
type OpenOptions struct {
	// SkipMigrate creates and changes nothing, not even an empty file. A schema
	// that is missing or old is then a [SchemaError].
	SkipMigrate bool
	// Logger is told of what puts stored work at risk, such as a server that does not sync.
	// The default is [slog.Default].
	Logger *slog.Logger
}

// Create describes a root that starts with a history: a fork.
// Its count of messages starts at its Turn.
type Create struct {
	UID      uuid.UUID
	ID, Name string
	Checkpoint
	// Entries are numbered from 1 to Seq.
	Entries [][]byte
}
