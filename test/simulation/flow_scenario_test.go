package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The calls that only the scenarios with workflows have.
const (
	flow     = "flow"      // a workflow: a root, a child, or an agent's tool
	job      = "job"       // at most once, and its result is posted later
	keyedJob = "keyed_job" // the same, at least once
	waitFor  = "wait_for"  // takes the next signal of its turn or workflow
	waitSome = "wait_some" // the same with a timeout, only in a workflow
	consent  = "consent"   // an approval by itself, only in a workflow
)

func isJob(tool string) bool { return tool == job || tool == keyedJob }

func takesSignal(tool string) bool { return tool == waitFor || tool == waitSome }

// The mishaps of a job. Without one, its result is posted a while after it has been acknowledged.
const (
	overtakes  mishap = "result before the acknowledgement"
	neverPosts mishap = "no result"
)

// ending is what a workflow's function does after its last group of calls.
type ending string

const (
	succeeds ending = "succeeds"
	fails    ending = "fails"
	// startsAfresh goes on with the calls of the label [nextRound].
	startsAfresh ending = "starts afresh"
)

func nextRound(label string) string { return label + "+" }

func firstRound(label string) string { return strings.TrimRight(label, "+") }

// undoOf is the label of a call's compensation.
func undoOf(label string) string { return label + "/undo" }

func isUndo(label string) bool { return strings.HasSuffix(label, "/undo") }

// callerOf returns the label of the turn or the round that makes a call, or "" for that of a message.
func callerOf(label string) string { return label[:max(strings.LastIndex(label, "."), 0)] }

// defect is what is wrong with the code of a bad release.
type defect string

const (
	addsStep     defect = "adds a step"
	returnsEarly defect = "returns an error early"
	codePanics   defect = "panics"
	// renamesSteps is only for a written scenario, since it needs a round whose first group has a step.
	renamesSteps defect = "renames its steps"
)

var defects = []defect{addsStep, returnsEarly, codePanics}

// badRelease is deployed once a round of a workflow is under way, and is then rolled back.
type badRelease struct {
	round  string
	defect defect
}

// flows is the part of a scenario that is about workflows.
type flows struct {
	// endings is by the label of a round: a workflow from its start, or from a fresh start.
	endings map[string]ending
	// races holds the first call of each group that is waited for with First, and not with All.
	races map[string]bool
	// bad is the zero value if there is no such release.
	bad badRelease
	// cancelsAt, unless empty, is the label of the effect during which the user cancels the first conversation.
	cancelsAt string
}

func (s *scenario) hasFlows() bool { return s.endings != nil }

func (s *scenario) isRound(label string) bool { return s.endings[label] != "" }

// flowCallAbove returns the call of a workflow that is, or has led to, the call of a label. It is "" if there is none.
func (s *scenario) flowCallAbove(label string) string {
	for label != "" && !s.isRound(callerOf(label)) {
		label = callerOf(label)
	}
	return label
}

// signalsFor returns the values of the signals that are sent to a turn or a workflow, in order. Their name is its
// label, and there is one for each call that can take one.
func (s *scenario) signalsFor(name string) (values []string) {
	for round := name; s.steps[round] != nil; round = nextRound(round) {
		for _, c := range slices.Concat(s.steps[round]...) {
			if takesSignal(c.tool) {
				values = append(values, resultOf(c.label))
			}
		}
	}
	return values
}

func (s *scenario) signalNames() (names []string) {
	for label := range s.steps {
		if label == firstRound(label) && len(s.signalsFor(label)) > 0 {
			names = append(names, label)
		}
	}
	slices.Sort(names)
	return names
}

// waits returns how long a workflow's sleep or timeout is. One in eight is long enough for the run to be let go.
func (s *scenario) waits(label string) time.Duration {
	d := s.lasts(label)
	if d.Microseconds()%8 == 0 {
		return 11 * time.Second
	}
	return (10 * d).Truncate(time.Millisecond)
}

