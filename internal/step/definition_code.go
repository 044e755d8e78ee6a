package step

import (
	"strings"
	"sync"

	"github.com/legion-go/legion/agent"
)

// mostDescriptions bounds the sets of tools whose description one definition keeps.
const mostDescriptions = 64

// descriptionCache keeps what a sandbox says of each set of an agent's tools. Writing that reads every
// schema, and Prepare gives most turns one of a few sets. It is safe for concurrent use.
type descriptionCache struct {
	mu      sync.Mutex
	byNames map[string]string
}

// of returns the description of some tools of the agent.
func (ds *descriptionCache) of(sandbox agent.Sandbox, names []string, specs []agent.ToolSpec) string {
	key := strings.Join(names, " ")
	ds.mu.Lock()
	description, isKnown := ds.byNames[key]
	ds.mu.Unlock()
	if isKnown {
		return description
	}
	description = sandbox.Describe(specs)

	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.byNames == nil || len(ds.byNames) == mostDescriptions {
		ds.byNames = map[string]string{}
	}
	ds.byNames[key] = description
	return description
}
