package step

import (
	"cmp"
	"math"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

const (
	summaryInstructions = "Summarise the conversation below for an assistant that will continue it without seeing it. " +
		"Keep what the user wants, the facts and identifiers found, every action already taken with its outcome, " +
		"which requests were cancelled, and what is still open. " +
		"Reply with the summary only."
	shorterSummary = " Use at most 200 words."
	// mostSummaryTries is how often a summary is asked for before the turn does without.
	mostSummaryTries = 2
)

// harmless is the message of a probe.
var harmless = agent.Message{Role: agent.RoleUser, Content: "Reply with the word OK. Do not call a tool."}

// generate returns the turn's next model call.
func (n *node) generate() *Generate {
	m := n.def.models[0]
	if n.turn.asking.fallback != "" {
		m = cmp.Or(n.def.model(n.turn.asking.fallback), m)
	}
	t := n.trialOf(m)
	g := &Generate{Key: Key{Agent: n.uid}, AgentID: n.id, Seq: n.seq, Model: m, Timeout: n.def.ModelTimeout,
		Purpose: ForReply, Request: n.def.request, repair: t.repair, probe: t.probe}
	h := n.historyUnder(m, t)
	limit := n.limit(h, t.repair)

	switch t.probe {
	case event.ProbeBare:
		g.Purpose, g.Request.Messages = ForProbe, []agent.Message{harmless}
		return g
	case event.ProbeEarlier:
		items := h.items()
		items = append(items[:startOfLastTurn(items)], item{Message: harmless, origin: origin{turn: n.turns}})
		g.Purpose, g.Request.Messages = ForProbe, h.holding(items).request(limit)
		return g
	}
	if tries := n.turn.asking.summaryTries; h.size > limit && tries < mostSummaryTries {
		if old := h.toSummarize(limit); len(old) > 0 {
			g.Purpose, g.through = ForSummary, old[len(old)-1].turn
			g.summarized = condense(effectsIn(recordsIn(old)), roomForCalls(limit))
			g.Request = summaryRequest(old, limit, tries)
			return g
		}
	}
	g.Request.Messages = h.request(limit)
	return g
}

func summaryRequest(old []item, limit, tries int) agent.Request {
	instructions := summaryInstructions
	if tries > 0 {
		instructions += shorterSummary
	}
	return agent.Request{Instructions: instructions, Messages: []agent.Message{{Role: agent.RoleUser, Content: transcript(old, limit)}}}
}

// trialOf returns the turn's trial, or an empty one if that is another model's.
func (n *node) trialOf(m *Model) trial {
	if t := n.turn.asking.trial; t.model == m.Name {
		return t
	}
	return trial{}
}

// historyUnder returns what m sees during a trial, before it is fitted to a size.
func (n *node) historyUnder(m *Model, t trial) *history {
	h := n.conversation.of(m.Name)
	if t.summary != nil {
		h = h.withSummary(t.summary)
	}
	return h.changed(t.repair.Changes)
}

// messagesUnder returns what m is sent during a trial, if no further summary is made.
func (n *node) messagesUnder(m *Model, t trial) []agent.Message {
	h := n.historyUnder(m, t)
	return h.request(n.limit(h, t.repair))
}

// limit returns the size in bytes that a request made of h must fit.
func (n *node) limit(h *history, repair event.Repair) int {
	limit := smallest(math.MaxInt, repair.Budget, n.turn.asking.budget)
	if n.def.ContextTokens > 0 {
		limit = min(limit, h.bytesFor(n.def.ContextTokens))
	}
	return limit
}
