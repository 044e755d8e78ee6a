package step

import (
	"fmt"
	"math"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store"
)

// spending is what counts against a turn's limits. Unlike a usage, it keeps the
// cost that is known when some is not, as after a change of definition.
type spending struct {
	tokens int64
	// cost is in billionths of a dollar.
	cost int64
	// uncounted reports a reply that came with no token counts.
	uncounted bool
}

func (s spending) plus(usage agent.Usage) spending {
	s.tokens += usage.Total()
	if usage.CostUSD != nil {
		s.cost += NanoUSD(*usage.CostUSD)
	}
	return s
}

const nanoUSDPerDollar = 1e9

// NanoUSD converts dollars to billionths, in which a store counts cost.
func NanoUSD(dollars float64) int64 { return int64(math.Round(dollars * nanoUSDPerDollar)) }

// Dollars is the reverse of [NanoUSD].
func Dollars(nanoUSD int64) float64 { return float64(nanoUSD) / nanoUSDPerDollar }

// checkSpending returns an error if the turn of n, or of an ancestor, has used up its tokens or its money.
func (n *node) checkSpending() error {
	if n.turn.modelCalls.isRepairing() {
		// A repair that a limit cut short would be begun, paid for and cut short again in every turn.
		return nil
	}
	for limited := n; limited != nil; limited = limited.parentNode() {
		if err := limited.checkOwnLimits(n.currentModel(), n.turn.spent.uncounted); err != nil {
			return err
		}
	}
	return nil
}

// checkOwnLimits checks n's limits against what its turn and its open sub-agents have spent. uncounted reports that
// the model m, which is about to be asked, gives no token counts.
func (n *node) checkOwnLimits(m *Model, uncounted bool) error {
	if n.def == nil {
		return nil
	}
	limitsTokens := n.def.MaxTurnTokens > 0
	limitsCost := n.def.MaxTurnCost > 0
	if !limitsTokens && !limitsCost {
		return nil
	}
	spent := n.turn.spent.plus(n.openUsage())
	switch {
	case limitsTokens && spent.tokens >= int64(n.def.MaxTurnTokens):
		return fmt.Errorf("agent %s has used its max_turn_tokens (%d)", n.name, n.def.MaxTurnTokens)
	case limitsCost && m.price == nil:
		const format = "the max_turn_cost of agent %s cannot be kept, since model %q has no price: set one in prices"
		return fmt.Errorf(format, n.name, m.Name)
	case limitsCost && uncounted:
		const why = "since the model's server reports no token counts"
		return fmt.Errorf("the max_turn_cost of agent %s cannot be kept, %s", n.name, why)
	case limitsCost && spent.cost >= max(NanoUSD(n.def.MaxTurnCost), 1):
		return fmt.Errorf("agent %s has used its max_turn_cost ($%v)", n.name, n.def.MaxTurnCost)
	default:
		return nil
	}
}

// UsageOf returns the usage that a head records.
func UsageOf(h store.Head) agent.Usage {
	usage := agent.Usage{
		InputTokens:      h.InputTokens,
		OutputTokens:     h.OutputTokens,
		CachedTokens:     h.CachedTokens,
		CacheWriteTokens: h.CacheWriteTokens,
		ReasoningTokens:  h.ReasoningTokens,
	}
	if h.Priced {
		usage.CostUSD = new(Dollars(h.CostNanoUSD))
	}
	return usage
}

// recordUsage is the reverse of [UsageOf].
func recordUsage(c *store.Checkpoint, usage agent.Usage) {
	c.InputTokens = usage.InputTokens
	c.OutputTokens = usage.OutputTokens
	c.CachedTokens = usage.CachedTokens
	c.CacheWriteTokens = usage.CacheWriteTokens
	c.ReasoningTokens = usage.ReasoningTokens
	if usage.CostUSD != nil {
		c.CostNanoUSD = NanoUSD(*usage.CostUSD)
		c.Priced = true
	}
}
