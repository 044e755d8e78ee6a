package step

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// delegate hands c to a new sub-agent, once there is a slot for one.
func (r *Run) delegate(c *call, def *Definition) {
	n := c.node
	var args struct {
		Task string `json:"task"`
	}
	if err := json.Unmarshal(c.arguments, &args); err != nil {
		r.refuse(c, err.Error())
		return
	}
	if most := def.Limits.SubAgentDepth; n.depth >= most {
		r.refuse(c, fmt.Sprintf("not run: sub-agents may nest only %d deep. Do the task yourself.", most))
		return
	}
	if most := def.Limits.TurnSubAgents; r.subAgents >= most {
		r.refuse(c, fmt.Sprintf("not run: a turn may start only %d sub-agents in all. Do the task yourself.", most))
		return
	}
	if !r.mayStart() {
		return
	}
	if n.subAgentSlots.take(c, n.def.MaxSubAgents) {
		r.startSubAgent(c, def, args.Task)
	}
}

func (r *Run) startSubAgent(c *call, def *Definition, task string) {
	uid := c.childUID()
	child := newNode(uid, def.Name+"-"+uid.String(), def.Name, c.node.id)
	child.def = def
	child.isNew = true
	r.addNode(child)
	r.subAgents++
	r.emit(c.node, &event.ChildStarted{Call: c.id, AgentID: child.id})
	linkSubAgent(c, child)
	message := event.Message{Content: task, Metadata: c.turn.metadata, Trace: c.turn.trace}
	r.emit(child, &event.TurnStarted{Turn: 1, Message: message})
}

// subAgentLost ends a call whose sub-agent a load did not find.
func (r *Run) subAgentLost(c *call) {
	reason := fmt.Sprintf("the record of sub-agent %s is gone", c.childID)
	r.warn(c.node, "sub-agent lost", reason)
	r.failAs(c, outcome.NoAnswer, reason)
}

// childUID derives a version 7 UUID from the call and the time that it was made.
func (c *call) childUID() uuid.UUID {
	// Such a UUID begins with 48 bits of milliseconds, 4 of its version and 12 that order UUIDs of the same time.
	const (
		timeShift = 16
		version7  = 0x7000
		orderMask = 0xfff
	)
	uid := uuid.NewSHA1(c.node.uid, []byte(c.id))
	madeAt := uint64(c.madeAt.UnixMilli())
	order := uint64(c.index & orderMask)
	binary.BigEndian.PutUint64(uid[:], madeAt<<timeShift|version7|order)
	return uid
}

// linkSubAgent links a sub-agent to the call that it answers.
func linkSubAgent(c *call, child *node) {
	parent := c.node
	if c.slot == nil {
		// After a load the sub-agent is already running, so it gets a slot whatever the limit.
		c.slot = &parent.subAgentSlots
		c.slot.taken++
	}
	child.parentCall = c
	child.depth = parent.depth + 1
	parent.children = append(parent.children, child)
}

// parentNode returns the agent that waits for n's answer, or nil.
func (n *node) parentNode() *node {
	if n.parentCall == nil {
		return nil
	}
	return n.parentCall.node
}

// child returns the sub-agent that is answering c, or nil.
func (c *call) child() *node {
	for _, child := range c.node.children {
		if child.parentCall == c {
			return child
		}
	}
	return nil
}

// reportToParent ends the parent's call with the outcome of its sub-agent's turn.
func (r *Run) reportToParent(child *node, e event.TurnEnded) {
	c := child.parentCall
	if c == nil {
		return
	}
	child.parentCall = nil
	c.node.children = slices.DeleteFunc(c.node.children, func(n *node) bool { return n == child })
	ended := event.CallEnded{
		Output:    agent.Output{Value: e.Result},
		Usage:     child.usage,
		SubAgents: child.subAgents,
		Calls:     child.changingCalls(),
		Keys:      child.keysToPassOn(),
	}
	if e.Outcome != event.Replied {
		ended.Error = fmt.Sprintf("sub-agent %s %s: %s", child.name, e.Outcome, e.Reason)
	}
	if e.Truncated {
		// This is an error, so that a snippet cannot take it for a whole answer either.
		const cutOff = "sub-agent %s did its work, but its answer was cut off at the output limit. It began:\n%s"
		ended.Value = nil
		ended.Error = fmt.Sprintf(cutOff, child.name, text.Plain(e.Result))
	}
	r.end(c, ended)
}

// subAgentCallsBytes bounds the calls of a sub-agent that its parent is told of one by one.
const subAgentCallsBytes = 4 * gapBytes

// changingCalls returns the calls of a sub-agent and its descendants that changed something, or may have.
func (n *node) changingCalls() []event.CallRecord {
	records := withoutHarmless(recordsIn(n.histories.shared.items()))
	for i := range records {
		records[i].Agent = cmp.Or(records[i].Agent, n.name)
	}
	return condense(records, subAgentCallsBytes)
}

// openUsage returns what n's open sub-agents have spent so far.
func (n *node) openUsage() (usage agent.Usage) {
	for _, child := range n.children {
		usage = usage.Add(child.usage).Add(child.openUsage())
	}
	return usage
}
