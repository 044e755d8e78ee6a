package runtime_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/test/support/faultstore"
)

// looksTwice costs three dollars a turn.
func looksTwice() agent.Model {
	return costly{agenttest.Script(agenttest.Call("look", `{}`), agenttest.Call("look", `{}`), agenttest.Say("done"))}
}

func withBudget(usd float64, agents ...*agent.Agent) legion.Config {
	return legion.Config{Agents: agents, Tenants: legion.Tenants{Spend: legion.Spend{USD: usd, Window: time.Hour}}}
}

// refusedForSpend checks an error, and returns how long it asks the sender to wait.
func (w *world) refusedForSpend(err error) time.Duration {
	w.Helper()
	refusal, isRefusal := errors.AsType[*legion.RateLimitError](err)
	if !isRefusal || refusal.Limit != "spend" {
		w.Fatalf("got error %v, want a refusal for spend", err)
	}
	return refusal.RetryAfter
}

func TestATenantPastItsBudgetIsRefusedAndItsOpenTurnIsPutOff(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", nil)
		config := withBudget(2, testAgent(looksTwice(), look.Tool))
		first, second := w.startWith(config), w.startWith(config)
		reply, err := w.call(first, "go", legion.For(annOfAcme), legion.Key("k"))
		is(w, err, legion.ErrDeferred)
		equal(w, "the cost so far", *reply.Usage.CostUSD, 2)
		equal(w, "calls, since one that is paid for is made", look.count(), 2)
		state := w.show(second, reply.AgentID)
		equal(w, "why it has no owner", state.Unowned, legion.UnownedDeferred)
		equal(w, "its last error", *state.LastError, `tenant "acme" has spent its budget of $2 in 1h`)
		contains(w, w.log.String(), "run deferred", "has spent its budget")

		_, err = second.Execute(w.ctx, "test", "go", legion.For(bobOfAcme))
		wait := w.refusedForSpend(err)
		if wait < time.Hour || wait > time.Hour+time.Minute {
			w.Errorf("RetryAfter is %v", wait)
		}
		_, err = second.Agent("test", reply.AgentID).Cast(w.ctx, "from an operator")
		w.refusedForSpend(err)
		must(second.Agent("test", "a").Cast(w.ctx, "go", legion.For(annOfAcme), legion.Key("k")))
		must(second.Execute(w.ctx, "test", "nobody's"))
		_, err = second.Resume(w.ctx, reply.AgentID)
		is(w, err, legion.ErrDeferred)

		w.pass(wait - time.Second)
		equal(w, "the cost just before the window has passed", *w.show(second, reply.AgentID).Usage.CostUSD, 2)
		w.pass(3 * time.Minute)
		equal(w, "the reply", must(second.Wait(w.ctx, reply.AgentID, 1)).Text, "done")
		equal(w, "the last error", w.show(second, reply.AgentID).LastError, nil)
	})
}

func TestATurnGoesOnOnceItsTenantsBudgetIsRaised(t *testing.T) {
	inWorld(t, func(w *world) {
		a := testAgent(looksTwice(), newProbe("look", nil).Tool)
		first := w.startWith(withBudget(1, a))
		reply, err := w.call(first, "go", ofTenant("acme"))
		is(w, err, legion.ErrDeferred)
		is(w, first.Close(), nil)

		raised := withBudget(1, a)
		raised.Tenants.Own = func(string) legion.TenantLimits {
			return legion.TenantLimits{Spend: legion.Spend{USD: 9}}
		}
		second := w.startWith(raised)
		w.pass(time.Minute)
		equal(w, "the reply", must(second.Wait(w.ctx, reply.AgentID, 1)).Text, "done")
	})
}