// flowScenario returns a scenario with one message, to an agent or a workflow, whose label is c0m0.
func flowScenario(seed uint64, name string) *scenario {
	s := emptyScenario(seed)
	s.endings = map[string]ending{}
	s.races = map[string]bool{}
	s.messages = []message{{agent: name, id: "c0", label: "c0m0"}}
	return s
}

// addRound gives a workflow its groups of parallel calls, and a compensation for each that has one.
func (s *scenario) addRound(label string, end ending, groups ...[]string) {
	s.endings[label] = end
	s.addSteps(label, groups)
	undoTools := []string{keyed, once, reconciled}
	for i, c := range slices.Concat(s.steps[label]...) {
		if c.tool == flow || slices.Contains(effectful, c.tool) {
			s.tools[undoOf(c.label)] = undoTools[i%len(undoTools)]
		}
	}
}

// writtenFlowScenarios take the place of seed 0. Between them they have one of everything.
var writtenFlowScenarios = map[string]func() *scenario{
	"succeeds": func() *scenario {
		s := flowScenario(0, flow)
		s.addRound("c0m0", startsAfresh, []string{keyed, once, look}, []string{waitFor, nap}, []string{job, consent})
		s.addRound("c0m0+", succeeds, []string{waitFor, flow}, []string{gated, keyedJob}, []string{waitSome})
		s.addRound("c0m0+.0b", succeeds, []string{unstated, helper})
		s.addSteps("c0m0+.0b.0b", [][]string{{once}})
		s.races["c0m0.1a"] = true
		s.mishaps = map[string]mishap{"c0m0.0a": "504", "c0m0.2a": overtakes}
		return s
	},
	"fails": func() *scenario {
		s := flowScenario(0, flow)
		s.addRound("c0m0", fails, []string{reconciled, flow}, []string{look, keyed, flow}, []string{keyedJob})
		s.addRound("c0m0.0b", succeeds, []string{keyed})
		s.addRound("c0m0.1c", succeeds, []string{once}, []string{job})
		s.races["c0m0.1a"] = true
		s.mishaps = map[string]mishap{
			"c0m0.0a": breaks, "c0m0.1c.1a": neverPosts, undoOf("c0m0.0a"): refuses, undoOf("c0m0.0b"): breaks,
		}
		return s
	},
	"agent": func() *scenario {
		s := flowScenario(0, helper)
		s.addSteps("c0m0", [][]string{{waitFor, job}, {flow, keyedJob}, {waitFor}})
		s.addRound("c0m0.1a", startsAfresh, []string{once})
		s.addRound("c0m0.1a+", fails, []string{keyed}, []string{waitFor, gated})
		s.mishaps = map[string]mishap{"c0m0.1b": overtakes}
		return s
	},
	"cancelled": func() *scenario {
		s := flowScenario(0, helper)
		s.messages = append(s.messages, message{agent: helper, id: "c0", label: "c0m1", at: 100 * time.Millisecond})
		s.addSteps("c0m0", [][]string{{helper}})
		s.addSteps("c0m0.0a", [][]string{{flow}})
		s.addRound("c0m0.0a.0a", succeeds, []string{once}, []string{flow, waitFor}, []string{keyed})
		s.addRound("c0m0.0a.0a.1a", succeeds, []string{keyed}, []string{job}, []string{once})
		s.cancelsAt = "c0m0.0a.0a.1a.1a"
		return s
	},
	"schedules": func() *scenario {
		s := flowScenario(0, flow)
		s.addRound("c0m0", succeeds)
		s.hasSchedules = true
		return s
	},
	"held": func() *scenario {
		s := flowScenario(0, flow)
		s.addRound("c0m0", fails, []string{once}, []string{keyed, job, flow}, []string{waitFor, nap}, []string{gated})
		s.addRound("c0m0.1c", succeeds, []string{nap}, []string{keyed})
		s.mishaps = map[string]mishap{"c0m0.1a": timesOut}
		s.bad = badRelease{round: "c0m0", defect: renamesSteps}
		return s
	},
}

