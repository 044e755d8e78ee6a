package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// Manifest is what a process defines. It is the body of its [store.Definitions], stored as JSON.
type Manifest struct {
	// Roots has, for each definition that can be a root, its own name and those of its sub-agents at any depth.
	Roots map[string][]string `json:"roots"`
	// Agents has the tools of each of those.
	Agents   map[string]Tools `json:"agents"`
	Channels []string         `json:"channels"`
	// Signals has the signals of those that take any.
	Signals map[string][]string `json:"signals,omitempty"`
	// Schedules has the digest of each schedule in its configuration, by name.
	Schedules map[string]string `json:"schedules,omitempty"`
}

// Tools maps each name that an agent can call, aliases too, to the digest of that tool's schema.
type Tools map[string]string

// hookPrefix begins no name of a tool.
const hookPrefix = "hook:"

// HookName returns the name under which [Tools] and a [Need] have a hook, or Prepare.
func HookName(hook string) string { return hookPrefix + hook }

// Need is something that a run cannot go on without, and that its last owner did not define.
type Need struct {
	// Agent is the name of the root's definition, or of a sub-agent's.
	Agent string `json:"agent"`
	// Tool, unless empty, is a name that the agent must be able to call.
	Tool string `json:"tool,omitempty"`
	// Schema, unless empty, is the digest that the tool's schema must have.
	Schema string `json:"schema,omitempty"`
	// LiveOnly reports that the need is not worth a wait for a process that has stopped.
	LiveOnly bool `json:"live_only,omitempty"`
}

// String names the need for a person, as in `the tool "refund" of agent support`.
func (n Need) String() string {
	hook, isHook := strings.CutPrefix(n.Tool, hookPrefix)
	switch {
	case isHook:
		return fmt.Sprintf("the hook %.64q of agent %s", hook, n.Agent)
	case n.Tool == "":
		return "the sub-agent " + n.Agent
	case n.Schema == "":
		return fmt.Sprintf("the tool %.64q of agent %s", n.Tool, n.Agent)
	default:
		return fmt.Sprintf("the tool %.64q of agent %s, with the schema that its call was made for", n.Tool, n.Agent)
	}
}

// EncodeNeeds returns needs as [store.Needs.Process] holds them.
func EncodeNeeds(needs []Need) string {
	if len(needs) == 0 {
		return ""
	}
	return string(text.Marshal(needs))
}

// ReadNeeds returns what a root's head says that it needs. If that cannot be
// read, it returns nothing. Any process then takes the run up, and finds out.
func ReadNeeds(root store.Head) (needs []Need) {
	if root.Needs.Process == "" || json.Unmarshal([]byte(root.Needs.Process), &needs) != nil {
		return nil
	}
	return needs
}

// Meets reports that a process with this manifest can meet a need of a run of the definition root.
func (m Manifest) Meets(root string, need Need) bool {
	return slices.Contains(m.Roots[root], need.Agent) && m.Agents[need.Agent].Meet(need)
}

// Meet reports that these, as the tools of a need's agent, are enough for it.
func (tools Tools) Meet(need Need) bool {
	schema, hasTool := tools[need.Tool]
	return need.Tool == "" || (hasTool && (need.Schema == "" || need.Schema == schema))
}

// Roster is what the processes of a store define: those that are live, and those that were a few minutes ago.
type Roster []RosterEntry

// RosterEntry stands for all the processes that have one manifest.
type RosterEntry struct {
	Manifest
	// Live reports that one of them is live.
	Live bool
}

// ReadRoster parses what a store holds.
func ReadRoster(stored []store.Definitions) (Roster, error) {
	roster := make(Roster, len(stored))
	for i, each := range stored {
		roster[i].Live = each.Live
		if err := json.Unmarshal(each.Body, &roster[i].Manifest); err != nil {
			return nil, fmt.Errorf("the definitions that a process has registered cannot be read: %w", err)
		}
	}
	return roster, nil
}

// Meets reports that a run of the definition root should wait for one of the processes to meet a need.
func (r Roster) Meets(root string, need Need) bool {
	return slices.ContainsFunc(r, func(e RosterEntry) bool { return (e.Live || !need.LiveOnly) && e.Meets(root, need) })
}

// Runs reports that a live process takes up the runs of a definition.
func (r Roster) Runs(root string) bool {
	return r.Meets(root, Need{Agent: root, LiveOnly: true})
}

// TakesSignal reports that one of the processes has a run of the definition root wait for signals of a name.
// A workflow may wait for any.
func (r Roster) TakesSignal(root, signal string) bool {
	return slices.ContainsFunc(r, func(e RosterEntry) bool {
		takes := func(name string) bool { return IsWorkflow(name) || slices.Contains(e.Signals[name], signal) }
		return slices.ContainsFunc(e.Roots[root], takes)
	})
}

// Knows reports that one of the processes defines root.
func (r Roster) Knows(root string) bool { return r.Meets(root, Need{Agent: root}) }

// Channels returns those that a live process sends to.
func (r Roster) Channels() (names []string) {
	for _, e := range r {
		if e.Live {
			names = append(names, e.Channels...)
		}
	}
	return names
}
