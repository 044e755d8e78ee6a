package step

import (
	"fmt"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
)

// Turn returns the number of the root's last turn.
func (r *Run) Turn() int64 { return r.root.turns }

// WantsMessage reports that the next message can start its turn.
func (r *Run) WantsMessage() bool { return r.root.turn == nil || r.root.failed }

// Start opens the next turn, abandoning one that failed.
func (r *Run) Start(m event.Message) {
	if r.root.turn != nil {
		r.interrupt(r.root, event.TurnEnded{Outcome: event.Abandoned, Reason: r.root.lastError})
	}
	if task := r.root.calls[m.Task]; task != nil {
		r.stop(task) // Its report has arrived, whether or not its post has been answered.
	}
	r.emit(r.root, &event.TurnStarted{Turn: r.root.turns + 1, Message: m})
}

// Signal acts on a signal. One that no longer applies changes nothing, and is logged.
func (r *Run) Signal(s journal.Signal) {
	for _, n := range r.nodes {
		r.fireTimers(n, s.At, agent.WaitApproval, agent.WaitTimer)
	}
	switch {
	case s.Cancel != nil:
		r.cancel(s.Cancel)
	case s.Settle != nil:
		r.settle(s.Settle)
	case s.Late != nil:
		r.lateResult(s.Late)
	}
}

func (r *Run) cancel(c *journal.Cancel) {
	root := r.root
	for _, task := range inOrder(root.calls) {
		if task.isTask && task.report == nil && task.turn.number <= c.Turn {
			r.taskStopped(task, outcome.Unanswered("it was cancelled"))
		}
	}
	for _, n := range r.nodes {
		// These had been in doubt, and someone had them run again.
		for _, rerun := range slices.Clone(n.detached) {
			if rerun.awaitsRetry() && !rerun.isTask {
				r.withdraw(rerun, "it was cancelled")
			}
		}
	}
	if (root.turn != nil || root.failed) && root.turns <= c.Turn {
		r.interrupt(root, event.TurnEnded{Outcome: event.Cancelled, By: c.By, Reason: c.Reason})
	}
}

// Resume lifts a failure and any wait to retry. A call in doubt runs again if its
// tool is safe to repeat, and otherwise has its reconciler asked again.
func (r *Run) Resume() {
	for _, n := range r.nodes {
		if (n == r.root && n.failed) || (n.turn != nil && n.turn.deferred) {
			r.emit(n, &event.Resumed{})
		}
		for _, c := range inOrder(n.calls) {
			n.ready = append(n.ready, c)
			if c.awaitsRetry() {
				r.resend(c, "resume")
			} else if c.inDoubt() && !c.running {
				r.reconsider(c)
			}
		}
	}
}

// Recover marks the takeover of a run that was just loaded, if it was interrupted.
func (r *Run) Recover(attempt int, process string) {
	r.afterCrash = attempt > 0
	for _, n := range r.nodes {
		r.markBegun(n)
	}
	if r.root.failed {
		return
	}
	for _, n := range r.nodes {
		steps := n.interrupted()
		if len(steps) > 0 || (n == r.root && attempt > 0 && n.turn != nil) {
			r.emit(n, &event.Recovered{Attempt: attempt, Process: process, Interrupted: steps})
		}
	}
}

// interrupted lists the steps that an owner would not have left at rest.
func (n *node) interrupted() []string {
	const most = 100
	var steps []string
	if t := n.turn; t != nil && t.unanswered == 0 && t.retryAt.IsZero() {
		steps = append(steps, "model")
	}
	agentsFull := n.def != nil && n.agents.active >= n.def.MaxSubAgents
	snippetWaits := false
	for _, c := range inOrder(n.calls) {
		waits := c.wait != nil || c.childID != "" || c.report != nil || (agentsFull && n.def.subAgent(c.tool) != nil)
		if c.script != nil {
			// A snippet waits for its own calls, and for the snippet before it.
			snippetWaits = snippetWaits || c.script.open > 0
			waits = snippetWaits
		}
		if !waits && len(steps) < most {
			steps = append(steps, c.id)
		}
	}
	return steps
}

// Attach tells a reloaded run of an effect that is still in flight, or whose
// result is not yet committed. It reports false if the run has no use for it.
func (r *Run) Attach(e Effect) bool {
	n, c := r.find(e.EffectKey())
	switch e.(type) {
	case *Generate:
		if n == nil || n.turn == nil || n.turn.unanswered > 0 {
			return false
		}
		n.turn.thinking = true
		n.running++
		return true
	case *RunTool, *AskReconciler:
		if c != nil {
			r.occupy(c)
		}
		return c != nil
	default:
		return false
	}
}

// Finish records the result of an effect that is in flight and was not stopped.
func (r *Run) Finish(result Result) {
	n, c := r.find(result.Effect.EffectKey())
	if e, ok := result.Effect.(*Generate); ok {
		n.turn.thinking = false
		n.running--
		if !result.Interrupted {
			r.modelFinished(n, e, result)
		}
		return
	}
	r.vacate(c)
	if result.Interrupted {
		r.cutShort(c, result)
		return
	}
	switch e := result.Effect.(type) {
	case *RunTool:
		r.toolFinished(c, result)
	case *AskReconciler:
		r.reconciled(c, e, result)
	case *RunScript:
		r.scriptFinished(c, result)
	case *PostReport:
		c.posted = true
	default:
		panic(fmt.Sprintf("unknown effect %T", e))
	}
}

// cutShort leaves c as a load would find it, less the marker of a call that is known not to have run.
func (r *Run) cutShort(c *call, result Result) {
	_, wasTool := result.Effect.(*RunTool)
	switch {
	case wasTool && c.attempts.open && outcome.Of(result.Err).DidNothing():
		r.emit(c.node, &event.CallReset{Call: c.id})
	case c.script != nil:
		r.stop(c)
		c.script.opened = false
	}
	c.node.ready = append(c.node.ready, c)
}

// Stops returns the effects that the run has given up since it was last asked.
// Their results must not reach [Run.Finish].
func (r *Run) Stops() []Key {
	stops := r.stops
	r.stops = nil
	return stops
}

// Park forgets the open scripts, which the owner closes when it lets the run go.
// The next settlement of each replays it.
func (r *Run) Park() {
	for _, n := range r.nodes {
		if n.turn == nil {
			continue
		}
		for _, c := range n.turn.step {
			if c.script != nil {
				c.script.opened = false
			}
		}
	}
}
