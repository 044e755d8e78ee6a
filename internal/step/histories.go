package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// histories holds what an agent's models see. They share one history until a model needs it repaired. From then on
// that model has a copy of its own.
type histories struct {
	shared *history
	// repaired holds those copies, by the model's name.
	repaired map[string]*history
	// starts says where in the journal each turn begins that no shared summary covers.
	starts []turnStart
}

type turnStart struct{ turn, seq int64 }

// of returns the history that a model is sent.
func (hs *histories) of(model string) *history {
	if own := hs.repaired[model]; own != nil {
		return own
	}
	return hs.shared
}

// replace gives one model another history.
func (hs *histories) replace(model string, h *history) {
	if h == hs.of(model) {
		return
	}
	if hs.repaired == nil {
		hs.repaired = map[string]*history{}
	}
	hs.repaired[model] = h
}

// rewrite changes the history of every model.
func (hs *histories) rewrite(change func(*history) *history) {
	hs.shared = change(hs.shared)
	for model, h := range hs.repaired {
		hs.repaired[model] = change(h)
	}
}

func (hs *histories) add(m agent.Message, from origin) {
	hs.shared.add(m, from)
	for _, h := range hs.repaired {
		h.add(m, from)
	}
}

// replied notes that a model's reply has just been added, and that its provider counted so many tokens up to there.
func (hs *histories) replied(model string, tokens int64) {
	hs.shared.answered = len(hs.shared.messages)
	for _, h := range hs.repaired {
		h.answered = len(h.messages)
	}
	own := hs.of(model)
	own.tokens = int(tokens)
	own.measured = own.size
}

// summarize puts a summary in place of the turns that it covers, for every model.
func (hs *histories) summarize(e *event.Summarized) {
	hs.rewrite(func(h *history) *history { return h.withSummary(e) })
	hs.starts = slices.DeleteFunc(hs.starts, func(s turnStart) bool { return s.turn <= e.Through })
}

// startAfter returns the journal entry that opens the first turn after through.
// The open turn is always one of those.
func (hs *histories) startAfter(through int64) int64 {
	i := slices.IndexFunc(hs.starts, func(s turnStart) bool { return s.turn > through })
	return hs.starts[i].seq
}
