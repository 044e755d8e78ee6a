package legion

import (
	"cmp"
	"fmt"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// Tenants bounds what each tenant takes, across all processes. A conversation with no tenant has no such bounds.
type Tenants struct {
	// RunningTurns and Spend are as in [TenantLimits], for every tenant.
	RunningTurns int
	Spend        Spend
	// Own, if set, returns a tenant's own limits, such as those of its plan. A zero field takes the value above.
	// It is called often and from many goroutines, so it must be quick and do no I/O.
	Own func(tenant string) TenantLimits
}

// TenantLimits bound one tenant.
type TenantLimits struct {
	// RunningTurns bounds its conversations and workflows that are running. More wait in the store, and none is
	// refused. Default: no limit, or 100 with a Spend, since turns wait for each other near the end of a budget.
	RunningTurns int
	Spend        Spend
}

// Spend is a tenant's budget for model calls. Once it is used up, the tenant's messages are refused with a
// [RateLimitError], and its open turns are put off before their next model call. Every model must have a price.
type Spend struct {
	// USD is the budget in US dollars. Default: no limit.
	USD float64
	// Window is the rolling time that the budget is for: from a second to 366 days. Default 24 hours.
	Window time.Duration
}

// Unlimited, as [TenantLimits.RunningTurns] or [Spend.USD], lifts a limit that would otherwise apply.
const Unlimited = -1

const (
	defaultSpendWindow     = 24 * time.Hour
	longestSpendWindow     = 366 * 24 * time.Hour
	mostSpendUSD           = 1e9
	runningTurnsWithBudget = 100
)

func (t Tenants) mayHaveBudgets() bool { return t.Spend.USD > 0 || t.Own != nil }

// Validate reports what is wrong with the limits.
func (l TenantLimits) Validate() error {
	switch usd, window := l.Spend.USD, l.Spend.Window; {
	case l.RunningTurns < Unlimited:
		return fmt.Errorf("a tenant's running turns are %d, but must not be negative", l.RunningTurns)
	case usd != Unlimited && !(usd >= 0 && usd <= mostSpendUSD):
		return fmt.Errorf("a tenant's spend is $%v, but must be from 0 to a billion", usd)
	case window != 0 && (window < time.Second || window > longestSpendWindow):
		return fmt.Errorf("the window of a tenant's spend is %v, but must be from a second to 366 days", window)
	default:
		return nil
	}
}

// checkTenants reports the mistakes in the limits of all tenants.
func (s *settings) checkTenants(hasCatalog bool) []error {
	errs := []error{TenantLimits{RunningTurns: s.Tenants.RunningTurns, Spend: s.Tenants.Spend}.Validate()}
	if s.Tenants.Spend.USD > 0 && hasCatalog {
		for _, definition := range s.catalog.All() {
			errs = append(errs, definition.CheckPrices("the spend of tenants"))
		}
	}
	return errs
}

// TenantLimits returns the limits that a tenant has in this process, with the defaults filled in. Zero is no limit.
func (rt *Runtime) TenantLimits(tenant string) TenantLimits {
	usual := &rt.settings.Tenants
	own := rt.ownLimits(tenant)
	limits := TenantLimits{
		RunningTurns: cmp.Or(own.RunningTurns, usual.RunningTurns),
		Spend: Spend{
			USD:    max(cmp.Or(own.Spend.USD, usual.Spend.USD), 0),
			Window: cmp.Or(own.Spend.Window, usual.Spend.Window, defaultSpendWindow),
		},
	}
	if limits.RunningTurns == 0 && limits.Spend.USD > 0 {
		limits.RunningTurns = runningTurnsWithBudget
	}
	limits.RunningTurns = max(limits.RunningTurns, 0)
	return limits
}

// ownLimits calls [Tenants.Own]. If that panics or returns what cannot be, the tenant has the usual limits.
func (rt *Runtime) ownLimits(tenant string) (own TenantLimits) {
	if rt.settings.Tenants.Own == nil {
		return own
	}
	err := panics.Try(func() error {
		own = rt.settings.Tenants.Own(tenant)
		return own.Validate()
	})
	if err != nil {
		rt.trouble.Report(trouble.Fault{Kind: trouble.LimitsIgnored, Cause: fmt.Errorf("tenant %q: %w", tenant, err)})
		return TenantLimits{}
	}
	return own
}

// limitsOf returns a tenant's limits as a host takes them.
func (rt *Runtime) limitsOf(tenant string) actors.TenantLimits {
	limits := rt.TenantLimits(tenant)
	budget := store.Quota{Account: store.Account{Tenant: tenant}, Window: limits.Spend.Window}
	if limits.Spend.USD > 0 {
		budget.CostNanoUSD = max(step.NanoUSD(limits.Spend.USD), 1)
	}
	return actors.TenantLimits{Running: int64(limits.RunningTurns), Budget: budget}
}

// quotasOf returns what the store is to enforce on a message of a caller and a tenant. Either may be empty.
func (rt *Runtime) quotasOf(caller, tenant string) (quotas []store.Quota) {
	if tenant != "" {
		quotas = append(quotas, rt.limitsOf(tenant).Budget)
	}
	if r := rt.settings.RateLimit; caller != "" && r.Turns+r.Tokens+r.RunningAgents > 0 {
		quotas = append(quotas, store.Quota{
			// A caller's name may be a secret, such as a token, so only its digest is stored.
			Account: store.Account{Caller: digest("caller", caller).String()},
			Window:  r.Window,
			Turns:   int64(r.Turns),
			Tokens:  int64(r.Tokens),
			Running: int64(r.RunningAgents),
		})
	}
	return quotas
}
