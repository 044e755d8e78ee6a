package store

import (
	"time"

	"github.com/google/uuid"
)

// Load asks for an agent, which need not be a root.
type Load struct {
	ID string
	// Journals asks for the agent's entries and, for a root, its open descendants.
	Journals bool
	// Messages is how many unconsumed messages to read, at most.
	Messages int
}

// Loaded answers a [Load].
type Loaded struct {
	Agent
	// Descendants are the open ones, in UID order: those that have an Execution
	// or are waiting. Reading them costs nothing for the others.
	Descendants []Agent
	// Messages and Signals are unconsumed inbox items, in order. All signals are read.
	Messages, Signals []Item
	// Err is [ErrNotFound] or nil.
	Err error
}

// Agent is a head with its entries from Skip+1 to Seq.
type Agent struct {
	Head    Head
	Entries [][]byte
}

// Range selects up to Limit entries, from number After+1 on. A zero Limit is no bound.
type Range struct {
	UID   uuid.UUID
	After int64
	Limit int
}

// Filter selects heads that meet every condition that is set; an empty list is
// not set. Selecting by IDs, Root, Owner, Due or Asking, or roots by a status
// other than Idle, costs the same however many other agents are stored.
type Filter struct {
	IDs []string
	// Roots selects roots only. Root selects the descendants of the root with that ID.
	Roots bool
	Root  string
	// Names selects agents with any of these names.
	Names  []string
	Status Status
	// Search selects agents whose ID contains this text.
	Search string

	// Owner selects the roots that this process owns. Unowned selects the roots
	// with no owner or a dead one.
	Owner   uuid.UUID
	Unowned bool
	// Due selects roots whose WakeAt has come. Awake selects those with no WakeAt still ahead.
	Due, Awake bool
	// Asking selects roots that have [Needs.Requests].
	Asking bool

	UpdatedBefore time.Time

	// Newest reverses the order. After continues from the last UID of the previous page.
	Newest bool
	After  uuid.UUID
	// Limit bounds the page. Zero means no bound.
	Limit int
}

// Totals is the state of a whole store, in numbers.
type Totals struct {
	// Running, Waiting and Failed count roots.
	Running, Waiting, Failed int64
	// Unowned counts the running roots that have no owner or a dead one.
	Unowned int64
	// Needs is the sum over all roots.
	Needs            Needs
	FailedDeliveries int64
}
