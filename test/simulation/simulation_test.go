package simulation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	seedCount = flag.Uint64("seeds", 1, "how many seeds to run")
	every     = flag.Int("every", 0, "play one in so many of the runs with faults; 0 picks what suits CI")
)

func everyOfAgents() int { return cmp.Or(*every, defaultEvery()) }

// everyOfFlows samples even without the race detector, since workflows have several scenarios.
func everyOfFlows() int { return cmp.Or(*every, 13*defaultEvery()) }

// defaultEvery samples under the race detector, which makes a run several times slower. The number is odd, so that each
// kind of fault meets both the points before a write and those after one.
func defaultEvery() int {
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 5
	}
	return 1
}

// sample returns one in so many plans. Consecutive offsets pick different ones.
func sample(plans []plan, offset, every int) (picked []plan) {
	for i := offset % every; i < len(plans); i += every {
		picked = append(picked, plans[i])
	}
	return picked
}

func TestMain(m *testing.M) {
	box := sandbox.New()
	outside.Sandbox = box
	go outside.serve()
	code := m.Run()
	_ = box.Close()
	os.Exit(code)
}

// mustHold runs one plan, and fails with all that is needed to run it again.
func mustHold(t *testing.T, s *scenario, faults plan) *world {
	t.Helper()
	w, violations := run(t, s, faults, weakness{})
	if len(violations) > 0 {
		t.Fatalf("seed %d, plan %v, %q:\n%v\nscenario: %v\nmishaps: %v\nworkflows: %v\n%s",
			s.seed, faults, w.injected, violations, s.steps, s.mishaps, s.flows, w.record.log)
	}
	return w
}

func eachSeed(t *testing.T, times uint64, test func(*testing.T, *scenario)) {
	for seed := *firstSeed; seed < *firstSeed+times**seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			test(t, newScenario(seed))
		})
	}
}

// singleFaults returns a plan for each kind of fault at each point of a run with none.
func singleFaults(points []string, kinds ...faultKind) (plans []plan) {
	for i, point := range points {
		for _, kind := range kinds {
			if kind != lose || isWrite(point) {
				plans = append(plans, plan{i + 1: kind})
			}
		}
	}
	return plans
}

func TestEveryFaultAtEveryPoint(t *testing.T) {
	eachSeed(t, 1, func(t *testing.T, s *scenario) { playSingleFaults(t, s, everyOfAgents()) })
}

func playSingleFaults(t *testing.T, s *scenario, every int) {
	points := mustHold(t, s, nil).points
	t.Logf("%d points, %d runs, one in %d played", len(points), len(singleFaults(points, faultKinds...)), every)
	for i, kind := range faultKinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			for _, faults := range sample(singleFaults(points, kind), i, every) {
				mustHold(t, s, faults)
			}
		})
	}
}

func TestSeveralFaultsInOneRun(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, s *scenario) { playSeveralFaults(t, s, everyOfAgents()) })
}

// playSeveralFaults puts faults close together, so that they happen during recovery itself.
func playSeveralFaults(t *testing.T, s *scenario, every int) {
	points := len(mustHold(t, s, nil).points)
	r := rand.New(rand.NewPCG(s.seed, 1))
	var plans []plan
	for range 10 {
		faults := plan{}
		for at := r.IntN(points); len(faults) < 4; {
			at += 1 + r.IntN(12)
			faults[at] = faultKinds[r.IntN(len(faultKinds))]
		}
		plans = append(plans, faults)
	}
	for _, faults := range sample(plans, 0, every) {
		mustHold(t, s, faults)
	}
}

// In each of these runs, a step is planned and then given up before it begins.
func TestAStoryDoesNotSayThatAStepBeganWhichNeverDid(t *testing.T) {
	t.Parallel()
	// A model call is held back after a freeze, and a cancel comes first.
	mustHold(t, newScenario(37), plan{197: freeze, 201: deploy, 213: crash, 222: cancel})
	// A task's retry falls due in the same plan as a cancel.
	mustHold(t, newScenario(177), plan{172: crash, 175: lose, 176: deploy, 181: cancel})
	// The first attempt answers from a frozen process, just as the second is marked.
	mustHold(t, newScenario(105), plan{33: crash, 45: freeze, 47: lose, 50: freeze})
}

func TestNoWayOfLosingAnAnswerDoublesAnEffect(t *testing.T) {
	for _, m := range mishaps {
		for _, name := range []string{helper, coder} {
			t.Run(fmt.Sprint(m, "/", name), func(t *testing.T) {
				t.Parallel()
				mustHold(t, oneMishap(name, m), nil)
			})
		}
	}
}

