package effect

import (
	"context"
	"sync"

	"github.com/legion-go/legion/internal/pace"
)

// The store learns what a model call cost only from the commit of its reply. Until then, the process that makes the
// call reserves what it is likely to cost. A call that finds the rest of its tenant's budget reserved waits for those
// under way, and then asks again. So however many calls start at once, they do not all spend the same last dollar.

// Room is what a tenant's budget has for one model call. All amounts are in billionths of a dollar.
type Room struct {
	// Left is how much the calls of this process may reserve. It is above zero.
	Left int64
	// Cost is what the call is likely to cost, going by its size.
	Cost int64
	// UsualCost is the mean of the tenant's recent calls. The calls under way count for no less, even if
	// they were reserved before that was known.
	UsualCost int64
}

// Reservations holds those of all tenants of one store. Its zero value is ready, and it is safe for concurrent use.
type Reservations struct {
	mu sync.Mutex
	// accounts has only the tenants that have a reservation.
	accounts map[string]*account
}

// account is one tenant's part of the [Reservations].
type account struct {
	// open counts its reservations that have not ended, whether or not they hold anything yet.
	open int
	// reserved and released are running totals. Their difference is what is held.
	reserved, released total
	// line has one place, for the first of the calls that wait. The others queue for that place.
	line chan struct{}
	// onRelease wakes that first call.
	onRelease pace.Bell
}

// total is some calls, and what they are likely to cost.
type total struct {
	calls, cost int64
}

func (t *total) add(more total) {
	t.calls += more.calls
	t.cost += more.cost
}

// reservation is that of one model call. It lasts from the call's plan until its cost is stored or given up.
type reservation struct {
	all     *Reservations
	tenant  string
	account *account

	// The lock of all guards these.
	held     total
	hasEnded bool
}

// begin returns a reservation that holds nothing yet.
func (all *Reservations) begin(tenant string) *reservation {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.accounts == nil {
		all.accounts = map[string]*account{}
	}
	a := all.accounts[tenant]
	if a == nil {
		a = &account{line: make(chan struct{}, 1), onRelease: pace.NewBell()}
		all.accounts[tenant] = a
	}
	a.open++
	return &reservation{all: all, tenant: tenant, account: a}
}

// askForRoom asks the store. Its error says why the call is not to be made.
type askForRoom func() (Room, error)

// try reserves the call's cost, and reports whether it could do so without waiting.
func (r *reservation) try(ask askForRoom) (bool, error) {
	if othersWait := len(r.account.line) > 0; othersWait {
		return false, nil
	}
	return r.reserve(ask)
}

// wait reserves the call's cost once there is room, after the calls that have waited for longer.
func (r *reservation) wait(ctx context.Context, ask askForRoom) error {
	a := r.account
	select {
	case a.line <- struct{}{}:
		defer func() { <-a.line }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		if isReserved, err := r.reserve(ask); isReserved || err != nil {
			return err
		}
		select {
		case <-a.onRelease:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *reservation) reserve(ask askForRoom) (bool, error) {
	a := r.account
	// A cost that is stored while the store is being asked may be missing from the answer, so it counts as held.
	r.all.mu.Lock()
	releasedBefore := a.released
	r.all.mu.Unlock()

	room, err := ask()
	if err != nil {
		return false, err
	}
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	if r.hasEnded {
		return false, context.Canceled
	}
	heldBySize := a.reserved.cost - releasedBefore.cost
	heldByCount := (a.reserved.calls - releasedBefore.calls) * room.UsualCost
	if max(heldBySize, heldByCount) >= room.Left {
		return false, nil
	}
	r.held = total{calls: 1, cost: room.Cost}
	a.reserved.add(r.held)
	return true, nil
}

// end releases what the reservation holds. It may be called again, and on nil.
func (r *reservation) end() {
	if r == nil {
		return
	}
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	if r.hasEnded {
		return
	}
	r.hasEnded = true
	a := r.account
	if r.held.calls > 0 {
		a.released.add(r.held)
		a.onRelease.Ring()
	}
	a.open--
	if a.open == 0 {
		delete(r.all.accounts, r.tenant)
	}
}