func TestANewMessageHasATurnThatWasPutOffTryAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		var budget atomic.Int64
		budget.Store(1)
		config := withBudget(1, testAgent(costly{agenttest.Step(looksEachTurn)}, newProbe("look", nil).Tool))
		config.Tenants.Own = func(string) legion.TenantLimits {
			return legion.TenantLimits{Spend: legion.Spend{USD: float64(budget.Load())}}
		}
		p := w.startWith(config)
		_, err := w.call(p, "one", ofTenant("acme"))
		is(w, err, legion.ErrDeferred)

		budget.Store(9)
		began := time.Now()
		equal(w, "the second reply", must(w.call(p, "two", ofTenant("acme"))).Text, "ok")
		equal(w, "the wait", time.Since(began).Round(time.Second), 0)
	})
}

func TestSubAgentsSpendTheirTenantsBudgetAndDeletingGivesNoneBack(t *testing.T) {
	inWorld(t, func(w *world) {
		clerk := &agent.Agent{Name: "clerk", Model: looksTwice(), Tools: []agent.Tool{newProbe("look", nil).Tool}}
		parent := testAgent(costly{agenttest.Script(agenttest.Call("clerk", `{"task":"go"}`), agenttest.Say("done"))})
		parent.Agents = []*agent.Agent{clerk}
		p := w.startWith(withBudget(3, parent))
		reply, err := w.call(p, "go", ofTenant("acme"))
		is(w, err, legion.ErrDeferred)
		contains(w, reply.Error, "has spent its budget")
		contains(w, *w.show(p, reply.AgentID).LastError, "has spent its budget")
		w.pass(20 * time.Minute)
		equal(w, "warnings", strings.Count(w.log.String(), "run deferred"), 1)
		is(w, p.Cancel(w.ctx, reply.AgentID), nil)
		is(w, p.Delete(w.ctx, reply.AgentID), nil)

		_, err = w.call(p, "again", ofTenant("acme"))
		w.refusedForSpend(err)
		byAgent := must(p.Usage(w.ctx, legion.UsageFilter{By: legion.ByAgent}))
		equal(w, "usage", costs(byAgent), map[string]float64{"clerk": 2, "test": 1})
	})
}

func TestNoModelIsCalledWhileTheStoreCannotSayWhatIsLeft(t *testing.T) {
	inWorld(t, func(w *world) {
		model := agenttest.Script(agenttest.Say("ok"))
		p := w.startWith(withBudget(5, testAgent(costly{model})))
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Balances" {
				return faultstore.ErrInjected
			}
			return apply()
		})
		id := must(p.NewAgent("test").Cast(w.ctx, "go", ofTenant("acme"))).AgentID
		w.pass(time.Hour)
		equal(w, "requests", len(model.Requests()), 0)
		contains(w, w.log.String(), "check a budget")
		p.intercept(func(_ faultstore.Call, apply func() error) error { return apply() })
		equal(w, "the reply", must(p.Wait(w.ctx, id, 1)).Text, "ok")
	})
}

func TestABudgetIsNotKeptWithAModelThatHasNoPrice(t *testing.T) {
	inWorld(t, func(w *world) {
		model := agenttest.Script(agenttest.Say("ok"))
		config := withBudget(5, testAgent(model))
		config.Store = w.store
		contains(w, config.Validate().Error(), "the spend of tenants cannot be kept", "prices")

		config.Tenants = legion.Tenants{Own: func(string) legion.TenantLimits {
			return legion.TenantLimits{Spend: legion.Spend{USD: 5}}
		}}
		reply, err := w.call(w.startWith(config), "go", ofTenant("acme"))
		is(w, err, legion.ErrFailed)
		contains(w, reply.Error, "budget cannot be kept", "has no price")
		equal(w, "requests", len(model.Requests()), 0)
	})
}

