package actors

import (
	"maps"
	"slices"
	"sync"

	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// mostDescribed bounds the runs in a description of the tree.
const mostDescribed = 100

// badge is what a run shows of itself to other goroutines.
type badge struct {
	mu        sync.Mutex
	name      string
	restarts  int
	subAgents []step.SubAgent
}

func (b *badge) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *badge) node(id string) Node {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Node{Name: b.name, AgentID: id, Restarts: b.restarts, Children: childrenOf(id, b.subAgents)}
}

func childrenOf(id string, all []step.SubAgent) (children []Node) {
	for i, sub := range all {
		if sub.Parent == id {
			children = append(children, Node{Name: sub.Name, AgentID: sub.ID, Children: childrenOf(sub.ID, all[i+1:])})
		}
	}
	return children
}

// listRuns asks the supervisor for its runs.
type listRuns struct{ runs chan map[string]*run }

// describeRuns returns the first of the runs that have an actor, and how many more there are.
func (h *Host) describeRuns() (nodes []Node, omitted int) {
	ask := listRuns{make(chan map[string]*run, 1)}
	h.tree.Send(h.agents, ask)
	select {
	case runs := <-ask.runs:
		for _, id := range slices.Sorted(maps.Keys(runs))[:min(len(runs), mostDescribed)] {
			nodes = append(nodes, runs[id].badge.node(id))
		}
		return nodes, len(runs) - len(nodes)
	case <-h.closing.Done():
		return nil, 0
	}
}

// Processes returns those that were registered at the last heartbeat.
func (h *Host) Processes() []store.Process {
	h.lease.mu.Lock()
	defer h.lease.mu.Unlock()
	return h.lease.processes
}
