package actors

import (
	"maps"
	"slices"
	"sync"

	"github.com/legion-go/legion/internal/step"
)

// mostDescribed bounds the runs in a description of the tree.
const mostDescribed = 100

// Node is an actor, or a sub-agent of one, as an operator sees it.
type Node struct {
	Name     string
	AgentID  string
	Restarts int
	Branches
}

// Branches are what is below a [Node].
type Branches struct {
	Children []Node
	// Omitted counts the children that are left out.
	Omitted int
}

// Describe returns the tree as it stands.
func (t *Tree) Describe() Node {
	root := Node{Name: "runtime"}
	t.mu.Lock()
	children := slices.Clone(t.children)
	for _, c := range children {
		root.Children = append(root.Children, Node{Name: c.name, Restarts: c.restarts})
	}
	t.mu.Unlock()

	for i, c := range children {
		if c.describe != nil {
			root.Children[i].Branches = c.describe()
		}
	}
	return root
}

// describeRuns asks the supervisor for the first of its runs.
type describeRuns struct{ answer chan Branches }

func (h *Host) describeRuns() Branches {
	answer := make(chan Branches, 1)
	h.agents.Send(describeRuns{answer})
	select {
	case runs := <-answer:
		return runs
	case <-h.closing.Done():
		return Branches{}
	}
}

func (s *supervisor) describe() Branches {
	ids := slices.Sorted(maps.Keys(s.runs))
	shown := min(len(ids), mostDescribed)
	runs := Branches{Omitted: len(ids) - shown}
	for _, id := range ids[:shown] {
		r := s.runs[id]
		node := r.run.snapshot.describe(id)
		node.Restarts = r.restarts
		runs.Children = append(runs.Children, node)
	}
	return runs
}

// snapshot is the part of a run's actor that other goroutines may read.
type snapshot struct {
	mu        sync.Mutex
	name      string
	subAgents []step.SubAgent
}

func (s *snapshot) setName(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.name = name
}

func (s *snapshot) setSubAgents(subAgents []step.SubAgent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subAgents = subAgents
}

func (s *snapshot) describe(id string) Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Node{Name: s.name, AgentID: id, Branches: describeSubAgents(id, s.subAgents)}
}

// describeSubAgents returns those below one agent. In the list, each comes after its parent.
func describeSubAgents(parentID string, list []step.SubAgent) (below Branches) {
	for i, sub := range list {
		if sub.Parent == parentID {
			node := Node{Name: sub.Name, AgentID: sub.ID, Branches: describeSubAgents(sub.ID, list[i+1:])}
			below.Children = append(below.Children, node)
		}
	}
	return below
}
