package slot

import (
	"math"
	"sync"
	"time"
)

// Budget keeps the model calls of one tenant from all spending the same rest of its budget.
//
// The store learns what a call cost only from the commit of its reply. Until then, the call has its likely cost
// reserved here. A slot of the pool lets a call ask the store what is left, and try to reserve. Slots are granted
// freely until a call finds no room. Then none is, until a cost has been stored or a moment has passed.
type Budget struct {
	*Pool

	// reserved and released are running totals. Their difference is what is held.
	reserved, released Reserved
	// tries is how many calls may try at once. It rises with each that finds room.
	tries int
	// pausedUntil is when calls try again even if no cost has been stored, since old spending may have left the window.
	pausedUntil time.Time
}

// Reserved is some calls, and what they are likely to cost.
type Reserved struct {
	calls, cost int64
}

func (r *Reserved) add(more Reserved) {
	r.calls += more.calls
	r.cost += more.cost
}

// Room is what the store's answer leaves for one call. All amounts are in billionths of a dollar.
type Room struct {
	// Left is how much the calls of this process may reserve. It is above zero.
	Left int64
	// Cost is what the call is likely to cost, going by its size.
	Cost int64
	// UsualCost is the mean of the tenant's recent calls. The calls under way count for no less, even if
	// they were reserved before that was known.
	UsualCost int64
}

// budgetPause is how long calls wait, at most, after one has found no room.
const budgetPause = time.Second

// NewBudget returns a budget of which nothing is reserved.
func NewBudget() *Budget {
	b := &Budget{tries: math.MaxInt32}
	b.Pool = newPool(&sync.Mutex{}, b)
	return b
}

func (b *Budget) take(*Slot) bool { return b.taken < b.tries && !time.Now().Before(b.pausedUntil) }

func (b *Budget) giveBack(*Slot) {}

// Reserve reserves the cost of a call, in the room that ask finds, and reports whether it fitted.
// It returns the error of ask, which it calls with no lock held.
func (b *Budget) Reserve(ask func() (Room, error)) (held Reserved, fits bool, err error) {
	// A cost that is stored while the store is being asked may be missing from the answer, so it counts as held.
	b.mu.Lock()
	releasedBefore := b.released
	b.mu.Unlock()

	room, err := ask()
	if err != nil {
		return Reserved{}, false, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	heldBySize := b.reserved.cost - releasedBefore.cost
	heldByCount := (b.reserved.calls - releasedBefore.calls) * room.UsualCost
	if max(heldBySize, heldByCount) >= room.Left {
		b.tries = 1
		if isCurrent := b.released == releasedBefore; isCurrent {
			b.pausedUntil = time.Now().Add(budgetPause)
			b.grantAfter(budgetPause, func() {})
		}
		return Reserved{}, false, nil
	}
	held = Reserved{calls: 1, cost: room.Cost}
	b.reserved.add(held)
	b.tries = min(b.tries, math.MaxInt32-1) + 1
	return held, true, nil
}

// Settle releases the reservation of a call whose cost is now stored, and has the calls that wait try again.
func (b *Budget) Settle(held Reserved) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.released.add(held)
	b.pausedUntil = time.Time{}
	b.grantWaiting()
}

// Forget releases the reservation of a call whose run was taken from this process. The tenant's
// other runs are likely to be taken too, as in an erasure, so it does not hurry the calls that wait.
func (b *Budget) Forget(held Reserved) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.released.add(held)
}

// IsIdle reports that nothing is reserved, and that no call has a slot or waits for one.
func (b *Budget) IsIdle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reserved == b.released && b.taken == 0 && b.Waiting() == 0
}
