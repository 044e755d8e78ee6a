package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// conversation holds what an agent's models see. They share one history, until
// a model needs it repaired: from then on that model has a copy of its own.
type conversation struct {
	shared   *history
	repaired map[string]*history
	// starts says where in the journal each turn begins that no shared summary covers.
	starts []turnStart
}

type turnStart struct{ turn, seq int64 }

// of returns the history that a model is sent.
func (c *conversation) of(model string) *history {
	if own := c.repaired[model]; own != nil {
		return own
	}
	return c.shared
}

// replace gives one model another history.
func (c *conversation) replace(model string, h *history) {
	if h == c.of(model) {
		return
	}
	if c.repaired == nil {
		c.repaired = map[string]*history{}
	}
	c.repaired[model] = h
}

// rewrite changes the history of every model.
func (c *conversation) rewrite(change func(*history) *history) {
	c.shared = change(c.shared)
	for model, h := range c.repaired {
		c.repaired[model] = change(h)
	}
}

func (c *conversation) add(m agent.Message, from origin) {
	c.shared.add(m, from)
	for _, h := range c.repaired {
		h.add(m, from)
	}
}

// replied follows the message of a model, which counted so many tokens up to its end.
func (c *conversation) replied(model string, tokens int64) {
	c.shared.answered = len(c.shared.messages)
	for _, h := range c.repaired {
		h.answered = len(h.messages)
	}
	own := c.of(model)
	own.tokens, own.measured = int(tokens), own.size
}

// summarize puts a summary in place of the turns that it covers, for every model.
func (c *conversation) summarize(e *event.Summarized) {
	c.rewrite(func(h *history) *history { return h.withSummary(e) })
	c.starts = slices.DeleteFunc(c.starts, func(s turnStart) bool { return s.turn <= e.Through })
}

// startAfter returns the journal entry that opens the first turn after through.
// The open turn is always one of those.
func (c *conversation) startAfter(through int64) int64 {
	i := slices.IndexFunc(c.starts, func(s turnStart) bool { return s.turn > through })
	return c.starts[i].seq
}
