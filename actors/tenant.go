package actors

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/legion-go/legion/internal/duration"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// TenantLimits bound one tenant, across all processes.
type TenantLimits struct {
	// Running, unless zero, bounds its roots that are owned. The store refuses a claim past it.
	Running int64
	// Budget has a window, and may have a bound on cost.
	Budget store.Quota
}

// errTenantFull refuses a claim. The root waits in its tenant's line, from which a waker takes it.
var errTenantFull = fmt.Errorf("%w: %w", ErrQueued, store.ErrTenantFull)

// tenantRunning returns the bound on a tenant's running roots, or zero if there is none.
func (h *Host) tenantRunning(tenant string) int64 {
	if tenant == "" {
		return 0
	}
	return h.config.LimitsOf(tenant).Running
}

// WaitsInTenantsLine reports that a root which is due is for the waker to take up, when its tenant has a place.
func (h *Host) WaitsInTenantsLine(root store.Head) bool {
	return !root.WakeAt.IsZero() && h.wakerAdmits(root) && h.tenantRunning(root.Identity.Tenant) > 0
}

// grainsPerWindow is how many parts a budget's window is counted in. Spending leaves the window one part late at most.
const grainsPerWindow = 96

// setGrains says how finely the store is to date what a tenant has used.
func (h *Host) setGrains(uses []store.Use) {
	for i, use := range uses {
		if use.Tenant != "" {
			grain := h.config.LimitsOf(use.Tenant).Budget.Window / grainsPerWindow
			uses[i].Grain = min(max(grain, 100*time.Millisecond), time.Hour)
		}
	}
}

func (h *Host) hasBudget(tenant string) bool {
	return h.config.LimitsOf(tenant).Budget.CostNanoUSD > 0
}

// roomFor refuses a model call if its tenant has spent its budget. While the store cannot say, the call waits.
func (h *Host) roomFor(ctx context.Context, call *step.Generate) (slot.Room, error) {
	budget := h.config.LimitsOf(call.Tenant).Budget
	if budget.CostNanoUSD == 0 {
		// It was lifted after the call was planned.
		return slot.Room{Left: math.MaxInt64}, nil
	}
	if err := call.CheckCountable(); err != nil {
		return slot.Room{}, err
	}
	balance, err := h.awaitBalance(ctx, budget)
	if err != nil {
		return slot.Room{}, err
	}
	left := budget.CostNanoUSD - balance.CostNanoUSD
	if left <= 0 {
		const format = "tenant %q has spent its budget of $%v in %v"
		reason := fmt.Sprintf(format, call.Tenant, step.Dollars(budget.CostNanoUSD), duration.Format(budget.Window))
		return slot.Room{}, &step.BudgetError{Reason: reason, RetryAfter: max(balance.RetryAfter, time.Millisecond)}
	}
	return slot.Room{
		Left:      h.ownShareOf(left),
		Cost:      call.LikelyCost(),
		UsualCost: balance.CostNanoUSD / max(balance.ModelCalls, 1),
	}, nil
}

// ownShareOf returns how much of what a budget has left this process may reserve. It cannot see what its peers hold.
// They may have reserved that when more was left, so each of them is allowed for twice.
func (h *Host) ownShareOf(left int64) int64 {
	peers := max(len(h.lease.Processes())-1, 0)
	return max(left/int64(1+2*peers), 1)
}

// awaitBalance asks the store until it answers, or ctx ends.
func (h *Host) awaitBalance(ctx context.Context, budget store.Quota) (store.Balance, error) {
	type answer struct {
		balance store.Balance
		err     error
	}
	answers := make(chan answer, 1)
	for failures := 1; ; failures++ {
		h.budgets.Add(budget, func(balance store.Balance, err error) { answers <- answer{balance, err} })
		select {
		case <-ctx.Done():
			return store.Balance{}, ctx.Err()
		case a := <-answers:
			if a.err == nil {
				return a.balance, nil
			}
		}
		if !pace.Sleep(ctx, pace.Backoff(failures)) {
			return store.Balance{}, ctx.Err()
		}
	}
}

// readEachBalanceOnce answers a batch in which many runs may ask about one tenant.
func (h *Host) readEachBalanceOnce(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	var distinct []store.Quota
	places := map[store.Quota]int{}
	for _, budget := range budgets {
		if _, isListed := places[budget]; !isListed {
			places[budget] = len(distinct)
			distinct = append(distinct, budget)
		}
	}
	balances, err := h.Store.Balances(ctx, distinct)
	if err != nil {
		return nil, err
	}
	answers := make([]store.Balance, len(budgets))
	for i, budget := range budgets {
		answers[i] = balances[places[budget]]
	}
	return answers, nil
}
