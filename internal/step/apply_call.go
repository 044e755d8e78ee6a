package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// applyCall applies an entry about a call. It passes over a call that it does
// not know, which was made before the point that loading starts from.
func (n *node) applyCall(entry event.Data, at time.Time) {
	with := func(id string, apply func(*call)) {
		if c := n.calls[id]; c != nil {
			apply(c)
		}
	}
	switch e := entry.(type) {
	case *event.CallMade:
		with(e.Snippet, func(c *call) { n.applyCallMade(c, e, at) })
	case *event.CallStarted:
		with(e.Call, func(c *call) { n.applyCallStarted(c, e) })
	case *event.KeyTaken:
		n.takeKey(e.KeptKey)
	case *event.AttemptFailed:
		with(e.Call, func(c *call) { c.attempts.applyFailed(e) })
	case *event.CallReset:
		with(e.Call, func(c *call) {
			n.clearWait(c)
			c.attempts.open = false
			n.ready = append(n.ready, c)
		})
	case *event.ChildStarted:
		with(e.Call, func(c *call) { c.childID = e.AgentID })
	case *event.CallEnded:
		with(e.Call, func(c *call) { n.applyCallEnded(c, e, at) })
	case *event.TaskStarted:
		with(e.Call, func(c *call) {
			c.isTask, c.fate = true, event.FateStarted
			n.deliver(c, agent.Output{Value: fmt.Appendf(nil, `{"task_id":%q,"status":"started"}`, c.id)}, "", at)
			n.detach(c)
		})
	case *event.TaskLost:
		with(e.Call, func(c *call) { n.applyTaskLost(c, e, at) })
	case *event.WaitStarted:
		with(e.Call, func(c *call) {
			n.clearWait(c)
			c.wait = &wait{WaitStarted: *e, since: at, seq: n.seq}
			n.waits[e.Request] = c
			if e.Arguments != nil {
				c.arguments = e.Arguments
			}
			n.countWait(e.Kind, 1)
			n.setTime(c, e.Until)
		})
	case *event.Reconciled:
		with(e.Call, func(c *call) {
			if c.wait != nil {
				c.wait.checks++
				n.setTime(c, e.Until)
			}
		})
	case *event.WaitEnded:
		with(e.Call, func(c *call) { n.applyWaitEnded(c, e) })
	}
}

func (n *node) applyCallStarted(c *call, e *event.CallStarted) {
	// A rule that has changed since must not ask about a call that may have run.
	c.approved = true
	c.attempts.open, c.attempts.deadline = true, e.Deadline
	if e.Repeats.Key != c.kept.Key {
		n.takeKey(e.Repeats)
		c.kept, c.attempts.unanswered = e.Repeats, e.Repeats.Unanswered
	}
}

func (a *attempts) applyFailed(e *event.AttemptFailed) {
	// An attempt with no marker was read-only.
	a.unanswered = a.unanswered || (a.open && e.Outcome == outcome.NoAnswer)
	a.open = false
	if !e.Handover {
		a.failed++
	}
}

func (n *node) applyWaitEnded(c *call, e *event.WaitEnded) {
	switch a := &c.attempts; {
	case e.Decision != event.Resend:
		// Whoever decided has vouched for all the attempts so far.
		a.open, a.unanswered, a.failed = false, false, 0
		if e.Decision == event.Retry {
			a.reruns++
		}
	case c.inDoubt():
		a.open, a.unanswered, a.failed = false, true, 0
	}
	n.clearWait(c)
	c.approved = true
	n.ready = append(n.ready, c)
}

func (n *node) applyTaskLost(c *call, e *event.TaskLost, at time.Time) {
	c.isTask = false
	if c.mayHaveRun() && e.Repeatable {
		n.keepUnanswered(c, at)
	}
	if !c.mayHaveRun() || e.Repeatable {
		n.forget(c)
	}
}

// open adds a call, to be looked at by the next advance.
func (n *node) open(id, tool string, arguments []byte, at time.Time) *call {
	c := &call{node: n, id: id, tool: tool, arguments: arguments, written: arguments, madeAt: at, seq: n.seq, turn: n.turn}
	n.calls[id] = c
	n.ready = append(n.ready, c)
	return c
}

func (n *node) applyCallMade(snippet *call, e *event.CallMade, at time.Time) {
	s := snippet.script
	if s == nil {
		return
	}
	c := n.open(e.Call, e.Tool, e.Arguments, at)
	c.snippet, c.index, c.isSleep, c.turn = snippet, len(s.calls), e.Sleep, snippet.turn
	s.calls = append(s.calls, c)
	s.open++
}

