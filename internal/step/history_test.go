package step

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

func randomHistory(r *rand.Rand) *history {
	h := &history{}
	words := func(most int) string { return strings.Repeat("漢x", r.IntN(most)) }
	for turn := range int64(1 + r.IntN(5)) {
		h.add(agent.Message{Role: agent.RoleUser, Content: fmt.Sprint(turn, words(100))}, origin{turn: turn + 1})
		for range r.IntN(4) {
			reply := agent.Message{Role: agent.RoleAssistant, Content: words(100)}
			for range 1 + r.IntN(3) {
				c := agent.ToolCall{ID: fmt.Sprint(r.Uint64()), Name: "pay", Arguments: "{}"}
				reply.ToolCalls = append(reply.ToolCalls, c)
			}
			h.add(reply, origin{turn: turn + 1})
			for _, c := range reply.ToolCalls {
				record := event.CallRecord{Tool: c.Name, Arguments: c.Arguments, Fate: event.FateDone, Times: 1}
				h.add(agent.Message{Role: agent.RoleTool, ToolCallID: c.ID, Content: words(3000)},
					origin{turn: turn + 1, kind: resultKind, calls: []event.CallRecord{record}})
			}
		}
	}
	return h
}

func countCalls(items []item) (n int) {
	for _, it := range items {
		for _, record := range it.calls {
			n += record.Times
		}
	}
	return n
}

func TestAFittedRequestKeepsPairsCallsAndTheOpenTurnAndLeavesTheHistoryAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		h := randomHistory(r)
		limit := 2500 + r.IntN(h.size)/(1+r.IntN(20))
		fitted := h.request(limit)
		if told, made := countCalls(fit(h.items(), limit)), countCalls(h.items()); told != made {
			t.Fatalf("the model is told of %d calls out of %d", told, made)
		}

		var owed []agent.ToolCall
		for _, m := range fitted {
			isResult := m.Role == agent.RoleTool
			switch {
			case !isResult && len(owed) == 0:
				owed = m.ToolCalls
			case isResult && len(owed) > 0 && owed[0].ID == m.ToolCallID:
				owed = owed[1:]
			default:
				t.Fatalf("a %s message comes while %v lack results", m.Role, owed)
			}
		}
		opening := h.messages[startOfLastTurn(h.items())].Content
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
