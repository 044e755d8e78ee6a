package runtime_test

import (
	"context"
	"math"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
)

// metered returns a model whose every reply uses a million tokens in, a tenth of
// them read from a cache and a tenth written to it, and a thousand out.
func metered(name string, reply at.Step) *picky {
	return &picky{name: name, reply: func(ctx context.Context, req agent.Request) (agent.Response, error) {
		resp, err := reply(ctx, req)
		resp.Usage = agent.Usage{
			InputTokens:      1e6,
			CachedTokens:     1e5,
			CacheWriteTokens: 1e5,
			OutputTokens:     1000,
			ReasoningTokens:  400,
		}
		return resp, err
	}}
}

// At these prices a metered reply costs 0.8 + 0.01 + 0.125 + 0.01 dollars.
var (
	prices       = map[string]agent.Price{"test:priced": {Input: 1, CachedInput: 0.1, CacheWrite: 1.25, Output: 10}}
	costOfAReply = 0.945
)

func TestEachUsageHasItsCostAndAnUnknownOneIsAbsent(t *testing.T) {
	inWorld(t, func(w *world) {
		first := metered("priced", onRequest("look"))
		config := legion.Config{
			Agents: []*agent.Agent{chain(first, metered("unpriced", at.Say("fine")))},
			Prices: prices,
		}
		p := w.startWith(config)
		want := agent.Usage{
			InputTokens:      2e6,
			CachedTokens:     2e5,
			CacheWriteTokens: 2e5,
			OutputTokens:     2000,
			ReasoningTokens:  800,
			CostUSD:          new(2 * costOfAReply),
		}
		equal(w, "the turn's usage", must(w.call(p, "call")).Usage, want)
		contains(w, string(w.events(p, "a", "model_replied")[0].Data), `"cost_usd":0.945`)

		is(w, p.Close(), nil)
		p = w.startWith(config)
		equal(w, "the conversation's usage", w.show(p, "a").Usage, want)
		first.rule = always(agent.ModelError{OutOfQuota: true})
		equal(w, "the cost of an unpriced turn", must(w.call(p, "go")).Usage.CostUSD, nil)
		first.rule = nil
		equal(w, "the cost of the next", must(w.call(p, "go")).Usage.CostUSD, &costOfAReply)
		equal(w, "the conversation's cost", w.show(p, "a").Usage.CostUSD, nil)
	})
}

func TestAFailedRequestThatWasChargedCounts(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{
			name: "priced",
			rule: always(agent.ModelError{Filtered: true, Usage: agent.Usage{InputTokens: 1e6}}),
		}
		reply, err := w.call(w.startWith(legion.Config{Agents: []*agent.Agent{testAgent(model)}, Prices: prices}), "go")
		is(w, err, legion.ErrFailed)
		equal(w, "cost", reply.Usage.CostUSD, new(1.0))
	})
}

func TestMaxTurnCostCoversSubAgentsAndIsRenewedByAResume(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", nil)
		child := &agent.Agent{
			Name:  "child",
			Model: metered("priced", at.Call("look", "")),
			Tools: []agent.Tool{look.Tool},
		}
		a := testAgent(metered("priced", at.Script(at.Call("child", `{"task":"look"}`), at.Say("done")).Generate))
		a.Agents, a.MaxTurnCost = []*agent.Agent{child}, 2.5
		p := w.startWith(legion.Config{Agents: []*agent.Agent{a}, Prices: prices})
		reply, err := w.call(p, "go")
		is(w, err, legion.ErrFailed)
		equal(w, "error", reply.Error, "agent test has used its max_turn_cost ($2.5)")
		equal(w, "cost", reply.Usage.CostUSD, new(2.835))
		equal(w, "resumed", must(p.Resume(w.ctx, "a")).Text, "done")
	})
}

func TestACostLimitThatCannotBeKeptIsAMistakeAtStart(t *testing.T) {
	inWorld(t, func(w *world) {
		a := chain(metered("priced", nil), metered("spare", nil))
		a.Agents, a.MaxTurnCost = []*agent.Agent{{Name: "child", Model: metered("local", nil)}, a}, 1
		err := legion.Config{Store: w.store, Agents: []*agent.Agent{a}, Prices: prices}.Validate()
		is(w, err, legion.ErrInvalid)
		contains(w, err.Error(), `"test:spare" of agent "test" has no known price`, `"test:local" of agent "child"`)
		lacks(w, err.Error(), "test:priced")

		a.MaxTurnCost = math.NaN()
		negative := map[string]agent.Price{"a:b": {Output: -1}}
		err = legion.Config{Store: w.store, Agents: []*agent.Agent{a}, Prices: negative}.Validate()
		contains(w, err.Error(), "MaxTurnCost is NaN", `the price of "a:b"`)
	})
}

func TestACostLimitStopsATurnWhoseTokensAreNotCounted(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{name: "priced", reply: at.Call("look", "")}
		a := chain(model)
		a.MaxTurnCost = 1
		reply, err := w.call(w.startWith(legion.Config{Agents: []*agent.Agent{a}, Prices: prices}), "go")
		is(w, err, legion.ErrFailed)
		contains(w, reply.Error, "reports no token counts")
		equal(w, "requests", len(model.take()), 1)
	})
}
