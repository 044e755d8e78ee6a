package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// eachFlowScenario runs a test on the scenarios with workflows. Those that are written out stand for seed 0.
func eachFlowScenario(t *testing.T, times uint64, test func(*testing.T, *scenario)) {
	play := func(name string, s *scenario) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
	for seed := *firstSeed; seed < *firstSeed+times**seedCount; seed++ {
		if seed > 0 {
			play(fmt.Sprint("seed=", seed), newFlowScenario(seed))
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(writtenFlowScenarios)) {
			play(name, writtenFlowScenarios[name]())
		}
	}
}

func TestWorkflowsWithEveryFaultAtEveryPoint(t *testing.T) {
	eachFlowScenario(t, 1, func(t *testing.T, s *scenario) { playSingleFaults(t, s, everyOfFlows()) })
}

func TestWorkflowsWithSeveralFaultsInOneRun(t *testing.T) {
	times := uint64(12 / defaultEvery())
	eachFlowScenario(t, times, func(t *testing.T, s *scenario) { playSeveralFaults(t, s, everyOfFlows()) })
}

func TestTheWrittenScenariosReachWhatTheyAreFor(t *testing.T) {
	for name, wanted := range map[string][]string{
		"succeeds":  {"started_afresh", "signal_taken", "child_started", "wait_started timer", "turn_ended replied"},
		"fails":     {"cancel_requested", "wait_started in_doubt", "turn_ended cancelled", "turn_ended failed"},
		"agent":     {"wait_started signal", "wait_started result", "started_afresh", "turn_ended failed"},
		"cancelled": {"cancel_requested", "turn_ended cancelled", "turn_ended replied"},
		"held":      {"workflow_held", "resumed", "turn_ended failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			journals := mustHold(t, writtenFlowScenarios[name](), nil).final.journals
			entries := slices.Concat(slices.Collect(maps.Values(journals))...)
			for _, want := range wanted {
				matches := func(e entry) bool { return e.kind == want || e.kind+" "+e.Kind+e.Outcome == want }
				if !slices.ContainsFunc(entries, matches) {
					t.Errorf("no journal has %s", want)
				}
			}
		})
	}
}

func TestTheCheckerFailsWhenAWorkflowsSafeguardIsTakenOut(t *testing.T) {
	if defaultEvery() > 1 {
		t.Skip("it is slow under the race detector, and tests only the checker")
	}
	dropKeys := weakness{store: func(inner store.Store) store.Store { return keyless{inner} }}
	storing := func(from, to string) weakness {
		weaken := func(w *store.Write, _ store.Head) { replaceEntryType(w, from, to) }
		return weakness{store: func(inner store.Store) store.Store { return weakened{inner, weaken} }}
	}
	for name, c := range map[string]struct {
		scenario string
		weakness
		fault faultKind
		what  string
	}{
		"the key of a signal":          {"succeeds", dropKeys, lose, "and took"},
		"the key of a tick":            {"schedules", dropKeys, crash, "ran 2 times"},
		"the record of a taken signal": {"succeeds", storing("signal_taken", "key_taken"), crash, "and took"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustBreak(t, writtenFlowScenarios[c.scenario](), c.weakness, c.fault, c.what)
		})
	}
}

// mustBreak looks for a point at which a fault has the checker report something. It tries every seventh first.
func mustBreak(t *testing.T, s *scenario, weak weakness, fault faultKind, what string) {
	const stride = 7
	plans := singleFaults(mustHold(t, s, nil).points, fault)
	isExpected := func(v violation) bool { return strings.Contains(v.what, what) }
	for offset := range stride {
		for _, faults := range sample(plans, offset, stride) {
			if _, violations := run(t, s, faults, weak); slices.ContainsFunc(violations, isExpected) {
				return
			}
		}
	}
	t.Errorf("no run was reported with %q", what)
}

// keyless is a store that takes each post for a new one, except the one that starts the first conversation.
type keyless struct{ store.Store }

func (s keyless) Post(ctx context.Context, posts []store.Post) ([]store.Posted, error) {
	posts = slices.Clone(posts)
	for i, p := range posts {
		if p.ID != "c0" || p.Lane != store.Message {
			posts[i].Key = uuid.New()
		}
	}
	return s.Store.Post(ctx, posts)
}
