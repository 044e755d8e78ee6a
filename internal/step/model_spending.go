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
		s.cost += billionths(*usage.CostUSD)
	}
	return s
}

func billionths(dollars float64) int64 { return int64(math.Round(dollars * 1e9)) }

// checkSpending reports the agent, n or an ancestor, whose turn has used its tokens or its money.
func (n *node) checkSpending() error {
	if n.turn.asking.isRepairing() {
		// A repair that a limit cut short would be begun, paid for and cut short again in every turn.
		return nil
	}
	uncounted := n.turn.spent.uncounted
	for {
		d := n.def
		if d.MaxTurnTokens > 0 || d.MaxTurnCost > 0 {
			spent := n.turn.spent.plus(n.openUsage())
			if d.MaxTurnTokens > 0 && spent.tokens >= int64(d.MaxTurnTokens) {
				return fmt.Errorf("agent %s has used its max_turn_tokens (%d)", n.name, d.MaxTurnTokens)
			}
			if d.MaxTurnCost > 0 && uncounted {
				return fmt.Errorf("the max_turn_cost of agent %s cannot be kept, since the model's server reports no token counts", n.name)
			}
			if d.MaxTurnCost > 0 && spent.cost >= max(billionths(d.MaxTurnCost), 1) {
				return fmt.Errorf("agent %s has used its max_turn_cost ($%v)", n.name, d.MaxTurnCost)
			}
		}
		if n.delegated == nil {
			return nil
		}
		n = n.delegated.node
	}
}

// UsageOf returns the usage that a head records.
func UsageOf(h store.Head) agent.Usage {
	usage := agent.Usage{InputTokens: h.InputTokens, OutputTokens: h.OutputTokens, CachedTokens: h.CachedTokens,
		CacheWriteTokens: h.CacheWriteTokens, ReasoningTokens: h.ReasoningTokens}
	if h.Priced {
		usage.CostUSD = new(float64(h.CostNanoUSD) / 1e9)
	}
	return usage
}

// recordUsage is the reverse of [UsageOf].
func recordUsage(c *store.Checkpoint, usage agent.Usage) {
	c.InputTokens, c.OutputTokens, c.CachedTokens = usage.InputTokens, usage.OutputTokens, usage.CachedTokens
	c.CacheWriteTokens, c.ReasoningTokens = usage.CacheWriteTokens, usage.ReasoningTokens
	if usage.CostUSD != nil {
		c.CostNanoUSD, c.Priced = billionths(*usage.CostUSD), true
	}
}
