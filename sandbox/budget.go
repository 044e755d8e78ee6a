package sandbox

import (
	"cmp"
	"container/list"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"time"
)

// budget shares the workers' memory between scripts.
//
// A script reserves all that it may need while it runs, and counts only what it holds while it is idle. Requests
// for room are granted in the order in which they came. They wait for running and lingering scripts, whose time is
// limited, but never for idle ones, which may be waiting for the very script that asks. Those are dropped instead.
type budget struct {
	capacity int64

	mu sync.Mutex
	// reserved is the sum of the accounts that are running or lingering.
	reserved int64
	// droppable are the other accounts that hold memory, and held is their sum.
	droppable map[*account]struct{}
	held      int64
	// queue holds the accounts that are waiting.
	queue list.List
	// clock orders the moments at which accounts became idle or began to wait.
	clock uint64
}

type accountState int

const (
	// accountIdle holds what its script uses, which is nothing before it begins and after it is dropped.
	accountIdle accountState = iota
	// accountWaiting holds the same, and is in the queue.
	accountWaiting
	// accountRunning holds its reservation.
	accountRunning
	// accountLingering belongs to an idle script that keeps its reservation for a while.
	accountLingering
	// accountClosed holds nothing, for good.
	accountClosed
)

// account is one script's part of a budget. The budget's lock guards it.
type account struct {
	// limit is the most that the script is expected to use.
	limit int64
	// drop frees the script's memory. It is called with the budget's lock held, and must not block.
	drop func()

	state accountState
	// used is what the script held when it last stopped running.
	used int64
	// since is the budget's clock when the account became idle or began to wait.
	since uint64
	// place and granted are set while the account is waiting.
	place   *list.Element
	granted chan struct{}
	// linger is set while the account is to keep its reservation between runs.
	linger *time.Timer
}

func newBudget(capacity int64) *budget {
	return &budget{capacity: capacity, droppable: map[*account]struct{}{}}
}

// reservation is never more than the capacity, so that any script can run if it is alone.
func (b *budget) reservation(a *account) int64 { return min(max(a.limit, a.used), b.capacity) }

// reserve asks for room to run, and returns a channel that is closed once there is. The script may be dropped
// until then. A script that stops waiting must close its account.
func (b *budget) reserve(a *account) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	granted := make(chan struct{})
	switch a.state {
	case accountLingering:
		a.state = accountRunning
		close(granted)
	case accountIdle:
		a.state = accountWaiting
		a.since = b.tick()
		a.granted = granted
		a.place = b.queue.PushBack(a)
		b.grant()
	}
	return granted
}

// rest says that a script has stopped running, and how much it holds.
func (b *budget) rest(a *account, used int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.state != accountRunning {
		return
	}
	before := b.reservation(a)
	a.used = min(max(used, 1), b.capacity)
	b.reserved += b.reservation(a) - before
	a.state = accountLingering
	if a.linger == nil {
		b.makeIdle(a)
	}
}

// keep lets a running script keep its reservation for d, so that it neither waits nor is dropped.
func (b *budget) keep(a *account, d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.state != accountRunning {
		return
	}
	a.linger = time.AfterFunc(d, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		a.linger = nil
		if a.state == accountLingering {
			b.makeIdle(a)
		}
	})
}

// close gives back all that an account holds, and its place in the queue. It may be called again.
func (b *budget) close(a *account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch a.state {
	case accountRunning, accountLingering:
		b.reserved -= b.reservation(a)
	case accountWaiting:
		b.queue.Remove(a.place)
	}
	if a.linger != nil {
		a.linger.Stop()
	}
	b.removeDroppable(a)
	a.state = accountClosed
	b.grant()
}

func (b *budget) tick() uint64 {
	b.clock++
	return b.clock
}

// makeIdle exchanges an account's reservation for what it uses.
func (b *budget) makeIdle(a *account) {
	b.reserved -= b.reservation(a)
	b.held += a.used
	b.droppable[a] = struct{}{}
	a.state = accountIdle
	a.since = b.tick()
	b.grant()
}

func (b *budget) removeDroppable(a *account) {
	if _, ok := b.droppable[a]; ok {
		delete(b.droppable, a)
		b.held -= a.used
	}
}

// grant lets scripts run from the front of the queue, for as long as there is room.
func (b *budget) grant() {
	for b.queue.Len() > 0 {
		a := b.queue.Front().Value.(*account)
		if b.shortfall(a) > 0 && b.shouldDropFor(a) {
			b.dropFor(a)
		}
		if b.shortfall(a) > 0 {
			return
		}
		b.queue.Remove(a.place)
		b.removeDroppable(a)
		b.reserved += b.reservation(a)
		a.state = accountRunning
		close(a.granted)
	}
}

// shortfall returns how much room is missing for a waiting account.
func (b *budget) shortfall(a *account) int64 {
	return b.reserved + b.held - a.used + b.reservation(a) - b.capacity
}

// shouldDropFor reports whether to make room for a waiting account, rather than wait for a running one. Most runs
// take a moment, so idle scripts are left alone unless they crowd out the running ones.
func (b *budget) shouldDropFor(a *account) bool {
	if b.reserved == 0 {
		return true
	}
	wouldFit := b.reserved+b.reservation(a) <= b.capacity
	crowded := b.held > b.capacity/3*2
	return wouldFit && crowded
}

// dropFor drops other scripts until there is room for a waiting account.
func (b *budget) dropFor(a *account) {
	for _, other := range slices.SortedFunc(maps.Keys(b.droppable), dropOrder) {
		if b.shortfall(a) <= 0 {
			return
		}
		if other != a {
			b.removeDroppable(other)
			other.used = 0
			other.drop()
		}
	}
}

// dropOrder puts the largest first, so that few are dropped. Among those of about one size it puts first the ones
// that will be needed last: the idle ones, longest idle first, and then the queue from its back.
func dropOrder(a, b *account) int {
	bySize := cmp.Compare(bits.Len64(uint64(b.used)), bits.Len64(uint64(a.used)))
	byState := cmp.Compare(a.state, b.state)
	byTime := cmp.Compare(a.since, b.since)
	if a.state == accountWaiting {
		byTime = -byTime
	}
	return cmp.Or(bySize, byState, byTime)
}