// flowGenerator makes up a scenario with workflows. Its user never asks twice, and its context is never crowded:
// a workflow that was undone may rightly be run again, which the count of effects could not tell from a repeat.
type flowGenerator struct {
	*scenario
	*rand.Rand
}

func newFlowScenario(seed uint64) *scenario {
	r := rand.New(rand.NewPCG(seed, 2))
	name := pick(r, flow, flow, flow, helper, coder)
	g := flowGenerator{scenario: flowScenario(seed, name), Rand: r}
	g.addCallee(call{tool: name, label: "c0m0"}, 0)
	if r.IntN(3) == 0 {
		g.messages = append(g.messages, message{agent: flow, id: "c1", label: "c1m0", at: g.lasts("c1")})
		g.addCallee(call{tool: flow, label: "c1m0"}, 1)
	}
	if rounds := g.rounds(); len(rounds) > 0 && r.IntN(3) == 0 {
		g.bad = badRelease{round: pick(r, rounds...), defect: pick(r, defects...)}
	}
	if r.IntN(3) == 0 {
		g.cancelsAt = pick(r, slices.Sorted(maps.Keys(g.tools))...)
	}
	g.hasSchedules = r.IntN(5) == 0
	return g.scenario
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (s *scenario) rounds() []string { return slices.Sorted(maps.Keys(s.endings)) }

// addCallee makes up what an agent or a workflow does when it is called.
func (g flowGenerator) addCallee(callee call, depth int) {
	tools := []string{look, keyed, unstated, once, reconciled, gated, job, keyedJob, waitFor, waitFor}
	if depth < 3 {
		tools = append(tools, flow, flow, flow, helper, helper)
	}
	if callee.tool == flow {
		tools = append(tools, nap, nap, waitSome, consent)
		end := pick(g.Rand, succeeds, succeeds, succeeds, fails, startsAfresh)
		g.addRound(callee.label, end, g.groupsOf(tools, depth)...)
	} else {
		g.addSteps(callee.label, g.groupsOf(tools, depth))
	}
	for _, group := range g.steps[callee.label] {
		if callee.tool == flow && len(group) > 1 && g.IntN(3) == 0 {
			g.races[group[0].label] = true
		}
		for _, c := range group {
			if c.tool == flow || c.tool == helper {
				g.addCallee(c, depth+1)
			}
			g.addMishap(c.label, callee.tool == flow)
			g.addMishap(undoOf(c.label), false)
		}
	}
	if g.endings[callee.label] == startsAfresh {
		g.addCallee(call{tool: flow, label: nextRound(callee.label)}, max(depth, 1))
	}
}

// groupsOf returns groups of calls. At most one of a group takes a signal, so that the order of the takers is known.
func (g flowGenerator) groupsOf(tools []string, depth int) (groups [][]string) {
	for range 1 + g.IntN(4-depth) {
		var group []string
		for range 1 + g.IntN(3-min(depth, 1)) {
			if tool := pick(g.Rand, tools...); !takesSignal(tool) || !slices.ContainsFunc(group, takesSignal) {
				group = append(group, tool)
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func (g flowGenerator) addMishap(label string, isOfFlow bool) {
	tool := g.tools[label]
	m := pick(g.Rand, mishaps...)
	if isJob(tool) && g.IntN(2) == 0 {
		m = pick(g.Rand, overtakes, overtakes, neverPosts)
	}
	// A workflow does not undo a call that has answered with an error, and nobody posts a result to one that has.
	isTakenAtItsWord := m == failsAfter && deduplicates(tool) && (isOfFlow || isJob(tool))
	if slices.Contains(effectful, tool) && m.suits(tool) && !isTakenAtItsWord && g.IntN(3) == 0 {
		g.mishaps[label] = m
	}
}

func (f flows) String() string {
	return fmt.Sprint(f.endings, ", races ", f.races, ", bad release ", f.bad, ", cancel at ", f.cancelsAt)
}
