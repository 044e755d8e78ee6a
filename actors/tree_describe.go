package actors

import (
	"cmp"
	"maps"
	"slices"
)

// Node is an actor as an operator sees it.
type Node struct {
	Name, AgentID string
	Restarts      int
	Children      []Node
	// Omitted counts the children that are left out.
	Omitted int
}

// child is one of the root's children.
type child struct {
	order, restarts int
	name            string
	below           func() ([]Node, int)
}

// Describe returns the tree as it stands.
func (t *Tree) Describe() Node {
	t.mu.Lock()
	children := slices.SortedFunc(maps.Values(t.children), func(a, b child) int { return cmp.Compare(a.order, b.order) })
	t.mu.Unlock()
	root := Node{Name: "runtime"}
	for _, c := range children {
		n := Node{Name: c.name, Restarts: c.restarts}
		if c.below != nil {
			n.Children, n.Omitted = c.below()
		}
		root.Children = append(root.Children, n)
	}
	return root
}
