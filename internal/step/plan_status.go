package step

import (
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// pace is what an agent and its sub-agents are doing, from least to most.
type pace int

const (
	still pace = iota
	waiting
	deferred
	busy
)

// holdFor is how near a timer must be for the owner to keep the run until then.
const holdFor = 10 * time.Second

// setPaces works out each agent's pace, with that of its sub-agents.
func (r *Run) setPaces() {
	for _, n := range r.nodes {
		n.pace = r.paceOf(n)
	}
	for _, n := range slices.Backward(r.nodes) {
		parent := r.root
		if n.delegated != nil {
			parent = n.delegated.node
		}
		parent.pace = max(parent.pace, n.pace)
	}
}

func (r *Run) paceOf(n *node) pace {
	if n.running > 0 || (r.stalled && (n == r.root || n.turn != nil)) {
		return busy
	}
	for c := range n.timed {
		if c.wait.Kind != agent.WaitApproval && c.wait.due.Sub(r.now) <= holdFor {
			return busy
		}
	}
	switch t := n.turn; {
	case t != nil && !t.retryAt.IsZero() && !r.root.failed && t.deferred:
		return deferred
	case t != nil && !t.retryAt.IsZero() && !r.root.failed:
		return busy
	case len(n.waits) > 0:
		return waiting
	default:
		return still
	}
}

func (r *Run) wakeAt(n *node) (at time.Time) {
	for c := range n.timed {
		if !c.running {
			at = earliest(at, c.wait.due)
		}
	}
	if t := n.turn; t != nil && !t.thinking && !r.root.failed {
		at = earliest(at, t.retryAt)
	}
	return at
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

func (r *Run) checkpoint(n *node) store.Checkpoint {
	p := n.pace
	c := store.Checkpoint{Seq: n.seq, Skip: n.skip, Turn: n.turns, LastError: n.lastError}
	recordUsage(&c, n.usage)
	halted := r.root.failed && (n == r.root || n.turn != nil)
	switch {
	case n != r.root && n.turn == nil && len(n.calls) > 0:
		// With no turn open, only this status has it loaded with its root.
		c.Status = store.Waiting
	case p >= deferred || n.tasks > 0:
		c.Status = store.Running
	case halted:
		c.Status = store.Failed
	case p == waiting:
		c.Status = store.Waiting
	case n.failed:
		c.Status = store.Failed
	default:
		c.Status = store.Idle
	}
	t := n.turn
	if t == nil {
		return c
	}
	e := journal.Execution{Turn: n.turns, Phase: journal.PhaseModel, Iteration: t.iteration, Retries: t.asking.retries,
		Marked: !n.lacksMarkers}
	switch {
	case halted:
		e.Phase = journal.PhaseFailed
	case p == deferred:
		e.Phase = journal.PhaseDeferred
	case p == waiting:
		e.Phase = journal.PhaseWaiting
	case t.unanswered > 0:
		e.Phase = journal.PhaseTools
	}
	c.Execution = e.Bytes()
	return c
}
