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
	"github.com/legion-go/legion/internal/text"
)

// delegate hands c to a new sub-agent, once there is a place for one.
func (r *Run) delegate(c *call, def *Definition) {
	n := c.node
	var args struct {
		Task string `json:"task"`
	}
	switch err := json.Unmarshal(c.arguments, &args); {
	case err != nil:
		r.refuse(c, err.Error())
	case n.depth >= def.Limits.SubAgentDepth:
		r.refuse(c, fmt.Sprintf("not run: sub-agents may nest only %d deep. Do the task yourself.", def.Limits.SubAgentDepth))
	case r.mayStart() && n.agents.enter(c, n.def.MaxSubAgents):
		uid := c.childUID()
		child := newNode(uid, def.Name+"-"+uid.String(), def.Name, n.id)
		child.def, child.isNew = def, true
		r.nodes = append(r.nodes, child)
		r.emit(n, &event.ChildStarted{Call: c.id, AgentID: child.id})
		adopt(c, child)
		r.emit(child, &event.TurnStarted{Turn: 1, Message: event.Message{Content: args.Task, Metadata: c.turn.metadata, Trace: c.turn.trace}})
	}
}

// childUID derives a version 7 UUID from the call and the time that it was made.
func (c *call) childUID() uuid.UUID {
	uid := uuid.NewSHA1(c.node.uid, []byte(c.id))
	// The 12 bits after the version keep siblings in the order of their calls.
	binary.BigEndian.PutUint64(uid[:], uint64(c.madeAt.UnixMilli())<<16|0x7000|uint64(c.index&0xfff))
	return uid
}

// adopt links a sub-agent to the call that it answers.
func adopt(c *call, child *node) {
	parent := c.node
	if c.lane == nil {
		c.lane = &parent.agents
		c.lane.active++
	}
	child.delegated, child.depth = c, parent.depth+1
	parent.children = append(parent.children, child)
}

// caller returns the agent that waits for n's answer, or nil.
func (n *node) caller() *node {
	if n.delegated == nil {
		return nil
	}
	return n.delegated.node
}

func (c *call) child() *node {
	for _, child := range c.node.children {
		if child.delegated == c {
			return child
		}
	}
	return nil
}

// report gives the outcome of a sub-agent's turn to its parent.
func (r *Run) report(child *node, e event.TurnEnded) {
	c := child.delegated
	if c == nil {
		return
	}
	child.delegated = nil
	c.node.children = slices.DeleteFunc(c.node.children, func(n *node) bool { return n == child })
	ended := event.CallEnded{Output: agent.Output{Value: e.Result}, Usage: child.usage, Calls: child.effects(), Keys: child.keysToPassOn()}
	if e.Outcome != event.Replied {
		ended.Error = fmt.Sprintf("sub-agent %s %s: %s", child.name, e.Outcome, e.Reason)
	}
	if e.Truncated {
		// As an error, so that a snippet cannot take it for a whole answer either.
		ended.Value = nil
		ended.Error = fmt.Sprintf("sub-agent %s did its work, but its answer was cut off at the output limit. It began:\n%s", child.name, text.Plain(e.Result))
	}
	r.end(c, ended)
}

// passedOnBytes bounds the calls of a sub-agent that its parent is told of one by one.
const passedOnBytes = 4 * gapBytes

// effects returns what a sub-agent and its descendants did, or may have done.
func (n *node) effects() []event.CallRecord {
	records := effectsIn(recordsIn(n.conversation.shared.items()))
	for i := range records {
		records[i].Agent = cmp.Or(records[i].Agent, n.name)
	}
	return condense(records, passedOnBytes)
}

// openUsage returns what n's open sub-agents have spent so far.
func (n *node) openUsage() (usage agent.Usage) {
	for _, child := range n.children {
		usage = usage.Add(child.usage).Add(child.openUsage())
	}
	return usage
}
