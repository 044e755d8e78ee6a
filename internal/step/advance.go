package step

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
)

// advance makes every decision that needs no further input.
func (r *Run) advance() {
	for moved := true; moved; {
		moved = false
		for i := 0; i < len(r.nodes); i++ {
			n := r.nodes[i]
			seq := n.seq
			r.advanceNode(n)
			moved = moved || n.seq != seq
		}
	}
}

func (r *Run) advanceNode(n *node) {
	if n.turn != nil && n != r.root && (n.delegated == nil || n.def == nil) {
		const reason = "its parent or its definition is gone"
		r.warn(n, "turn failed", reason)
		r.interrupt(n, event.TurnEnded{Outcome: event.Failed, Reason: reason})
	}
	r.fireTimers(n, r.now, agent.WaitApproval, agent.WaitTimer, agent.WaitInDoubt)
	for len(n.ready) > 0 {
		ready := n.ready
		n.ready = nil
		for _, c := range ready {
			r.advanceCall(c)
		}
	}
	if n.def == nil || r.root.failed {
		return
	}
	r.admit(&n.tools, n.def.MaxParallelCalls)
	r.admit(&n.agents, n.def.MaxSubAgents)
	r.admit(&n.snippets, 1)
	if t := n.turn; t != nil && t.unanswered == 0 && !t.thinking {
		r.advanceTurn(n)
	}
}

// admit looks again at queued calls while their lane has room.
func (r *Run) admit(l *lane, limit int) {
	for l.active < limit && len(l.queue) > 0 {
		c := l.queue[0]
		l.queue = l.queue[1:]
		r.advanceCall(c)
	}
}

// enter gives c a place in the lane, or queues it for one.
func (l *lane) enter(c *call, limit int) bool {
	if c.lane != nil {
		return true
	}
	if l.active >= limit {
		l.queue = append(l.queue, c)
		return false
	}
	l.active++
	c.lane = l
	return true
}

func (c *call) leaveLane() {
	if c.lane != nil {
		c.lane.active--
		c.lane = nil
	}
}

// advanceCall takes a call as far as it can go. Looking at one twice does no harm.
func (r *Run) advanceCall(c *call) {
	switch {
	case c.over || c.running || c.wait != nil:
	case c.report != nil:
		// Its message would abandon a turn that failed, which only a person should do.
		if !r.root.failed {
			r.postReport(c)
		}
	case c.isTask:
		r.taskStopped(c, outcome.Unanswered("the process that ran it stopped"))
	case c.attempts.open:
		r.attemptLost(c)
	case r.root.failed && !c.detached:
	case c.childID != "":
		if c.lane == nil {
			reason := fmt.Sprintf("the record of sub-agent %s is gone", c.childID)
			r.warn(c.node, "sub-agent lost", reason)
			r.failAs(c, outcome.NoAnswer, reason)
		}
	case c.isSleep:
		r.startTimer(c)
	case c.script != nil && c.lane != nil:
		r.advanceScript(c)
	default:
		r.begin(c)
	}
}

// begin checks a call that is not under way, and starts it or what it must wait for.
func (r *Run) begin(c *call) {
	n := c.node
	t, err := n.check(c)
	switch {
	case err != nil && c.script != nil:
		c.script.ended = &agent.Progress{Error: err.Error()}
		r.advanceScript(c)
	case err != nil:
		r.refuse(c, err.Error())
	case t == runCodeTool:
		if n.snippets.enter(c, 1) {
			r.advanceScript(c)
		}
	case t.subAgent != nil:
		r.delegate(c, t.subAgent)
	case t.question:
		r.startWait(c, event.WaitStarted{Kind: agent.WaitQuestion})
	case c.mayHaveRun() && !c.isRepeatable():
		r.refuse(c, "the tool is no longer declared safe to repeat")
	case !c.detached && !c.mayHaveRun() && r.doubted(c.tool):
		r.refuse(c, "not run: an earlier call of this tool may have taken effect, and a person must settle that first")
	case !r.awaitApproval(c, t):
		r.startTool(c, t)
	}
}

// check finds c's tool, and leaves c with arguments that match its schema.
func (n *node) check(c *call) (*tool, error) {
	if n.def == nil {
		return nil, fmt.Errorf("agent %s is no longer defined", n.name)
	}
	t, err := n.def.lookup(c)
	if err != nil {
		return nil, err
	}
	if c.cutOff {
		return nil, errors.New("not run: the reply reached the output limit, so the arguments may be cut off")
	}
	arguments, err := n.def.conform(orEmptyObject(c.arguments), t.schema)
	if err != nil {
		return nil, fmt.Errorf("not run: the arguments are %w", err)
	}
	c.arguments = arguments
	return t, nil
}

func orEmptyObject(arguments []byte) []byte {
	if trimmed := bytes.TrimSpace(arguments); len(trimmed) > 0 && string(trimmed) != "null" {
		return trimmed
	}
	return []byte("{}")
}

// start plans an effect for c.
func (r *Run) start(c *call, e Effect) {
	r.occupy(c)
	r.plan.Effects = append(r.plan.Effects, e)
}

func (r *Run) occupy(c *call) {
	c.running = true
	*c.counter()++
}

// vacate notes that c's effect is no longer in flight.
func (r *Run) vacate(c *call) {
	if c.running {
		c.running = false
		*c.counter()--
	}
	if c.lane == &c.node.tools {
		c.leaveLane()
	}
}

func (c *call) counter() *int {
	if c.isTask {
		return &c.node.tasks
	}
	return &c.node.running
}

// stop gives up c's effect, if it has one in flight or a script open.
func (r *Run) stop(c *call) {
	if c.running || (c.script != nil && c.script.opened) {
		r.stops = append(r.stops, c.key())
	}
	r.vacate(c)
}

// end gives c its result.
func (r *Run) end(c *call, e event.CallEnded) {
	r.stop(c)
	c.leaveLane()
	e.Call = c.id
	late := c.detached && !c.isTask
	r.emit(c.node, &e)
	if late {
		r.announceSettled(c, e)
	}
}

// failAs ends c with an error, and with what is known of its effect.
func (r *Run) failAs(c *call, kind outcome.Kind, reason string) {
	r.end(c, event.CallEnded{Error: errorText(reason), Outcome: kind})
}

// refuse ends a call that is not to be begun. If an earlier attempt may have acted, it is in doubt instead.
func (r *Run) refuse(c *call, reason string) {
	if !c.mayHaveRun() {
		r.failAs(c, outcome.NotDone, reason)
		return
	}
	cause := outcome.Quoting("an attempt had no answer, and the next was refused", " ("+reason+")")
	if c.isTask {
		r.taskInDoubt(c, cause)
	} else {
		r.doubt(c, cause)
	}
}
