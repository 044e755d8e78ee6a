package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
)

const imagesDropped = "\n[Images were left out here, after a request that held them was refused.]"

// suspects returns where the messages of earlier turns are that no reply has followed.
// A provider that refuses an image among them would refuse every later turn.
func (h *history) suspects() (from, to int) {
	to = h.turns[len(h.turns)-1].index
	return min(h.accepted, to), to
}

func (h *history) hasSuspectImages() bool {
	from, to := h.suspects()
	return slices.ContainsFunc(h.messages[from:to], func(m agent.Message) bool { return len(m.Images) > 0 })
}

func (h *history) dropSuspectImages() {
	from, to := h.suspects()
	h.messages = slices.Clone(h.messages) // Requests share them.
	for i := from; i < to; i++ {
		m := &h.messages[i]
		if len(m.Images) == 0 {
			continue
		}
		before := sizeOf(*m)
		m.Content, m.Images = m.Content+imagesDropped, nil
		grown := sizeOf(*m) - before
		h.size += grown
		for t := len(h.turns) - 1; t >= 0 && h.turns[t].index > i; t-- {
			h.turns[t].offset += grown
		}
	}
}
