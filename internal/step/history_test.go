package step

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
)

func randomHistory(r *rand.Rand) *history {
	h := &history{}
	words := func(most int) string { return strings.Repeat("漢x", r.IntN(most)) }
	for turn := range 1 + r.IntN(5) {
		h.mark(int64(turn+1), int64(len(h.messages)+1))
		h.add(agent.Message{Role: agent.RoleUser, Content: fmt.Sprint(turn, words(100))})
		for range r.IntN(4) {
			reply := agent.Message{Role: agent.RoleAssistant, Content: words(100)}
			for range 1 + r.IntN(3) {
				reply.ToolCalls = append(reply.ToolCalls, agent.ToolCall{ID: fmt.Sprint(r.Uint64())})
			}
			h.add(reply)
			for _, c := range reply.ToolCalls {
				h.add(agent.Message{Role: agent.RoleTool, ToolCallID: c.ID, Content: words(3000)})
			}
		}
	}
	return h
}

func TestAFittedRequestKeepsPairsAndTheOpenTurnAndLeavesTheHistoryAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		h := randomHistory(r)
		limit := 2000 + r.IntN(h.size)
		fitted := h.fit(limit)

		var owed []agent.ToolCall
		for _, m := range fitted {
			if isResult := m.Role == agent.RoleTool; isResult != (len(owed) > 0) || (isResult && owed[0].ID != m.ToolCallID) {
				t.Fatalf("a %s message comes while %v lack results", m.Role, owed)
			} else if isResult {
				owed = owed[1:]
			} else {
				owed = m.ToolCalls
			}
		}
		opening := h.messages[h.turns[len(h.turns)-1].index].Content
		switch {
		case len(owed) > 0 || fitted[0].Role == agent.RoleAssistant:
			t.Fatalf("the request begins with a %s message, and %v lack results", fitted[0].Role, owed)
		case !slices.ContainsFunc(fitted, func(m agent.Message) bool { return m.Content == opening }):
			t.Fatal("the open turn's message is gone")
		case sizeOf(fitted...) > limit:
			t.Fatalf("%d bytes were fitted into %d", sizeOf(fitted...), limit)
		case sizeOf(h.messages...) != h.size:
			t.Fatal("the history was changed")
		}
	}
}
