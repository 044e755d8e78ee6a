package effect

import (
	"context"
	"sync"

	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
)

// Budgets holds what the tenants of one store have reserved in this process. It is safe for concurrent use.
type Budgets struct {
	// Applies reports that a tenant's spending is bounded.
	Applies func(tenant string) bool
	// RoomFor asks the store about the budget of a model call's tenant, and keeps trying until it has an answer or
	// its context ends. It returns a [step.BudgetError] if the call must not be made.
	RoomFor func(context.Context, *step.Generate) (slot.Room, error)

	mu       sync.Mutex
	byTenant map[string]*slot.Budget
	// added counts those that were ever added.
	added int
}

// budgetsPerSweep is after how many new tenants the idle ones are forgotten.
const budgetsPerSweep = 1024

// of returns nil for a tenant that has no budget.
func (all *Budgets) of(tenant string) *slot.Budget {
	if tenant == "" || !all.Applies(tenant) {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if known := all.byTenant[tenant]; known != nil {
		return known
	}
	if all.added%budgetsPerSweep == 0 {
		all.forgetIdle()
	}
	all.added++
	all.byTenant[tenant] = slot.NewBudget()
	return all.byTenant[tenant]
}

func (all *Budgets) forgetIdle() {
	inUse := map[string]*slot.Budget{}
	for tenant, budget := range all.byTenant {
		if !budget.IsIdle() {
			inUse[tenant] = budget
		}
	}
	all.byTenant = inUse
}

// reservation is one model call's part of a budget. It lasts from the call's plan until its cost is stored or given up.
type reservation struct {
	budget *slot.Budget

	mu       sync.Mutex
	held     slot.Reserved
	hasEnded bool
}

// reserve returns nil if the call may be made, and otherwise says why not.
func (r *reservation) reserve(ask func() (slot.Room, error)) error {
	held, fits, err := r.budget.Reserve(ask)
	if err != nil {
		return err
	}
	if !fits {
		return step.ErrBudgetReserved
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hasEnded {
		r.budget.Forget(held)
		return context.Canceled
	}
	r.held = held
	return nil
}

// end gives what the reservation holds to release, which is [slot.Budget.Settle] or [slot.Budget.Forget].
// It may be called again, and on nil.
func (r *reservation) end(release func(*slot.Budget, slot.Reserved)) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held != (slot.Reserved{}) {
		release(r.budget, r.held)
	}
	r.held = slot.Reserved{}
	r.hasEnded = true
}
