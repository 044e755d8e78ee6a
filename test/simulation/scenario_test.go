package simulation

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"time"
)

// The tools of a scenario, by the name that the model calls.
const (
	plain      = "plain"      // at least once
	once       = "once"       // at most once, settled by a person
	reconciled = "reconciled" // at most once, with a reconciler
	gated      = "gated"      // at most once, after approval
	unclear    = "unclear"    // at most once; takes effect, then returns an error
	panics     = "panics"
	task       = "task" // in the background
	question   = "ask_human"
	helper     = "helper" // a sub-agent with tools
	coder      = "coder"  // a sub-agent that writes code
	nap        = "sleep"  // only in code
)

func atMostOnce(tool string) bool {
	return tool == once || tool == reconciled || tool == gated || tool == unclear
}

// call is one call of a scenario. Its label is unique, and its right result is resultOf(label).
type call struct{ tool, label string }

func resultOf(label string) string { return "result of " + label }

// message is sent at a time after the start. Its label is its text.
type message struct {
	agent, id, label string
	at               time.Duration
}

// scenario is a workload, generated from a seed. That of seed 0 is written out.
type scenario struct {
	seed     uint64
	messages []message
	// steps holds, for the label of each turn, its groups of parallel calls.
	steps map[string][][]call
	tools map[string]string
}

func newScenario(seed uint64) *scenario {
	s := &scenario{seed: seed, steps: map[string][][]call{}, tools: map[string]string{}}
	if seed == 0 {
		s.addOneOfEach()
		return s
	}
	r := rand.New(rand.NewPCG(seed, 0))
	for c := range 1 + r.IntN(2) {
		name := []string{helper, coder}[r.IntN(2)]
		for m := range 1 + r.IntN(2) {
			label := fmt.Sprintf("c%dm%d", c, m)
			s.messages = append(s.messages, message{name, fmt.Sprint("c", c), label, time.Duration(r.IntN(1500)) * time.Millisecond})
			s.addTurn(r, name, label, 0)
		}
	}
	return s
}

// addOneOfEach is a scenario with every kind of tool, in a turn, a snippet or a sub-agent, and a message that is queued.
func (s *scenario) addOneOfEach() {
	s.messages = []message{{helper, "c0", "c0m0", 0}, {helper, "c0", "c0m1", 300 * time.Millisecond}}
	for label, groups := range map[string][][]string{
		"c0m0":       {{task, once}, {coder, panics}},
		"c0m0.1a":    {{plain, gated}, {nap, helper}},
		"c0m0.1a.1b": {{reconciled}},
		"c0m1":       {{question, unclear}},
	} {
		for i, tools := range groups {
			var group []call
			for j, tool := range tools {
				c := call{tool, fmt.Sprintf("%s.%d%c", label, i, 'a'+j)}
				s.tools[c.label], group = tool, append(group, c)
			}
			s.steps[label] = append(s.steps[label], group)
		}
	}
}

func (s *scenario) addTurn(r *rand.Rand, name, label string, depth int) {
	tools := []string{plain, plain, once, reconciled, gated, unclear, panics, task, question}
	if depth < 2 {
		tools = append(tools, helper, coder)
	}
	if name == coder {
		tools = append(tools, nap)
	}
	for i := range 1 + r.IntN(3-depth) {
		var group []call
		for j := range 1 + r.IntN(3-depth) {
			c := call{tools[r.IntN(len(tools))], fmt.Sprintf("%s.%d%c", label, i, 'a'+j)}
			if s.tools[c.label] = c.tool; c.tool == helper || c.tool == coder {
				s.addTurn(r, c.tool, c.label, depth+1)
			}
			group = append(group, c)
		}
		s.steps[label] = append(s.steps[label], group)
	}
}

// lasts returns how long the step of this label takes: up to 200 ms, the same on every run of the seed.
func (s *scenario) lasts(label string) time.Duration {
	h := fnv.New64a()
	fmt.Fprint(h, s.seed, label)
	return time.Duration(1000+h.Sum64()%199_000) * time.Microsecond
}

func (c call) arguments() string {
	field := map[string]string{question: "question", helper: "task", coder: "task"}[c.tool]
	if field == "" {
		field = "label"
	}
	return fmt.Sprintf(`{%q:%q}`, field, c.label)
}

// snippet returns code that makes a turn's calls, and whose result maps each label to its outcome.
func (s *scenario) snippet(label string) string {
	var b strings.Builder
	b.WriteString("const seen = {};\nconst note = (label, p) => p.then(v => { seen[label] = v }, () => {});\n")
	for _, group := range s.steps[label] {
		b.WriteString("await Promise.all([")
		for _, c := range group {
			if c.tool == nap {
				// Some are long enough for the run to be let go.
				fmt.Fprintf(&b, "sleep(%d), ", 100*s.lasts(c.label).Milliseconds())
			} else {
				fmt.Fprintf(&b, "note(%q, tools.%s(%s)), ", c.label, c.tool, c.arguments())
			}
		}
		b.WriteString("]);\n")
	}
	return b.String() + "seen"
}