func (n *node) applyCallEnded(c *call, e *event.CallEnded, at time.Time) {
	n.spend(e.Usage)
	if len(e.Set)+len(e.Unset) > 0 {
		// A script in flight may still read the old map.
		bindings := map[string]json.RawMessage{}
		maps.Copy(bindings, n.bindings)
		maps.Copy(bindings, e.Set)
		for _, name := range e.Unset {
			delete(bindings, name)
		}
		n.bindings = bindings
	}
	n.keepKeysOf(c, e, at)
	c.fate, c.passedOn, c.attempts = fateOf(e), e.Calls, attempts{}
	if c.isTask {
		n.clearWait(c)
		c.report = &event.Message{Task: c.id, Metadata: c.turn.metadata, Trace: c.turn.trace,
			Images: e.Images, Files: n.clipFiles(e.Files),
			Content: fmt.Sprintf("Background task %s (%s) has ended. %s", c.id, c.tool, asToolOutput(n.resultText(e.Output, e.Error)))}
		n.ready = append(n.ready, c)
		return
	}
	if c.script != nil {
		for _, inner := range c.script.calls {
			if !inner.over {
				n.detach(inner)
			}
		}
	}
	if e.Final != nil && n.turn != nil {
		n.turn.final = e.Final
	}
	if !c.detached {
		n.deliver(c, e.Output, e.Error, at)
	}
	n.forget(c)
}

// deliver gives a result to whoever made the call: a snippet or the model.
func (n *node) deliver(c *call, out agent.Output, failure string, at time.Time) {
	if c.snippet == nil {
		n.answer(c, out, failure)
		return
	}
	s := c.snippet.script
	s.open--
	s.settled = append(s.settled, agent.Settlement{Index: c.index, Value: out.Value, Error: failure, At: at})
	n.ready = append(n.ready, c.snippet)
}

// answer gives a call of the model its result. The results of a step join the
// conversation together, in the order of the calls.
func (n *node) answer(c *call, out agent.Output, failure string) {
	t := c.turn
	c.answer = n.resultOf(c, out, failure)
	t.unanswered--
	if t.unanswered > 0 {
		return
	}
	for _, each := range t.step {
		n.conversation.add(each.answer.Message, each.answer.origin)
	}
	t.step = nil
	n.flushNotices()
}

// resultOf returns the message that tells the model of a call's result.
func (n *node) resultOf(c *call, out agent.Output, failure string) *item {
	result := &item{
		// A call that was carried out is no error, even if its result was lost: the model would make it again.
		Message: agent.Message{Role: agent.RoleTool, ToolCallID: c.providerID, IsError: failure != "" && c.fate != event.FateDone,
			Content: cmp.Or(failure, text.Plain(out.Value)), Images: out.Images, Files: n.clipFiles(out.Files)},
		origin: origin{turn: c.turn.number, kind: resultKind, calls: c.records(), isCompound: c.script != nil || c.childID != ""},
	}
	if result.isCompound {
		result.calls = condense(result.calls, passedOnBytes)
		bySubAgents := slices.DeleteFunc(slices.Clone(result.calls), func(r event.CallRecord) bool { return r.Agent == "" })
		result.Content += listing("\n\nSub-agents made these calls. "+doNotRepeat, bySubAgents)
	}
	if n.def != nil {
		result.Content = result.clipped(n.def.MaxMessageLength, gapBytes)
	}
	return result
}

// resultText returns a result for a message that has no flag to mark an error.
func (n *node) resultText(out agent.Output, failure string) string {
	if failure != "" {
		return n.clip("Error: " + failure)
	}
	return n.clip(text.Plain(out.Value))
}

func (n *node) detach(c *call) {
	if !c.detached {
		c.detached = true
		n.detached = append(n.detached, c)
	}
}

// forget drops a call that is over.
func (n *node) forget(c *call) {
	c.over = true
	n.clearWait(c)
	delete(n.calls, c.id)
	if c.detached {
		n.detached = slices.DeleteFunc(n.detached, func(each *call) bool { return each == c })
	}
}

func (n *node) setTime(c *call, until time.Time) {
	c.wait.Until = until
	n.schedule(c, until)
}

func (n *node) schedule(c *call, due time.Time) {
	c.wait.due = due
	delete(n.timed, c)
	if !due.IsZero() {
		n.timed[c] = struct{}{}
	}
}

func (n *node) clearWait(c *call) {
	if c.wait != nil {
		delete(n.waits, c.wait.Request)
		delete(n.timed, c)
		n.countWait(c.wait.Kind, -1)
		c.wait = nil
	}
}

func (n *node) countWait(kind agent.WaitKind, by int64) {
	if kind != agent.WaitTimer {
		n.needs.Requests += by
	}
	if kind == agent.WaitInDoubt {
		n.needs.InDoubt += by
	}
}
