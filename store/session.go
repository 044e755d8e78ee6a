package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Process is one runtime that has joined a store.
type Process struct {
	ID   uuid.UUID
	Host string
	PID  int
	// Lease is how long the process counts as alive after each renewal.
	Lease time.Duration
	// Keys is for [KeyRegistry]. A store need not return it.
	Keys ProcessKeys
	// StartedAt and ExpiresAt are set by the store.
	StartedAt, ExpiresAt time.Time
}

// Death is a process that a peer has reaped. One that was only frozen may have registered again since.
// If it is reaped again, the new record replaces the old.
type Death struct {
	// Process is as it was last registered.
	Process
	ReapedAt time.Time
}

// DeathsKept is how many deaths a store remembers.
const DeathsKept = 20

// Session is a process's registration. It is safe for concurrent use, and works
// while the store's other connections are all busy.
//
// Where it can, a session holds a lock that ends with the process. Peers then
// need not wait for the lease of a process that was killed. If the session loses
// its connection, it takes the lock again by itself.
type Session interface {
	// Renew extends the lease, and registers the process again if it was reaped.
	// If the schema's version is no longer the program's, it returns a [SchemaError] instead.
	// For a process that was reaped, it may also return a [KeyError].
	//
	// Unless definitions is nil, it also registers those as what the process
	// defines, in place of any earlier ones. See [Definitions].
	Renew(ctx context.Context, definitions []byte) (Renewal, error)
	// Reap unregisters the other processes that are dead, records them for [Store.Deaths], and returns
	// them. A process is dead if its lease has ended, or if its lock stays free for about 250 ms.
	// Reap waits that long only when it finds a free lock.
	//
	// A restart of the database costs every process its lock and its renewals. So after one,
	// no process is dead until the length of its lease has passed again.
	Reap(ctx context.Context) ([]Process, error)

	// Notices delivers what other sessions publish and what posts announce. It
	// is nil when the store cannot notify, and the process must poll instead.
	// Wherever notices may have been lost, a [NoticeGap] follows.
	Notices() <-chan Notice
	// Publish sends notices to the other sessions, in order, if the store can notify.
	Publish(ctx context.Context, notices []Notice) error

	// Close unregisters the process and frees the session, even if it returns an error.
	Close(ctx context.Context) error
}

// Renewal is what a process learns from renewing its lease.
type Renewal struct {
	// Now is the store's clock.
	Now time.Time
	// Reaped reports that a peer had taken this process for dead.
	Reaped bool
	// Processes lists every registered process, this one included.
	Processes []Process
	// Previous is when, by the store's records, this process last registered definitions before. It is zero
	// if the store has no such record. A time that is too early shows that the store has lost commits.
	Previous time.Time
}

// Definitions is a description of the agents, tools and channels that one or more processes define.
// It outlasts them by [DefinitionsKept], so that their work can wait for them while they restart.
type Definitions struct {
	// Body is opaque. Processes that registered the same bytes share one Definitions.
	Body []byte
	// RenewedAt is when one of them last did, which is also when its lease was renewed.
	RenewedAt time.Time
	// Live reports that one of them is still registered, and that its lease has not ended.
	Live bool
}

// DefinitionsKept is how long after a process's last renewal the store forgets
// what the process defined. It never does so while the process is registered.
const DefinitionsKept = 5 * time.Minute

// Notice is a hint that something changed. It is never the only record of it.
type Notice struct {
	// Kind is a short word. The store passes on kinds that it does not know.
	Kind NoticeKind
	// ID is an agent's ID, or empty.
	ID string
	// Data is any valid UTF-8, at most [MaxNoticeData] bytes. If it is a tilde and base64, it may be twice as long.
	Data string
}

// NoticeKind says what a [Notice] is about.
type NoticeKind string

const (
	// NoticePosted reports a new item in the inbox of root ID.
	NoticePosted NoticeKind = "posted"
	// NoticeGap reports that notices may have been lost.
	NoticeGap NoticeKind = "gap"
)

// MaxNoticeData bounds [Notice.Data].
const MaxNoticeData = 1000
