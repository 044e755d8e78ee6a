package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
)

// priced is a model with a price.
type priced struct {
	agenttest.Step
	price agent.Price
}

func (m priced) Price() (agent.Price, bool) { return m.price, true }

// takingSeconds has each reply of a model take from one to five seconds.
func takingSeconds(model agent.Model) agenttest.Step {
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(1, 2))
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		mu.Lock()
		delay := time.Second + time.Duration(dice.Int64N(int64(4*time.Second)))
		mu.Unlock()
		select {
		case <-time.After(delay):
			return model.Generate(ctx, req)
		case <-ctx.Done():
			return agent.Response{}, ctx.Err()
		}
	}
}

// using has each reply of a model report a usage.
func using(usage agent.Usage, model agent.Model) agenttest.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		resp, err := model.Generate(ctx, req)
		resp.Usage = usage
		return resp, err
	}
}

// withTenClerks returns an agent whose first reply starts ten sub-agents. Its own model costs a dollar a call.
func withTenClerks(clerks agent.Model) *agent.Agent {
	delegate := agenttest.Together(slices.Repeat([]agenttest.Step{agenttest.Call("clerk", `{"task":"go"}`)}, 10)...)
	parent := testAgent(costly{takingSeconds(agenttest.Script(delegate, agenttest.Say("done")))})
	parent.MaxParallelCalls = 10
	parent.Agents = []*agent.Agent{{Name: "clerk", Model: clerks}}
	return parent
}

func (w *world) spending(p *process) legion.Spending {
	return must(p.Usage(w.ctx, legion.UsageFilter{Tenant: "acme"})).Total
}

func TestSubAgentsThatStartAtOnceDoNotOverspendABudget(t *testing.T) {
	const budget, turns = 45, 30
	for _, count := range []int{1, 2, 4} {
		t.Run(fmt.Sprint(count, " processes"), func(t *testing.T) {
			inWorld(t, func(w *world) {
				config := withBudget(budget, withTenClerks(costly{takingSeconds(saysOK())}))
				var processes []*process
				for range count {
					processes = append(processes, w.startWith(config))
				}
				w.pass(time.Minute) // Each has now heard of the others.
				for n := range turns {
					must(processes[n%count].NewAgent("test").Cast(w.ctx, "go", ofTenant("acme")))
				}
				w.pass(10 * time.Minute)
				spent := w.spending(processes[0]).KnownCostUSD
				w.Logf("$%v of $%v", spent, budget)
				// A process cannot see the calls that its peers have under way.
				peersCalls := float64(4 * (count - 1))
				if spent < budget || spent > budget+peersCalls {
					w.Errorf("the tenant has spent $%v of $%v", spent, budget)
				}
			})
		})
	}
}

func TestATenantsVeryFirstCallsAreReservedByTheirSize(t *testing.T) {
	inWorld(t, func(w *world) {
		model := priced{using(agent.Usage{InputTokens: 1000}, takingSeconds(saysOK())), agent.Price{Input: 1000}}
		p := w.startWith(withBudget(5, testAgent(model)))
		aDollarsWorth := strings.Repeat("word", 1000)
		for range 50 {
			must(p.NewAgent("test").Cast(w.ctx, aDollarsWorth, ofTenant("acme")))
		}
		w.pass(10 * time.Minute)
		equal(w, "what is spent", w.spending(p).KnownCostUSD, 5)
	})
}

func TestCallsThatCostLessThanWasReservedAllRunAndNoneIsPutOff(t *testing.T) {
	inWorld(t, func(w *world) {
		// Four dollars are reserved for each reply, which then costs a tenth of a cent.
		model := priced{using(agent.Usage{OutputTokens: 1}, takingSeconds(saysOK())), agent.Price{Output: 1000}}
		p := w.startWith(withBudget(10, testAgent(model)))
		var ids []string
		for range 20 {
			ids = append(ids, must(p.NewAgent("test").Cast(w.ctx, "go", ofTenant("acme"))).AgentID)
		}
		for _, id := range ids {
			equal(w, "the reply", must(p.Wait(w.ctx, id, 1)).Text, "ok")
			equal(w, "failed calls", len(w.events(p, id, "model_failed")), 0)
		}
	})
}