func TestLimitsThatCannotBeAreMistakesOrLeaveTheUsualOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, bad := range []legion.TenantLimits{
			{RunningTurns: -2}, {Spend: legion.Spend{USD: math.NaN()}}, {Spend: legion.Spend{USD: -0.5}},
			{Spend: legion.Spend{USD: 1, Window: 24}}, {Spend: legion.Spend{USD: 1, Window: 9000 * time.Hour}},
		} {
			tenants := legion.Tenants{RunningTurns: bad.RunningTurns, Spend: bad.Spend}
			is(w, legion.Config{Store: memory.New(), Tenants: tenants}.Validate(), legion.ErrInvalid)
		}
		config := withBudget(5)
		config.Tenants.Own = func(tenant string) legion.TenantLimits {
			if tenant == "panics" {
				panic("no plans")
			}
			return legion.TenantLimits{Spend: legion.Spend{USD: math.Inf(1)}}
		}
		p := w.startWith(config)
		usual := legion.TenantLimits{RunningTurns: 100, Spend: legion.Spend{USD: 5, Window: time.Hour}}
		equal(w, "limits", []legion.TenantLimits{p.TenantLimits("panics"), p.TenantLimits("endless")},
			[]legion.TenantLimits{usual, usual})
		contains(w, w.log.String(), "Tenants.Own", "no plans")
	})
}

func costs(report legion.UsageReport) map[string]float64 {
	byName := map[string]float64{}
	for _, row := range report.Items {
		byName[row.Name] = row.KnownCostUSD
	}
	return byName
}

func TestUsageCountsEachCallOnceWithOrWithoutATenant(t *testing.T) {
	inWorld(t, func(w *world) {
		clerk := &agent.Agent{Name: "clerk", Model: costly{saysOK()}}
		parent := testAgent(costly{agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if req.Messages[len(req.Messages)-1].Role == agent.RoleTool {
				return agenttest.Say("ok")(ctx, req)
			}
			return agenttest.Call("clerk", `{"task":"go"}`)(ctx, req)
		})})
		parent.Agents = []*agent.Agent{clerk}
		p := w.startWith(withBudget(3, parent))
		oneTurnEach := func() {
			for _, tenant := range []string{"acme", ""} {
				must(p.Fork(w.ctx, must(w.call(p, "go", ofTenant(tenant))).AgentID, 0, ""))
			}
		}
		oneTurnEach()
		w.pass(3 * time.Hour)
		oneTurnEach()

		recent := must(p.Usage(w.ctx, legion.UsageFilter{Since: time.Hour}))
		equal(w, "the last hour", costs(recent), map[string]float64{"acme": 3, "": 3})
		equal(w, "its calls", recent.Total.ModelCalls, 6)
		equal(w, "the budget of no tenant", recent.Items[0].Budget, nil)
		equal(w, "acme's budget is spent", recent.Items[1].Budget.SpentUntil.After(time.Now()), true)
		equal(w, "the last day", costs(must(p.Usage(w.ctx, legion.UsageFilter{By: legion.ByAgent}))),
			map[string]float64{"test": 8, "clerk": 4})
		equal(w, "acme's", costs(must(p.Usage(w.ctx, legion.UsageFilter{By: legion.ByAgent, Tenant: "acme"}))),
			map[string]float64{"test": 4, "clerk": 2})
		_, err := p.Usage(w.ctx, legion.UsageFilter{By: "user"})
		is(w, err, legion.ErrInvalid)
	})
}

// uncounting is a model whose server reports no token counts. A token of input costs a tenth of a cent.
type uncounting struct{ agent.Model }

func (uncounting) Price() (agent.Price, bool) { return agent.Price{Input: 1000}, true }

func (m uncounting) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	resp, err := m.Model.Generate(ctx, req)
	resp.Usage = agent.Usage{}
	return resp, err
}

func TestRepliesWithNoTokenCountsSpendABudgetByTheirSize(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.startWith(withBudget(2.5, testAgent(uncounting{saysOK()})))
		aDollarsWorth := strings.Repeat("word", 1000)
		for range 3 {
			must(p.Execute(w.ctx, "test", aDollarsWorth, ofTenant("acme")))
		}
		_, err := p.Execute(w.ctx, "test", aDollarsWorth, ofTenant("acme"))
		w.refusedForSpend(err)
	})
}
