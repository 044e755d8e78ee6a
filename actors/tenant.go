package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/internal/duration"
	"github.com/legion-go/legion/internal/pace"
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

// checkBudget refuses a model call if its tenant has spent its budget. While the store cannot say, the call waits.
func (h *Host) checkBudget(ctx context.Context, call *step.Generate) error {
	budget := h.config.LimitsOf(call.Tenant).Budget
	if budget.CostNanoUSD == 0 {
		return nil
	}
	if err := call.CheckCountable(); err != nil {
		return err
	}
	for failures := 1; ; failures++ {
		err := h.askBudget(ctx, budget)
		if err == nil {
			return nil
		}
		if over, isOver := errors.AsType[*store.QuotaError](err); isOver {
			const format = "tenant %q has spent its budget of $%v in %v"
			reason := fmt.Sprintf(format, call.Tenant, float64(budget.CostNanoUSD)/1e9, duration.Format(budget.Window))
			return &step.BudgetError{Reason: reason, RetryAfter: max(over.RetryAfter, time.Millisecond)}
		}
		if !pace.Sleep(ctx, pace.Backoff(failures)) {
			return ctx.Err()
		}
	}
}

// askBudget returns the store's refusal, or why it gave no answer.
func (h *Host) askBudget(ctx context.Context, budget store.Quota) error {
	answer := make(chan error, 1)
	h.budgets.Add(budget, func(refusal, err error) { answer <- cmp.Or(err, refusal) })
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// checkEachBudgetOnce answers a batch in which many runs may ask about one tenant.
func (h *Host) checkEachBudgetOnce(ctx context.Context, budgets []store.Quota) ([]error, error) {
	var distinct []store.Quota
	places := map[store.Quota]int{}
	for _, budget := range budgets {
		if _, isListed := places[budget]; !isListed {
			places[budget] = len(distinct)
			distinct = append(distinct, budget)
		}
	}
	refusals, err := h.Store.CheckQuotas(ctx, distinct)
	if err != nil {
		return nil, err
	}
	answers := make([]error, len(budgets))
	for i, budget := range budgets {
		answers[i] = refusals[places[budget]]
	}
	return answers, nil
}
