package step

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
)

// releaseOf returns a copy of a root and its sub-agents, with a change made to each.
func releaseOf(root *agent.Agent, change func(*agent.Agent)) *agent.Agent {
	copies := map[string]*agent.Agent{}
	for _, a := range root.Agents {
		copies[a.Name] = new(*a)
	}
	for _, a := range copies {
		a.Tools = slices.Clone(a.Tools)
		a.Agents = []*agent.Agent{copies["helper"], copies["coder"]}
		change(a)
	}
	return copies[root.Name]
}

// deployChanges are what deploys do to the agents of a random run.
var deployChanges = []func(*agent.Agent){
	func(a *agent.Agent) { a.Instructions = "Be kind." },
	func(a *agent.Agent) { a.Tools = a.Tools[:2] },
	func(a *agent.Agent) { a.Agents = nil },
	func(a *agent.Agent) { a.Code = nil },
	func(a *agent.Agent) { a.Prepare = nil },
	func(a *agent.Agent) { a.Hooks = agent.Hooks{} },
	func(a *agent.Agent) { a.PhaseOut = []string{"ship", "pay", "wire", "export", "helper"} },
	func(a *agent.Agent) {
		for i, t := range a.Tools {
			a.Tools[i].Name = t.Name + "_v2"
			a.Tools[i].Aliases = []string{t.Name}
		}
	},
}

// lacking matches the errors of work that was given up because a process lacked its definition.
var lacking = regexp.MustCompile(`there is no tool|no longer`)

// A random run moves between processes of several releases, which are all live. It
// must replay as any other, and no call may end for want of a tool that its model was offered.
func TestRandomRunsLoseNoCallBetweenReleases(t *testing.T) {
	for i := range cmp.Or(*seedCount, leastSeeds) {
		seed := *firstSeed + i
		r := newRandomRun(t, seed)
		for _, change := range deployChanges {
			catalog := catalogOf(t, releaseOf(r.agent, change), r.flow)
			r.releases = append(r.releases, catalog.Get(r.def.Name))
			r.roster = append(r.roster, journal.RosterEntry{Manifest: catalog.Manifest(nil), Live: true})
		}
		checker := &replayChecker{t: t, seed: seed, run: r}
		wasOffered := map[Key]bool{}
		checker.afterEntry = func(n *node, entry []byte) {
			for _, c := range n.calls {
				wasOffered[c.key()] = !c.wasNotOffered()
			}
			var ended event.CallEnded
			record, _ := journal.Split(entry) // It has just been replayed.
			if record.Type != ended.Type() || json.Unmarshal(record.Data, &ended) != nil {
				return
			}
			if wasOffered[Key{Agent: n.uid, Call: ended.Call}] && lacking.MatchString(ended.Error) {
				checker.fail("call %s of %s ended: %s", ended.Call, n.id, ended.Error)
			}
		}
		checker.check()
	}
}
