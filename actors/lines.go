package actors

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/store"
)

// lines is the part of the waker that asks for slots for the due roots which have no owner.
//
// While there is room for all, it reads them in the order of their wait. Once some must wait, it reads the store
// tenant by tenant, and keeps a short line for each. The pool of slots serves those lines in turn. The rest of the
// roots wait only in the store, where they cost nothing, so one tenant's backlog never stands in front of another.
type lines struct {
	host    *Host
	lookNow pace.Bell
	// slots holds the one that was last asked for each root, by its UID. A root stays due until it is claimed.
	slots    map[uuid.UUID]*slot.Slot
	byTenant map[string]*line
	// lastTenant, if set, is the last that got a line before there were too many. The next look goes on from it.
	lastTenant *string
	// hasMore reports that roots may have been left in the store.
	hasMore atomic.Bool
}

// line counts the slots that wait for one tenant's roots.
type line struct {
	waiting atomic.Int64
	// refillAt is the count at which more are read. It is zero until a slot has had to wait.
	refillAt atomic.Int64
}

const (
	// longestLine is how many roots wait here if they are all one tenant's. More tenants share that number.
	longestLine = 64
	// mostLines is how many tenants wait here at once.
	mostLines = 256
)

func newLines(h *Host, lookNow pace.Bell) *lines {
	return &lines{host: h, lookNow: lookNow, slots: map[uuid.UUID]*slot.Slot{}, byTenant: map[string]*line{}}
}

// fill asks for slots for the due roots that this process defines.
func (ls *lines) fill(ctx context.Context) {
	h := ls.host
	names := h.config.Catalog.Names()
	if h.config.OnScheduleDue != nil {
		names = append(slices.Clip(names), journal.ScheduleName)
	}
	if len(names) == 0 {
		return
	}
	due := store.Filter{Due: true, Unowned: true, Names: names, ByDue: true, Limit: 2 * longestLine}
	ls.forgetReleased()
	maps.DeleteFunc(ls.byTenant, func(_ string, l *line) bool { return l.waiting.Load() == 0 })

	// This is set first, so that a slot which is granted meanwhile has the waker look again.
	hasMore := ls.hasMore.Swap(true)
	var err error
	if !hasMore {
		hasMore, err = ls.wakeWhileThereIsRoom(ctx, due)
	}
	if hasMore && err == nil {
		hasMore, err = ls.wakeByTenant(ctx, due)
	}
	if err != nil {
		h.StoreFailed(ctx, "find due runs", err)
		return
	}
	ls.hasMore.Store(hasMore)
}

// wakeWhileThereIsRoom wakes roots, the longest due first, until it meets one that may have to wait.
func (ls *lines) wakeWhileThereIsRoom(ctx context.Context, due store.Filter) (hasMore bool, err error) {
	h := ls.host
	for head, err := range ls.rootsToWake(ctx, due) {
		if err != nil || h.slots.Waiting() > 0 || h.tenantRunning(head.Identity.Tenant) > 0 {
			return true, err
		}
		ls.askSlot(head, longestLine/2)
	}
	return false, nil
}

// wakeByTenant fills the line of each tenant that has a due root, for as long as there are not too many lines.
func (ls *lines) wakeByTenant(ctx context.Context, due store.Filter) (hasMore bool, err error) {
	if ls.lastTenant != nil && len(ls.byTenant) > mostLines/2 {
		return true, nil
	}
	skipsSome := ls.lastTenant != nil
	for began := time.Now(); ; {
		tenants, err := ls.nextTenants(ctx)
		if err != nil {
			return true, err
		}
		for _, tenant := range tenants {
			hasMoreOfTenant, err := ls.fillLine(ctx, due, tenant, longestLine/len(tenants))
			ls.lastTenant = &tenant.Tenant
			if err != nil || len(ls.byTenant) >= mostLines {
				return true, err
			}
			hasMore = hasMore || hasMoreOfTenant
		}
		if len(tenants) < mostLines {
			ls.lastTenant = nil
			if skipsSome {
				ls.lookNow.Ring()
			}
			if len(tenants) > 1 {
				// Every post asks for a look. Resting keeps a flood of them from having the waker do nothing else.
				pace.Sleep(ctx, min(time.Since(began), fastPoll))
			}
			return hasMore || skipsSome, nil
		}
	}
}

func (ls *lines) nextTenants(ctx context.Context) ([]store.DueTenant, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return ls.host.Store.DueTenants(ctx, store.TenantRange{After: ls.lastTenant, Limit: mostLines})
}

// fillLine asks for slots for a tenant's longest due roots, until so many wait or the tenant has no place left.
func (ls *lines) fillLine(
	ctx context.Context, due store.Filter, tenant store.DueTenant, length int,
) (hasMore bool, err error) {
	longest := int64(max(length, 2))
	places := int64(math.MaxInt64)
	if bound := ls.host.tenantRunning(tenant.Tenant); bound > 0 {
		places = bound - tenant.Running
	}
	if places <= 0 || ls.waiting(tenant.Tenant) > longest/2 {
		return true, nil
	}
	due.Tenant = &tenant.Tenant
	due.Limit = int(min(2*longest, places)) + 1
	for head, err := range ls.rootsToWake(ctx, due) {
		if err != nil || places == 0 || ls.waiting(tenant.Tenant) >= longest {
			return true, err
		}
		// A root that was asked for in an earlier look takes a place too.
		places--
		ls.askSlot(head, longest/2)
	}
	return false, nil
}

func (ls *lines) waiting(tenant string) int64 {
	if l := ls.byTenant[tenant]; l != nil {
		return l.waiting.Load()
	}
	return 0
}

// forgetReleased drops the slots that are released, once there are enough of them to be worth the search.
func (ls *lines) forgetReleased() {
	if inUse := ls.host.slots.Taken() + ls.host.slots.Waiting(); len(ls.slots) > 2*inUse {
		maps.DeleteFunc(ls.slots, func(_ uuid.UUID, s *slot.Slot) bool { return s.IsReleased() })
	}
}

// rootsToWake yields the due roots that this process should claim. It passes a schedule on to the scheduler.
func (ls *lines) rootsToWake(ctx context.Context, due store.Filter) iter.Seq2[store.Head, error] {
	h := ls.host
	return func(yield func(store.Head, error) bool) {
		for head, err := range Heads(ctx, h.Store, due) {
			isForPeer := false
			if err == nil {
				isForPeer, err = h.LeavesToPeer(ctx, head)
			}
			if head.Name == journal.ScheduleName {
				h.config.OnScheduleDue()
			} else if !isForPeer && !yield(head, err) {
				return
			}
		}
	}
}

// askSlot has a root woken once it has a slot, unless one has been asked for it already.
func (ls *lines) askSlot(head store.Head, refillAt int64) {
	if !ls.slots[head.UID].IsReleased() {
		return
	}
	h := ls.host
	tenant := head.Identity.Tenant
	l := cmp.Or(ls.byTenant[tenant], &line{})
	l.waiting.Add(1)
	holder := slot.Holder{Tenant: tenant, Name: "due"}
	ls.slots[head.UID] = h.slots.Grant(holder, memoryToLoad(head), func(s *slot.Slot) {
		h.route(head.ID, wake{head: head, slot: s})
		left := l.waiting.Add(-1)
		refillAt := l.refillAt.Load()
		if refillAt > 0 && (left == refillAt || left == 0) && ls.hasMore.Load() {
			ls.lookNow.Ring()
		}
	})
	if l.waiting.Load() > 0 {
		l.refillAt.Store(refillAt)
		ls.byTenant[tenant] = l
	}
}