// hanging is a model that streams so many bytes, and then waits to be cancelled.
func hanging(bytes int, requests *atomic.Int64) agenttest.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		requests.Add(1)
		req.OnText(strings.Repeat("x", bytes))
		<-ctx.Done()
		return agent.Response{}, ctx.Err()
	}
}

func TestCallsThatWaitForTheirBudgetHoldNoSlotAndCostNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		clerk := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if requests.Load() == 0 {
				return hanging(1, &requests)(ctx, req)
			}
			requests.Add(1)
			return agenttest.Say("ok")(ctx, req)
		})
		config := withBudget(2, withTenClerks(costly{clerk}))
		config.Limits.SubAgentSteps = 2
		p := w.startWith(config)
		id := must(p.NewAgent("test").Cast(w.ctx, "go", ofTenant("acme"))).AgentID
		w.pass(10 * time.Second)
		equal(w, "requests, with room for one", requests.Load(), 1)

		began := time.Now()
		equal(w, "the reply to another", must(p.Execute(w.ctx, "test", "go")).Text, "done")
		if waited := time.Since(began); waited > 11*time.Second {
			w.Errorf("another conversation took %v", waited)
		}
		is(w, p.Cancel(w.ctx, id), nil)
		w.pass(time.Second)
		equal(w, "calls that are counted", w.spending(p).ModelCalls, 2)
	})
}

// aDollarForFourThousandBytes prices a token at a tenth of a cent, and at a tenth of that from a cache.
var aDollarForFourThousandBytes = agent.Price{Input: 1000, CachedInput: 100, Output: 1000}

func aboutEqual(t testing.TB, what string, got, want float64) {
	t.Helper()
	if got < want || got > want+0.05 {
		t.Errorf("%s is %v, want about %v", what, got, want)
	}
}

func TestAReplyThatIsCancelledAsItStreamsCountsByItsSize(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		config := withBudget(5, testAgent(priced{hanging(8000, &requests), aDollarForFourThousandBytes}))
		config.RateLimit = legion.RateLimit{Tokens: 5000}
		p := w.startWith(config)
		aDollarsWorth := strings.Repeat("word", 1000)
		for range 2 {
			id := must(p.NewAgent("test").Cast(w.ctx, aDollarsWorth, ofTenant("acme"), legion.Caller("ann"))).AgentID
			w.pass(time.Second)
			is(w, p.Cancel(w.ctx, id), nil)
			w.pass(time.Second)
		}
		aboutEqual(w, "what is spent", w.spending(p).KnownCostUSD, 6)
		_, err := p.NewAgent("test").Cast(w.ctx, "more", ofTenant("acme"))
		w.refusedForSpend(err)
		_, err = p.NewAgent("test").Cast(w.ctx, "more", legion.Caller("ann"))
		if refusal, isRefusal := errors.AsType[*legion.RateLimitError](err); !isRefusal || refusal.Limit != "tokens" {
			w.Errorf("the caller's next message got %v", err)
		}
	})
}

func TestTheHistoryOfACancelledCallIsPricedAsCached(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		first := using(agent.Usage{InputTokens: 10_000}, agenttest.Say("ok"))
		model := priced{agenttest.Script(first, hanging(0, &requests)).Generate, aDollarForFourThousandBytes}
		p := w.startWith(withBudget(50, testAgent(model)))
		id := must(w.call(p, strings.Repeat("word", 10_000), ofTenant("acme"))).AgentID
		w.cast(p, "more", ofTenant("acme"))
		w.pass(time.Second)
		is(w, p.Cancel(w.ctx, id), nil)
		w.pass(time.Second)
		aboutEqual(w, "what is spent", w.spending(p).KnownCostUSD, 11)
	})
}

