package step

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
)

const (
	bytesPerToken = 4
	// imageBytes is what an image counts as: about a thousand tokens.
	imageBytes = 4000
	// messageBytes is what a message's framing counts as.
	messageBytes = 16
	// leastKept is how much of a result a shrunken request keeps at the least.
	leastKept = 200
)

// history is the conversation as the model sees it. Messages are only
// appended, so a request shares them without a copy.
type history struct {
	messages []agent.Message
	size     int
	turns    []turnMark
	// tokens is the provider's count for the first measured bytes.
	tokens, measured int
	// accepted counts the leading messages that a reply has followed.
	accepted int
}

// turnMark is where a turn begins: in the journal, in the messages and in bytes.
type turnMark struct {
	turn, seq     int64
	index, offset int
}

func sizeOf(messages ...agent.Message) (size int) {
	for _, m := range messages {
		size += messageBytes + len(m.Content) + len(m.Opaque) + imageBytes*len(m.Images)
		for _, c := range m.ToolCalls {
			size += len(c.Name) + len(c.Arguments)
		}
	}
	return size
}

func (h *history) add(m agent.Message) {
	h.messages = append(h.messages, m)
	h.size += sizeOf(m)
}

func (h *history) mark(turn, seq int64) {
	h.turns = append(h.turns, turnMark{turn, seq, len(h.messages), h.size})
}

// replied follows the model's message.
func (h *history) replied(usage agent.Usage) {
	h.tokens, h.measured, h.accepted = int(usage.Total()), h.size, len(h.messages)
}

// bytesFor returns how many bytes of this conversation fit in so many tokens.
func (h *history) bytesFor(tokens int) int {
	estimate := max(h.size/bytesPerToken, h.tokens+(h.size-h.measured)/bytesPerToken, 1)
	return int(float64(h.size) * float64(tokens) / float64(estimate))
}

// cut returns the first turn to keep so that the rest takes half of limit, or
// else the open turn. It reports false if summarising up to there gains little.
func (h *history) cut(limit int) (turnMark, bool) {
	i := sort.Search(len(h.turns)-1, func(i int) bool { return h.size-h.turns[i].offset <= limit/2 })
	return h.turns[i], h.turns[i].offset-h.turns[0].offset > limit/8
}

// after returns the first turn after through, or else the open turn.
func (h *history) after(through int64) int {
	return sort.Search(len(h.turns)-1, func(i int) bool { return h.turns[i].turn > through })
}

func (h *history) summarize(through int64, summary string) {
	kept := h.turns[h.after(through):]
	first := kept[0]
	lead := agent.Message{Role: agent.RoleSystem, Content: "A summary of the conversation so far:\n" + summary}
	next := history{
		messages: append([]agent.Message{lead}, h.messages[first.index:]...),
		size:     sizeOf(lead) + h.size - first.offset,
		accepted: max(h.accepted-first.index, 0) + 1,
	}
	for _, m := range kept {
		next.turns = append(next.turns, turnMark{m.turn, m.seq, m.index - first.index + 1, m.offset - first.offset + sizeOf(lead)})
	}
	*h = next
}

// fit returns the messages shrunk towards limit bytes. It cuts
// the longest results first, and then leaves out the oldest messages, always a
// call together with its results. It keeps the open turn's first message and last step.
func (h *history) fit(limit int) []agent.Message {
	if h.size <= limit {
		return slices.Clip(h.messages)
	}
	messages := shrink(h.messages, limit, func(m agent.Message) bool { return m.Role == agent.RoleTool })
	if sizeOf(messages...) <= limit {
		return messages
	}
	gap := agent.Message{Role: agent.RoleSystem, Content: "Earlier messages were left out to fit the context."}
	size := sizeOf(gap) + sizeOf(messages...)
	pinned := h.turns[len(h.turns)-1].index
	var kept []agent.Message
	from := 0
	for size > limit {
		to := from + 1
		for to < len(messages) && messages[to].Role == agent.RoleTool {
			to++
		}
		if to == len(messages) {
			break
		}
		for i := from; i < to; i++ {
			if i == pinned {
				kept = append(kept, messages[i])
			} else {
				size -= sizeOf(messages[i])
			}
		}
		from = to
	}
	if from == len(kept) {
		return messages
	}
	return slices.Concat(kept, []agent.Message{gap}, messages[from:])
}

// shrink returns a copy of messages in which those that may be cut share what
// is left of limit evenly, the short ones staying whole.
func shrink(messages []agent.Message, limit int, mayCut func(agent.Message) bool) []agent.Message {
	// The note that a cut leaves is not free.
	const note = 50
	over := sort.Search(limit+1, func(share int) bool {
		size := 0
		for _, m := range messages {
			if size += sizeOf(m); mayCut(m) {
				size -= max(0, len(m.Content)-share-note)
			}
		}
		return size > limit
	})
	share := max(over-1, leastKept)
	out := slices.Clone(messages)
	for i, m := range out {
		if mayCut(m) && len(m.Content) > share+note {
			out[i].Content = text.Clip(m.Content, share)
		}
	}
	return out
}

// transcript writes out the messages before a turn, in at most about limit bytes.
func (h *history) transcript(before turnMark, limit int) string {
	var b strings.Builder
	for _, m := range shrink(h.messages[:before.index], limit, func(agent.Message) bool { return true }) {
		fmt.Fprintf(&b, "[%s] %s\n", m.Role, m.Content)
		for _, c := range m.ToolCalls {
			fmt.Fprintf(&b, "[call] %s %s\n", c.Name, text.Clip(c.Arguments, 5*leastKept))
		}
	}
	return text.Clip(b.String(), limit)
}
