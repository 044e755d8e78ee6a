package memory

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// member is an agent in a set.
type member struct {
	uid   uuid.UUID
	agent *agent
}

func memberOf(a *agent) member { return member{uid: a.head.UID, agent: a} }

// set is a list of agents in UID order.
type set []member

func (s set) search(uid uuid.UUID) (int, bool) {
	return slices.BinarySearchFunc(s, uid, func(m member, uid uuid.UUID) int { return compareIDs(m.uid, uid) })
}

func compareIDs(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) }

// index groups agents by a key. Those with the zero key are left out.
type index[K comparable] map[K]set

func (x index[K]) move(a *agent, from, to K) {
	if from == to {
		return
	}
	var none K
	if from != none {
		i, _ := x[from].search(a.head.UID)
		x[from] = slices.Delete(x[from], i, i+1)
		if len(x[from]) == 0 {
			delete(x, from)
		}
	}
	if to != none {
		i, _ := x[to].search(a.head.UID)
		x[to] = slices.Insert(x[to], i, memberOf(a))
	}
}

// alarm is a root with its WakeAt.
type alarm struct {
	at time.Time
	member
}

// alarms is in order of time, so those that are due come first. Its times have
// no monotonic reading, since those do not sort consistently with other times.
type alarms []alarm

func (s *alarms) move(a *agent, from, to time.Time) {
	if from.Equal(to) {
		return
	}
	if !from.IsZero() {
		i := s.search(alarm{at: from, member: memberOf(a)})
		*s = slices.Delete(*s, i, i+1)
	}
	if !to.IsZero() {
		added := alarm{at: to, member: memberOf(a)}
		*s = slices.Insert(*s, s.search(added), added)
	}
}

// after returns the alarms that follow the given one, or all if uid is zero.
func (s alarms) after(at time.Time, uid uuid.UUID) alarms {
	if uid == uuid.Nil {
		return s
	}
	i := s.search(alarm{at: at.Round(0), member: member{uid: uid}})
	if i < len(s) && s[i].uid == uid && s[i].at.Equal(at) {
		i++
	}
	return s[i:]
}

func (s alarms) search(target alarm) int {
	i, _ := slices.BinarySearchFunc(s, target, func(a, b alarm) int {
		return cmp.Or(a.at.Compare(b.at), compareIDs(a.uid, b.uid))
	})
	return i
}

// place holds an agent's key in each of the [indexes]. A zero key keeps the agent out of that index.
type place struct {
	stored     bool
	asking     bool
	handedOver bool
	status     store.Status
	owner      uuid.UUID
	root       string
	openInRoot string
	activeFor  string
	lineage    int64
	tenant     string
	ownedFor   string
	wakeAt     time.Time
}

func placeOf(a *agent) place {
	h := &a.head
	p := place{stored: true, asking: h.Needs.Requests > 0, owner: h.Owner, wakeAt: h.WakeAt.Round(0)}
	if !a.isRoot() {
		p.root = h.Root
		if h.Execution != nil || h.Status == store.Waiting {
			p.openInRoot = h.Root
		}
		return p
	}
	if h.Status != store.Idle {
		p.status = h.Status
	}
	p.lineage = a.lineage
	p.tenant = h.Identity.Tenant
	if h.Owner != uuid.Nil {
		p.ownedFor = p.tenant
	}
	p.handedOver = h.Status == store.Running && h.Owner == uuid.Nil && h.WakeAt.IsZero()
	aboutToRun := h.Status == store.Idle && h.Messages > h.Turn
	if h.Status == store.Running || aboutToRun {
		p.activeFor = a.caller
	}
	return p
}

// indexes let the store find agents without looking at all of them, as [store.Filter] requires.
type indexes struct {
	// stored holds every agent, under the key true.
	stored index[bool]
	// asking holds the roots that have open requests, under the key true.
	asking index[bool]
	// handedOver holds the roots that Filter.HandedOver selects, under the key true.
	handedOver index[bool]
	// status holds the roots that are not idle.
	status index[store.Status]
	// owner holds the roots of each process.
	owner index[uuid.UUID]
	// descendants holds the descendants of each root, by the root's ID.
	descendants index[string]
	// open is like descendants, but holds only the open ones.
	open index[string]
	// active holds the roots that count against each caller's Quota.Running.
	active index[string]
	// alarms holds the roots that have a WakeAt.
	alarms alarms
	// tenantAlarms holds the same by tenant, and has no empty list.
	tenantAlarms map[string]alarms
	// ownedFor holds the roots of each tenant that have an owner.
	ownedFor index[string]
	// tagged holds the roots under each of their tags.
	tagged index[string]
	// lineage holds the forks of each history.
	lineage index[int64]
}

func newIndexes() indexes {
	return indexes{
		stored:       index[bool]{},
		asking:       index[bool]{},
		handedOver:   index[bool]{},
		status:       index[store.Status]{},
		owner:        index[uuid.UUID]{},
		descendants:  index[string]{},
		open:         index[string]{},
		active:       index[string]{},
		tenantAlarms: map[string]alarms{},
		ownedFor:     index[string]{},
		tagged:       index[string]{},
		lineage:      index[int64]{},
	}
}

func (x *indexes) move(a *agent, from, to place) {
	x.stored.move(a, from.stored, to.stored)
	x.asking.move(a, from.asking, to.asking)
	x.handedOver.move(a, from.handedOver, to.handedOver)
	x.status.move(a, from.status, to.status)
	x.owner.move(a, from.owner, to.owner)
	x.descendants.move(a, from.root, to.root)
	x.open.move(a, from.openInRoot, to.openInRoot)
	x.active.move(a, from.activeFor, to.activeFor)
	x.lineage.move(a, from.lineage, to.lineage)
	x.alarms.move(a, from.wakeAt, to.wakeAt)
	x.ownedFor.move(a, from.ownedFor, to.ownedFor)
	if from.tenant != to.tenant || !from.wakeAt.Equal(to.wakeAt) {
		x.moveTenantAlarm(a, from.tenant, from.wakeAt, time.Time{})
		x.moveTenantAlarm(a, to.tenant, time.Time{}, to.wakeAt)
	}
}

func (x *indexes) moveTenantAlarm(a *agent, tenant string, from, to time.Time) {
	ofTenant := x.tenantAlarms[tenant]
	ofTenant.move(a, from, to)
	if len(ofTenant) == 0 {
		delete(x.tenantAlarms, tenant)
	} else {
		x.tenantAlarms[tenant] = ofTenant
	}
}