func TestAFailedCallWithNoTokenCountsIsCountedOnlyIfItsReplyHadBegun(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		outage := &agent.ModelError{Err: errors.New("the connection broke"), Retryable: true}
		model := agenttest.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
			switch requests.Add(1) {
			case 1:
				return agent.Response{}, outage
			case 2:
				req.OnText(strings.Repeat("word", 1000))
				return agent.Response{}, outage
			default:
				return agent.Response{Text: "ok", Usage: agent.Usage{OutputTokens: 1}}, nil
			}
		})
		p := w.startWith(withBudget(50, testAgent(priced{model, aDollarForFourThousandBytes})))
		must(w.call(p, "go", ofTenant("acme")))
		equal(w, "calls that are counted", w.spending(p).ModelCalls, 2)
		aboutEqual(w, "what is spent", w.spending(p).KnownCostUSD, 1)
	})
}

// crowd starts so many turns for acme, and returns their ids once the first calls are under way.
func (w *world) crowd(p *process, turns int) (ids []string) {
	for range turns {
		ids = append(ids, must(p.NewAgent("test").Cast(w.ctx, "go", ofTenant("acme"))).AgentID)
	}
	w.pass(100 * time.Millisecond)
	return ids
}

// wordyAndStuck has four dollars reserved for each call, and streams as much before it hangs.
func wordyAndStuck(requests *atomic.Int64) *agent.Agent {
	return testAgent(priced{hanging(16_000, requests), agent.Price{Output: 1000}})
}

func TestTurnsThatWaitArePutOffWhenACancelledCallHasSpentTheRest(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		p := w.startWith(withBudget(4, wordyAndStuck(&requests)))
		first := w.crowd(p, 1)[0]
		waiting := w.crowd(p, 5)[0]
		equal(w, "the phase of a turn that waits", w.show(p, waiting).Conversation.Execution.Phase, "queued")
		is(w, p.Cancel(w.ctx, first), nil)
		w.pass(time.Minute)
		equal(w, "requests", requests.Load(), 1)
		equal(w, "the turn that waited", w.show(p, waiting).Unowned, legion.UnownedDeferred)
	})
}

func TestNoCallThatWaitsForItsBudgetStartsDuringAShutdown(t *testing.T) {
	inWorld(t, func(w *world) {
		model := agenttest.Script(agenttest.Say("ok"))
		config := withBudget(4, testAgent(priced{takingSeconds(model), agent.Price{Output: 1000}}))
		p := w.startWith(config)
		ids := w.crowd(p, 5)
		is(w, p.Close(), nil)
		equal(w, "requests", len(model.Requests()), 1)
		next := w.startWith(config)
		for _, id := range ids {
			equal(w, "the reply", must(next.Wait(w.ctx, id, 1)).Text, "ok")
			equal(w, "failed calls", len(w.events(next, id, "model_failed")), 0)
		}
	})
}

func TestAnErasureStartsNoCallThatWaitedForItsBudget(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		p := w.startWith(withBudget(4, wordyAndStuck(&requests)))
		w.crowd(p, 10)
		must(p.Erase(w.ctx, legion.Selector{Tenant: new("acme")}))
		w.pass(time.Minute)
		equal(w, "requests", requests.Load(), 1)
		w.crowd(p, 1)
		equal(w, "requests, after a new message", requests.Load(), 2)
	})
}

func TestTurnsThatWaitForTheirBudgetGiveTheirPlacesToOtherTenants(t *testing.T) {
	inWorld(t, func(w *world) {
		var requests atomic.Int64
		config := withBudget(4, wordyAndStuck(&requests), &agent.Agent{Name: "quick", Model: costly{saysOK()}})
		config.Limits.RunningTurns = 5
		p := w.startWith(config)
		w.crowd(p, 20)
		began := time.Now()
		must(p.Execute(w.ctx, "quick", "go", ofTenant("zeta")))
		if waited := time.Since(began); waited > 3*time.Second {
			w.Errorf("another tenant waited for %v", waited)
		}
		equal(w, "acme's requests", requests.Load(), 1)
	})
}
