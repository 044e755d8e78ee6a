package step

import (
	"maps"
	"slices"
	"sync"

	"github.com/legion-go/legion/agent"
)

// Catalog holds the definitions that can be roots. It is safe for concurrent use, and only grows.
type Catalog struct {
	mu     sync.RWMutex
	byName map[string]*Definition
}

// Get returns the definition of a name, or nil.
func (c *Catalog) Get(name string) *Definition {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byName[name]
}

// Names returns the names in order.
func (c *Catalog) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Sorted(maps.Keys(c.byName))
}

// Add takes in the definitions of a catalog that nothing else uses.
func (c *Catalog) Add(more *Catalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.byName, more.byName)
}

// All returns the definitions with their sub-agents at any depth, each once.
func (c *Catalog) All() (all []*Definition) {
	for _, name := range c.Names() {
		for _, d := range c.Get(name).tree() {
			if !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// Unstated names, once each and in order, the tools of these agents and their sub-agents that state no guarantee.
func Unstated(agents []*agent.Agent) []string {
	var names []string
	seen := map[*agent.Agent]bool{}
	for queue := slices.Clone(agents); len(queue) > 0; queue = queue[1:] {
		a := queue[0]
		if a == nil || seen[a] {
			continue
		}
		seen[a] = true
		queue = append(queue, a.Agents...)
		for _, t := range a.Tools {
			if t.Guarantee == "" {
				names = append(names, t.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
