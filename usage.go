package legion

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/duration"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// UsageFilter says what [Runtime.Usage] adds up.
type UsageFilter struct {
	// By is what each row stands for. Default [ByTenant].
	By UsageGroup
	// Since is how far to look back. Default 24 hours, at most 400 days.
	Since time.Duration
	// Tenant, unless empty, selects that tenant's use alone.
	Tenant string
}

// UsageGroup is what the rows of a [UsageReport] stand for.
type UsageGroup string

// The groups.
const (
	ByTenant UsageGroup = "tenant"
	ByAgent  UsageGroup = "agent"
	ByModel  UsageGroup = "model"
)

// UsageReport says who spent what on model calls.
type UsageReport struct {
	By    UsageGroup `json:"by"`
	Since time.Time  `json:"since"`
	// Items has the dearest first.
	Items []Spending `json:"items"`
	Total Spending   `json:"total"`
}

// Spending is what one tenant, agent or model used.
type Spending struct {
	// Name is empty for the conversations that have no tenant, for a model with no name, and in a total.
	Name         string `json:"name"`
	ModelCalls   int64  `json:"model_calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	// CostUSD is nil unless every token has a known price.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// KnownCostUSD is the cost of the tokens that have one.
	KnownCostUSD float64 `json:"known_cost_usd"`
	// Budget is set for a tenant that has one in this process.
	Budget *Budget `json:"budget,omitempty"`
}

// Budget is where a tenant stands against its [Spend].
type Budget struct {
	USD float64 `json:"usd"`
	// Window is a duration, as in "24h".
	Window string `json:"window"`
	// SpentUntil is set while the budget is used up, to when it has room again.
	SpentUntil time.Time `json:"spent_until,omitzero"`
}

// Usage adds up model calls. A sub-agent's count under its own name, and under its root's tenant.
//
// What tenants use is metered as it happens, so it is quick to read and outlasts their conversations. It is dated to
// within a 96th of the tenant's [Spend.Window]. The use of conversations with no tenant is read from their journals.
func (rt *Runtime) Usage(ctx context.Context, f UsageFilter) (UsageReport, error) {
	f.By = cmp.Or(f.By, ByTenant)
	f.Since = cmp.Or(f.Since, defaultSpendWindow)
	if err := f.check(); err != nil {
		return UsageReport{}, err
	}
	s, err := rt.store()
	if err != nil {
		return UsageReport{}, err
	}
	since := time.Now().Add(-f.Since).UTC().Truncate(time.Millisecond)
	uses, err := s.Usage(ctx, store.UsageFilter{Since: since, Tenant: f.Tenant})
	if err == nil && f.Tenant == "" {
		var unmetered []store.Use
		unmetered, err = unmeteredUse(ctx, s, since)
		uses = append(uses, unmetered...)
	}
	report := reportOf(uses, f.By, since)
	if err == nil && f.By == ByTenant {
		err = rt.addBudgets(ctx, s, report.Items)
	}
	if err != nil {
		return UsageReport{}, actors.Unavailable(ctx, err)
	}
	return report, nil
}

func (f UsageFilter) check() error {
	if groups := []UsageGroup{ByTenant, ByAgent, ByModel}; !slices.Contains(groups, f.By) {
		return refuse(ErrInvalid, "usage is by one of %q, and not by %.40q", groups, f.By)
	}
	if f.Since < 0 || f.Since > store.TenantUseKept {
		return refuse(ErrInvalid, "usage looks back by more than zero and at most 400 days, and not by %v", f.Since)
	}
	return checkName("tenant", f.Tenant)
}

func (by UsageGroup) nameOf(use store.Use) string {
	switch by {
	case ByAgent:
		name, _ := journal.SplitName(use.Agent)
		return name
	case ByModel:
		return use.Model
	default:
		return use.Tenant
	}
}

func reportOf(uses []store.Use, by UsageGroup, since time.Time) UsageReport {
	var total store.Amount
	sums := map[string]store.Amount{}
	for _, use := range uses {
		name := by.nameOf(use)
		sums[name] = sums[name].Add(use.Amount)
		total = total.Add(use.Amount)
	}
	report := UsageReport{By: by, Since: since, Items: []Spending{}, Total: spendingOf("", total)}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		report.Items = append(report.Items, spendingOf(name, sums[name]))
	}
	slices.SortStableFunc(report.Items, func(a, b Spending) int { return cmp.Compare(b.KnownCostUSD, a.KnownCostUSD) })
	return report
}

func spendingOf(name string, amount store.Amount) Spending {
	s := Spending{
		Name:         name,
		ModelCalls:   amount.ModelCalls,
		InputTokens:  amount.InputTokens,
		OutputTokens: amount.OutputTokens,
		KnownCostUSD: step.Dollars(amount.CostNanoUSD),
	}
	if amount.UnpricedTokens == 0 {
		s.CostUSD = new(s.KnownCostUSD)
	}
	return s
}

// addBudgets says of each tenant's row where it stands against its budget.
func (rt *Runtime) addBudgets(ctx context.Context, s store.Store, rows []Spending) error {
	var quotas []store.Quota
	var budgets []*Budget
	for i, row := range rows {
		if row.Name == "" {
			continue
		}
		if quota := rt.limitsOf(row.Name).Budget; quota.CostNanoUSD > 0 {
			rows[i].Budget = &Budget{USD: step.Dollars(quota.CostNanoUSD), Window: duration.Format(quota.Window)}
			quotas = append(quotas, quota)
			budgets = append(budgets, rows[i].Budget)
		}
	}
	if len(quotas) == 0 {
		return nil
	}
	balances, err := s.Balances(ctx, quotas)
	for i, balance := range balances {
		if balance.CostNanoUSD >= quotas[i].CostNanoUSD {
			budgets[i].SpentUntil = time.Now().Add(balance.RetryAfter).UTC().Round(time.Second)
		}
	}
	return err
}
