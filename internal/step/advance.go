package step

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// advance makes every decision that needs no further input. One agent's entry can give another work to do, as when
// a sub-agent ends, so it goes round until no agent has a new entry.
func (r *Run) advance() {
	for moved := true; moved; {
		moved = false
		// r.nodes grows in this loop when a sub-agent starts.
		for i := 0; i < len(r.nodes); i++ {
			n := r.nodes[i]
			seqBefore := n.seq
			r.advanceNode(n)
			moved = moved || n.seq != seqBefore
		}
	}
}

// advanceNode acts on one agent's timers, then on its calls, and then on its turn.
func (r *Run) advanceNode(n *node) {
	isWorkingSubAgent := n != r.root && n.turn != nil
	if isWorkingSubAgent && (n.parentCall == nil || n.def == nil) {
		const reason = "its parent or its definition is gone"
		r.warn(n, WarnTurnFailed, reason)
		r.interrupt(n, event.TurnEnded{Outcome: event.Failed, Reason: reason})
	}
	r.fireTimers(n, r.now, agent.WaitApproval, agent.WaitTimer, agent.WaitInDoubt)
	r.advanceReadyCalls(n)
	if n.def == nil || r.root.failed {
		return
	}
	r.startQueued(&n.toolSlots, n.def.MaxParallelCalls)
	r.startQueued(&n.subAgentSlots, n.def.MaxSubAgents)
	r.startQueued(&n.snippetSlots, snippetsAtOnce)
	if t := n.turn; t != nil && t.unanswered == 0 && !t.modelInFlight {
		r.advanceTurn(n)
	}
}

// advanceReadyCalls empties n.ready. Advancing one call may make another ready.
func (r *Run) advanceReadyCalls(n *node) {
	for len(n.ready) > 0 {
		ready := n.ready
		n.ready = nil
		for _, c := range ready {
			r.advanceCall(c)
		}
	}
}
