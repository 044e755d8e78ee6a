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

// Store is the database of a runtime. It is safe for concurrent use, and what a
// method wrote is durable when it returns.
//
// Post, Claim, Commit and Load each take a batch:
//
//   - An agent appears at most once in a batch, and the answers come in the order of the items.
//   - The store does not keep the batch's slice.
//   - If one item is refused, the refusal is in the Err of its answer, and the others are unaffected.
//   - If the method itself returns an error, the batch may or may not have been applied.
//     It is always safe to send it again.
//   - A store that locks agents one by one never makes a batch wait for an agent that
//     another transaction holds. That item gets [ErrBusy].
//
// A release may add to the contract. A store that lacks the addition then fails to compile, or fails storetest.
type Store interface {
	// String names the store in logs and errors. It holds no password.
	String() string
	// Open makes the store ready, or returns an error that names the store. It may be called again.
	Open(ctx context.Context, options OpenOptions) error
	// Close undoes one successful Open. The last Close frees what the store itself opened.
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
	// List reads heads, in UID order unless the filter says otherwise.
	List(ctx context.Context, filter Filter) ([]Head, error)
	// Totals counts the unfinished work. It must not get slower as idle roots and sent deliveries pile up.
	Totals(ctx context.Context) (Totals, error)

	// DueTenants lists the tenants that have a root which is due. It must not get slower as those roots pile up.
	DueTenants(ctx context.Context, r TenantRange) ([]DueTenant, error)

	// Assign gives a root its identity.
	Assign(ctx context.Context, a Assignment) error
	// Create stores an unowned root with a journal, or returns [ErrExists].
	Create(ctx context.Context, c Create) error
	// Delete removes a root and all that belongs to it and its descendants.
	Delete(ctx context.Context, d Delete) error

	Outbox
	Meter
	KeyRegistry

	// Join registers a process, so that it can own roots. It may refuse with a [KeyError].
	Join(ctx context.Context, p Process) (Session, error)
	// Definitions returns what processes have registered within [DefinitionsKept], in any order.
	Definitions(ctx context.Context) ([]Definitions, error)
	// Deaths returns the last [DeathsKept] processes that were reaped, the latest first.
	Deaths(ctx context.Context) ([]Death, error)
}

// Poster writes to inboxes. It is the only way for a non-owner to reach an agent.
type Poster interface {
	Post(ctx context.Context, posts []Post) ([]Posted, error)
}

// OpenOptions says how a store treats its schema.
//
// Whatever the options, a schema that is newer than the program is refused with a [SchemaError],
// and is not changed. An older one is not migrated while a process of its version is alive: see [InUseError].
type OpenOptions struct {
	// SkipMigrate keeps Open from creating or changing anything, even an empty file.
	// A schema that is missing or old is then a [SchemaError].
	SkipMigrate bool
	// Logger is told of what puts stored work at risk, such as a server that does not sync.
	// The default is [slog.Default].
	Logger *slog.Logger
	// OnFault is told of each failure of work that the store tries again by itself, such as listening
	// for notices. what is a constant phrase. It must not block. By default such failures go to Logger.
	OnFault func(what string, cause error)
}

// Create describes a root that starts with a history, as a fork does.
// Its count of messages starts at its Turn, so that the next message starts the next turn.
type Create struct {
	UID      uuid.UUID
	ID, Name string
	Identity Identity
	Labels   Labels
	// Lineage, unless zero, is a number that the root shares with the other forks of one history. See [Filter.Lineage].
	Lineage int64
	Checkpoint
	// Entries are numbered from 1 to Seq.
	Entries [][]byte
}
