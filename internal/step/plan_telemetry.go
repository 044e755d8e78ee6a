package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// Tally counts what a plan records, in the whole run.
type Tally struct {
	Models, Calls, Turns int64
	Usage                agent.Usage
}

// Scope is a turn or, when its key has a call, a snippet.
type Scope struct {
	Key
	// Name is the agent's, or the snippet's tool's.
	Name, AgentID string
	Turn          int64
	Arguments     []byte
}

// Place is where an effect stands in a trace.
type Place struct {
	// Trace is the traceparent of the root's turn. If it is empty, so are Scopes.
	Trace string
	// Scopes enclose the effect, the outermost first.
	Scopes []Scope
}

// Closed is a scope that is over, with the kind of its failure and the reason, if it failed.
type Closed struct {
	Key
	Failure, Reason string
}

// observe notes an entry that is about to be applied to n.
func (r *Run) observe(n *node, entry event.Data) {
	p := &r.plan
	switch e := entry.(type) {
	case *event.ModelReplied:
		r.charge(e.Usage)
		p.Tally.Models++
	case *event.Summarized:
		r.charge(e.Usage)
		p.Tally.Models++
	case *event.ModelProbed:
		r.charge(e.Usage)
		p.Tally.Models++
	case *event.ModelFailed:
		r.charge(e.Usage)
	case *event.Resumed:
		p.Progress = true
	case *event.CallEnded:
		p.Progress = true
		p.Tally.Calls++
		if c := n.calls[e.Call]; c.script != nil && e.Error != "" {
			p.Closed = append(p.Closed, Closed{c.key(), "_OTHER", e.Error})
		} else if c.script != nil {
			p.Closed = append(p.Closed, Closed{Key: c.key()})
		}
	case *event.TurnFailed:
		p.Closed = append(p.Closed, Closed{Key{Agent: n.uid}, string(event.Failed), e.Error})
	case *event.TurnEnded:
		p.Progress = true
		p.Tally.Turns++
		closed := Closed{Key: Key{Agent: n.uid}}
		if e.Outcome != event.Replied {
			closed.Failure, closed.Reason = string(e.Outcome), e.Reason
		}
		p.Closed = append(p.Closed, closed)
	}
}

// charge counts the outcome of a model call, against the caller's quota too.
func (r *Run) charge(usage agent.Usage) {
	p := &r.plan
	p.Progress, p.Tally.Usage = true, p.Tally.Usage.Add(usage)
	if t := r.root.turn; t != nil && t.caller != "" && usage.Total() > 0 {
		p.Caller = t.caller
		p.Tokens += usage.Total()
	}
}

// Place returns where an effect that was just planned stands.
func (r *Run) Place(key Key) Place {
	n, c := r.find(key)
	switch {
	case n == nil:
		return Place{}
	case c != nil && c.detached:
		return Place{Trace: c.turn.trace}
	case n.turn == nil || n.turn.trace == "":
		return Place{}
	}
	place := Place{Trace: n.turn.trace}
	for {
		if c != nil && c.snippet != nil {
			c = c.snippet
		}
		if c != nil && c.script != nil {
			place.Scopes = append(place.Scopes, Scope{Key: c.key(), Name: c.tool, AgentID: n.id, Arguments: c.arguments})
		}
		place.Scopes = append(place.Scopes, Scope{Key: Key{Agent: n.uid}, Name: n.name, AgentID: n.id, Turn: n.turns})
		if c = n.delegated; c == nil {
			slices.Reverse(place.Scopes)
			return place
		}
		n = c.node
	}
}

// SubAgent is an open descendant.
type SubAgent struct{ ID, Name, Parent string }

// SubAgents returns the open descendants, each after its parent.
func (r *Run) SubAgents() (list []SubAgent) {
	for _, n := range r.nodes[1:] {
		list = append(list, SubAgent{n.id, n.name, n.parent})
	}
	return list
}
