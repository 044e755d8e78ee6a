package storetest

import (
	"cmp"
	"slices"
	"time"

	"github.com/legion-go/legion/store"
)

func tenant(name string) store.Account { return store.Account{Tenant: name} }

func costing(tenantName string, cost int64) store.Use {
	amount := store.Amount{ModelCalls: 1, CostNanoUSD: cost}
	return store.Use{Account: tenant(tenantName), Agent: "a", Model: "m", Amount: amount}
}

func (r *run) use(uses ...store.Use) {
	w := r.step()
	w.Uses = uses
	r.commit(w)
}

func (f *fixture) balances(budgets ...store.Quota) []store.Balance {
	f.Helper()
	balances, err := f.store.Balances(f.ctx, budgets)
	f.ok(err)
	if len(balances) != len(budgets) {
		f.Fatalf("%d answers to %d budgets", len(balances), len(budgets))
	}
	return balances
}

// spent checks the balance of a budget that is used up exactly, and returns how long that lasts.
func (f *fixture) spent(budget store.Quota, balance store.Balance) time.Duration {
	f.Helper()
	if balance.CostNanoUSD != budget.CostNanoUSD || balance.RetryAfter <= 0 {
		f.Errorf("the balance of a budget of %d that is spent is %+v", budget.CostNanoUSD, balance)
	}
	return balance.RetryAfter
}

func quotaSpend(f *fixture) {
	q := store.Quota{Account: tenant("acme"), Window: time.Hour, CostNanoUSD: 100}
	other := store.Quota{Account: tenant("other"), Window: time.Hour, CostNanoUSD: 100}
	r := f.start("a", f.self())
	r.use(store.Use{Account: caller("acme"), Amount: store.Amount{CostNanoUSD: 1000}})
	start := f.now()
	r.use(costing("acme", 90), costing("other", 1), costing("acme", 9))
	end := f.tick()
	equal(f, "a balance under the bound", f.balances(q)[0], store.Balance{ModelCalls: 2, CostNanoUSD: 99})
	f.is("a message under the bound", f.tryPost(under(q, message("b"))).Err, nil)

	r.use(costing("acme", 1))
	f.freedBy(under(q, message("c")), store.LimitSpend, start, end)
	f.absent("c")
	balances := f.balances(other, q, store.Quota{Account: tenant("new"), Window: time.Hour, CostNanoUSD: 1})
	equal(f, "another tenant's balance", balances[0], store.Balance{ModelCalls: 1, CostNanoUSD: 1})
	equal(f, "a new tenant's balance", balances[2], store.Balance{})
	if wait := f.spent(q, balances[1]); wait > q.Window {
		f.Errorf("RetryAfter is %v", wait)
	}

	r.commit(r.release(store.Idle, never))
	f.ok(f.delete(r.UID, never))
	f.spent(q, f.balances(q)[0])
	brief := store.Quota{Account: caller("ann"), Window: time.Millisecond, Turns: 1}
	f.tick()
	f.post(under(brief, message("d")))
	f.spent(q, f.balances(q)[0])
	q.Window = time.Millisecond
	equal(f, "the balance once the window has passed", f.balances(q)[0], store.Balance{})
	f.is("a message once the window has passed", f.tryPost(under(q, message("c"))).Err, nil)
	q.Window = time.Hour
	f.spent(q, f.balances(q)[0])
}

func quotaGrain(f *fixture) {
	const grain = 1000 * time.Hour
	r := f.start("a", f.self())
	use := costing("acme", 5)
	use.Grain = grain
	r.use(use, use)
	r.use(use)
	q := store.Quota{Account: tenant("acme"), Window: time.Second, CostNanoUSD: 16}
	equal(f, "a balance under the bound", f.balances(q)[0], store.Balance{ModelCalls: 3, CostNanoUSD: 15})
	q.CostNanoUSD = 15
	before := f.now()
	wait := f.spent(q, f.balances(q)[0])
	dated := time.UnixMicro((before.UnixMicro()/grain.Microseconds() + 1) * grain.Microseconds())
	f.between("the time of the check", dated.Add(q.Window-wait), before, f.now())
}

func quotaOfTenantAndCaller(f *fixture) {
	budget := store.Quota{Account: tenant("acme"), Window: time.Hour, CostNanoUSD: 1}
	rate := store.Quota{Account: caller("ann"), Window: time.Hour, Turns: 2}
	r := &run{f, f.post(claiming(under(rate, under(budget, message("a"))), f.self())).Head}
	r.use(costing("acme", 1))
	f.overQuota(f.tryPost(under(rate, under(budget, message("b")))).Err, store.LimitSpend)
	budget.CostNanoUSD = 2
	f.is("a second turn, since a refusal is free", f.tryPost(under(rate, under(budget, message("b")))).Err, nil)
	f.overQuota(f.tryPost(under(rate, under(budget, message("b")))).Err, store.LimitTurns)
}

func (f *fixture) usage(filter store.UsageFilter) []store.Use {
	f.Helper()
	uses, err := f.store.Usage(f.ctx, filter)
	f.ok(err)
	slices.SortFunc(uses, func(a, b store.Use) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Model, b.Model))
	})
	return uses
}

func usageOfTenants(f *fixture) {
	one := store.Amount{ModelCalls: 1, InputTokens: 2, OutputTokens: 3, CostNanoUSD: 4, UnpricedTokens: 5}
	first := store.Use{Account: tenant("acme"), Agent: "a", Model: "m", Amount: one}
	otherModel := store.Use{Account: tenant("acme"), Agent: "a", Model: "日'", Amount: one}
	otherTenant := store.Use{Account: tenant("zeta"), Agent: "a", Model: "m", Amount: one}
	r := f.start("a", f.self())
	r.use(first, otherTenant, store.Use{Account: caller("ann"), Amount: one})
	middle := f.tick()
	w := r.step()
	w.Uses = []store.Use{first, otherModel}
	r.commit(w)
	r.commit(w)

	twice := first
	twice.Amount = one.Add(one)
	equal(f, "all use", f.usage(store.UsageFilter{}), []store.Use{twice, otherModel, otherTenant})
	equal(f, "later use", f.usage(store.UsageFilter{Since: middle}), []store.Use{first, otherModel})
	equal(f, "one tenant's use", f.usage(store.UsageFilter{Tenant: "zeta"}), []store.Use{otherTenant})
	f.ok(f.store.DeleteUsage(f.ctx, "acme"))
	equal(f, "the use that is left", f.usage(store.UsageFilter{}), []store.Use{otherTenant})
}