// tellingTheModel has the errors that pick chooses reported as failures, as if they were proof.
func tellingTheModel(pick func(agent.Tool, error) bool) weakness {
	return weakness{tool: func(t agent.Tool) agent.Tool {
		run := t.Run
		t.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
			out, err := run(ctx, arguments)
			if err != nil && pick(t, err) {
				err = agent.NotDone(err)
			}
			return out, err
		}
		return t
	}}
}

func TestTheCheckerFailsUnderLaxerRules(t *testing.T) {
	repeatUnstated := weakness{tool: func(t agent.Tool) agent.Tool {
		t.Guarantee = cmp.Or(t.Guarantee, agent.GuaranteeAtLeastOnce)
		return t
	}}
	ofKeyedTool := func(t agent.Tool, _ error) bool { return t.Name == keyed }
	is503 := func(_ agent.Tool, err error) bool { return strings.Contains(err.Error(), "503") }
	anyError := func(agent.Tool, error) bool { return true }
	for name, c := range map[string]struct {
		mishap mishap
		weakness
		doubled string
	}{
		"a tool that states nothing is repeated": {breaks, repeatUnstated, unstated},
		"the model is told of a timeout":         {timesOut, tellingTheModel(ofKeyedTool), keyed},
		"a 503 is proof":                         {"503", tellingTheModel(is503), once},
		"an error in answer is proof":            {failsAfter, tellingTheModel(anyError), once},
		"calls are left out in silence":          {noMishap, weakness{hidesLists: true}, once},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, violations := run(t, oneMishap(helper, c.mishap), nil, c.weakness)
			isDoubled := func(v violation) bool {
				isOfTool := strings.HasPrefix(v.what, c.doubled+" ")
				return v.promise == 3 && isOfTool && strings.Contains(v.what, "took effect")
			}
			if !slices.ContainsFunc(violations, isDoubled) {
				t.Errorf("no effect of %s was doubled: %v", c.doubled, violations)
			}
		})
	}
}

// weakened is a store that changes each write before it applies it.
type weakened struct {
	store.Store
	weaken func(w *store.Write, root store.Head)
}

func (s weakened) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	heads, _ := s.List(ctx, store.Filter{Roots: true})
	writes = slices.Clone(writes)
	for i := range writes {
		w := &writes[i]
		w.Changes = slices.Clone(w.Changes)
		s.weaken(w, heads[slices.IndexFunc(heads, func(h store.Head) bool { return h.UID == w.Changes[0].UID })])
	}
	return s.Store.Commit(ctx, writes)
}

// replaceEntryType has a write store another type of entry in place of one. Give one that changes nothing.
func replaceEntryType(w *store.Write, from, to string) {
	for i, change := range w.Changes {
		w.Changes[i].Entries = slices.Clone(change.Entries)
		for j, body := range change.Entries {
			w.Changes[i].Entries[j] = bytes.Replace(body, []byte(from+" "), []byte(to+" "), 1)
		}
	}
}

func TestTheCheckerFailsWhenASafeguardIsTakenOut(t *testing.T) {
	for name, c := range map[string]struct {
		fault   faultKind
		promise int
		what    string
		weaken  func(*store.Write, store.Head)
	}{
		"fencing": {freeze, 4, "after losing it", func(w *store.Write, root store.Head) {
			if w.Epoch != root.Epoch {
				w.Process = root.Owner
				w.Epoch = root.Epoch
				w.N = root.Writes + 1
				w.Changes[0].Seq = root.Seq + int64(len(w.Changes[0].Entries))
			}
		}},
		"started marker": {crash, 3, "took effect 2 times", func(w *store.Write, _ store.Head) {
			replaceEntryType(w, "call_started", "recovered")
		}},
		"record of a crash": {crash, falseStory, "the model was called", func(w *store.Write, _ store.Head) {
			replaceEntryType(w, "recovered", "key_taken")
		}},
		"inbox counter": {post, 1, "started []", func(w *store.Write, root store.Head) { w.Seen = root.Counts }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := oneSlowTurn()
			weak := weakness{store: func(inner store.Store) store.Store { return weakened{inner, c.weaken} }}
			isExpected := func(v violation) bool { return v.promise == c.promise && strings.Contains(v.what, c.what) }
			for _, faults := range singleFaults(mustHold(t, s, nil).points, c.fault) {
				if _, violations := run(t, s, faults, weak); slices.ContainsFunc(violations, isExpected) {
					return
				}
			}
			t.Errorf("no run broke promise %d with %q", c.promise, c.what)
		})
	}
}
