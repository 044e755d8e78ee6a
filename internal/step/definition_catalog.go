package step

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
)

// Catalog holds the definitions that can be roots. It is safe for concurrent use, and only grows.
type Catalog struct {
	mu     sync.RWMutex
	byName map[string]*Definition
}

// Get returns the definition of a stored name, or nil.
func (c *Catalog) Get(name string) *Definition {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byName[name]
}

// Lookup returns the agent or the workflow that users know by a name, or nil.
func (c *Catalog) Lookup(name string) *Definition {
	if journal.IsWorkflow(name) {
		return nil
	}
	return cmp.Or(c.Get(name), c.Get(journal.WorkflowName(name)))
}

// find is Get for the sub-agents too.
func (c *Catalog) find(name string) *Definition {
	if d := c.Get(name); d != nil {
		return d
	}
	return withName(c.All(), name)
}

// Names returns the stored names in order.
func (c *Catalog) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Sorted(maps.Keys(c.byName))
}

// Add takes in the definitions of a catalog that nothing else uses.
func (c *Catalog) Add(more *Catalog) {
	for _, d := range more.byName {
		if d.program != nil {
			d.catalog = c
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.byName, more.byName)
}

// All returns the definitions with their sub-agents at any depth, each once.
func (c *Catalog) All() (all []*Definition) {
	isListed := map[*Definition]bool{}
	for _, name := range c.Names() {
		for _, d := range c.Get(name).tree() {
			if !isListed[d] {
				isListed[d] = true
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
			if t.Guarantee == "" && t.Workflow == "" {
				names = append(names, t.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
