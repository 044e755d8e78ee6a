package store

import (
	"time"

	"github.com/google/uuid"
)

// Load asks for an agent, which need not be a root.
type Load struct {
	ID string
	// Journals asks for the agent's entries too. For a root, it also asks for the open descendants.
	Journals bool
	// After leaves out the agent's own entries up to this number, which the caller has already.
	// Without Journals, it leaves out the messages up to this number instead.
	After int64
	// ShortThrough asks for the agent's own entries up to this number in their [Change.Short] form,
	// where they have one. The store does not read the whole form of those.
	ShortThrough int64
	// Messages is the most unconsumed messages to read.
	Messages int
}

// Loaded answers a [Load].
type Loaded struct {
	Agent
	// Descendants are the root's open descendants, in UID order. One is open if it has an Execution
	// or is waiting. A load must not get slower as the others pile up.
	// Their entries come whole, whatever [Load.After] and [Load.ShortThrough] say.
	Descendants []Agent
	// Messages are the first unconsumed messages, in order.
	Messages []Item
	// Signals are all the unconsumed signals, in order.
	Signals []Item
	// Err is nil, [ErrNotFound], or [ErrBusy] if the load is to be tried again.
	Err error
}

// Agent is a head with its entries up to Seq. They begin after Skip, or after [Load.After] if that is higher.
type Agent struct {
	Head    Head
	Entries [][]byte
}

// Range selects up to Limit entries, from number After+1 on. A zero Limit is no bound.
type Range struct {
	UID   uuid.UUID
	After int64
	Limit int
	// Bytes, unless zero, ends the range with the entry that brings its size to this or more.
	// The store does not read the bodies of later entries.
	Bytes int
}

// Filter selects the heads that meet every condition that is set. An empty list counts as not set.
//
// Some selections must cost the same however many other agents are stored: those by IDs, Root, Lineage,
// Owner, Due, Stalled, HandedOver or Asking, and that of roots by a status other than Idle.
// So must a page of those by Labels, or by a Tenant or User that is not empty.
type Filter struct {
	// IDs selects agents with any of these ids.
	IDs []string
	// Roots selects roots only.
	Roots bool
	// Root selects the descendants of the root with this ID.
	Root string
	// Names selects agents with any of these names.
	Names  []string
	Status Status
	// Search selects agents whose ID contains this text, in upper or lower case. Both are ASCII.
	Search string

	// Tenant and User, unless nil, select the roots that have this one. An empty one selects those that have none.
	Tenant, User *string
	// Labels selects the roots that have all of these.
	Labels Labels
	// Lineage, unless zero, selects the roots that were created with this [Create.Lineage].
	Lineage int64

	// Owner selects the roots that this process owns.
	Owner uuid.UUID
	// Unowned selects the roots with no owner or a dead one.
	Unowned bool
	// Due selects the roots whose WakeAt has come.
	Due bool
	// Awake selects the roots that are due or have no WakeAt.
	Awake bool
	// Stalled selects the roots that have no owner or a dead one, and are running or due.
	Stalled bool
	// HandedOver selects the roots that are running, were released, and have no WakeAt, as a shutdown leaves them.
	HandedOver bool
	// Asking selects the roots that have [Needs.Requests].
	Asking bool

	UpdatedBefore time.Time

	// ByWait orders the list by [Needs.Since], and only then by UID. It is set only together with Asking.
	ByWait bool
	// ByDue orders the list by WakeAt, and only then by UID. It is set only together with Due, and not with Newest.
	// A page must cost the same however many more roots are due, of its Tenant or of others.
	ByDue bool
	// Newest reverses the order, so that the newest agent comes first.
	Newest bool
	// After continues a list. Set it to the last UID of the previous page.
	After uuid.UUID
	// AfterSince goes with After in a list that is ByWait. Set it to that agent's [Needs.Since].
	AfterSince int64
	// AfterWake goes with After in a list that is ByDue. Set it to that agent's WakeAt.
	AfterWake time.Time
	// Limit bounds the page. Zero means no bound.
	Limit int
}

// Totals is the state of a whole store, in numbers.
type Totals struct {
	// Running, Waiting and Failed count roots.
	Running, Waiting, Failed int64
	// Stalled counts the roots that [Filter.Stalled] selects.
	Stalled int64
	// Needs has the sums of Requests and InDoubt over all roots, and nothing else.
	Needs            Needs
	FailedDeliveries int64
}
