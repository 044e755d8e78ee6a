package workflowtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/workflow"
	"github.com/legion-go/legion/workflow/workflowtest"
)

type function func(w *workflow.Context) (string, error)

func start(t testing.TB, fn function, options workflowtest.Options) *workflowtest.Run[string] {
	flow := workflow.New("flow", func(w *workflow.Context, _ int) (string, error) { return fn(w) })
	return workflowtest.Start(t, flow, 0, options)
}

var plain workflowtest.Options

func succeed(context.Context) error { return nil }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func endsWith(t *testing.T, run *workflowtest.Run[string], want string) {
	t.Helper()
	if got, err := run.Result(); got != want || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func waitsFor(t *testing.T, run *workflowtest.Run[string], want ...string) {
	t.Helper()
	var got []string
	for _, p := range run.Pending() {
		got = append(got, fmt.Sprint(p.Kind, " ", p.Tool))
	}
	equal(t, got, want)
}

func TestTimersFireAtTheirOwnTimesAndNoSooner(t *testing.T) {
	// The bubble fails a test that leaves a goroutine behind.
	synctest.Test(t, func(t *testing.T) {
		began := time.Date(2031, 5, 1, 9, 0, 0, 0, time.UTC)
		var polls int
		run := start(t, func(w *workflow.Context) (string, error) {
			for range 14 * 24 {
				_ = workflow.Sleep(w, time.Hour)
				_ = workflow.Do(w, "poll", func(context.Context) error { polls++; return nil })
			}
			return fmt.Sprint(w.ID(), w.Metadata()["to"], w.Now().Sub(began)), nil
		}, workflowtest.Options{Now: began, ID: "order-1", Metadata: map[string]string{"to": " took "}})
		run.Pass(2*time.Hour - time.Millisecond)
		equal(t, polls, 1)
		waitsFor(t, run, "timer sleep")
		run.Pass(time.Millisecond)
		equal(t, polls, 2)
		run.Pass(1000 * time.Hour)
		endsWith(t, run, "order-1 took 336h0m0s")
		equal(t, polls, 336)
		equal(t, run.Now(), began.Add(1002*time.Hour))
	})
}

func TestASignalIsKeptAcrossAFreshStart(t *testing.T) {
	sum := workflow.New("sum", func(w *workflow.Context, total int) (int, error) {
		if err := workflow.Sleep(w, time.Minute); err != nil {
			return 0, err
		}
		n, err := workflow.Receive[int](w, "add", time.Hour)
		if err != nil {
			return total, nil //nolint:nilerr // The timeout ends the sum.
		}
		return 0, workflow.Afresh(total + n)
	})
	run := workflowtest.Start(t, sum, 0, plain)
	run.Signal("add", 2)
	run.Signal("add", json.RawMessage("40"))
	run.Pass(2 * time.Hour)
	total, err := run.Result()
	equal(t, fmt.Sprint(total, err), "42 <nil>")
}

func TestAStepIsRetriedUnderOneKeyAndThenResolved(t *testing.T) {
	var keys []string
	charge := func(ctx context.Context) (string, error) {
		keys = append(keys, agent.CallFrom(ctx).Key)
		return "", context.DeadlineExceeded
	}
	run := start(t, func(w *workflow.Context) (string, error) {
		return workflow.Step(w, "charge", charge, agent.AtLeastOnce(), agent.Retry(agent.RetryPolicy{Attempts: 2}))
	}, plain)
	waitsFor(t, run, "timer charge")
	run.Pass(time.Minute)
	waitsFor(t, run, "in_doubt charge")
	equal(t, keys, []string{keys[0], keys[0]})
	run.Resolve("charge", legion.Resolution{Result: json.RawMessage(`"charged"`)})
	endsWith(t, run, "charged")
}

func TestAReconcilerSettlesAStepThatRanOutOfTime(t *testing.T) {
	hang := func(ctx context.Context) (string, error) {
		<-ctx.Done()
		return "", errors.New("gave up")
	}
	found := func(context.Context, string) (agent.Verdict, error) {
		return agent.Verdict{Status: agent.VerdictDone, Result: json.RawMessage(`"found"`)}, nil
	}
	run := start(t, func(w *workflow.Context) (string, error) {
		return workflow.Step(w, "charge", hang, agent.Timeout(time.Millisecond), agent.Reconcile(found))
	}, plain)
	run.Pass(time.Minute)
	endsWith(t, run, "found")
}

func TestDecisionsAndResultsReachChildrenAndAgents(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	accept := func(context.Context, struct{}) (string, error) { return "", nil }
	render := agent.Func("render", "", accept, agent.Later())
	clerk := &agent.Agent{
		Name:        "clerk",
		Model:       agenttest.RunCode(`await tools.ask_human({question: "Colour?"}) + await tools.render()`, true),
		Code:        &agent.Code{Sandbox: box},
		Tools:       []agent.Tool{render},
		AskHuman:    true,
		DeliverTo:   "chat",
		MaxTurnCost: 1,
	}
	child := workflow.New("child", func(w *workflow.Context, _ int) (string, error) {
		if err := workflow.Approval(w, "large", nil, time.Hour); err != nil {
			return "", err
		}
		return workflow.Ask[string](w, clerk, "Draw it.")
	}, workflow.DeliverTo("ops"))
	parent := func(w *workflow.Context) (string, error) { return workflow.Child(w, child, 0) }
	options := workflowtest.Options{Agents: []*agent.Agent{clerk}, Workflows: []workflow.Definition{child}}

	run := start(t, parent, options)
	run.Approve("large")
	run.Answer("red")
	waitsFor(t, run, "result render")
	run.Complete("render", legion.Completion{Result: json.RawMessage(`".png"`)})
	endsWith(t, run, "red.png")
	equal(t, run.Calls(), []string{"child", "large", "clerk"})

	run = start(t, parent, options)
	run.Deny("large")
	if _, err := run.Result(); !errors.Is(err, legion.ErrFailed) || !strings.Contains(err.Error(), "denied") {
		t.Errorf("got %v, want a failure by the denial", err)
	}
}

func TestACancelRunsTheCompensationsInReverse(t *testing.T) {
	run := start(t, func(w *workflow.Context) (string, error) {
		w.OnFailure("undo first", succeed)
		w.OnFailure("undo second", succeed)
		return workflow.Receive[string](w, "never", workflow.NoTimeout)
	}, plain)
	run.Cancel()
	if _, err := run.Result(); !errors.Is(err, legion.ErrCancelled) {
		t.Errorf("got %v, want a cancel", err)
	}
	equal(t, run.Calls(), []string{"never", "undo second", "undo first"})
}

// failure is what the Fatalf of a failingT panics with.
type failure string

type failingT struct{ exampleT }

func (failingT) Fatalf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func failureOf(test func(t testing.TB)) (message failure) {
	defer func() { message, _ = recover().(failure) }()
	test(failingT{})
	return ""
}

func TestALoopWhoseOrderChangesInAReplayShowsInItsEffects(t *testing.T) {
	var refunded []string
	items := []string{"lamp", "desk"}
	run := start(t, func(w *workflow.Context) (string, error) {
		// This stands for the order of a map, which may differ each time.
		slices.Reverse(items)
		for _, item := range slices.Clone(items) {
			err := workflow.Do(w, "refund", func(context.Context) error {
				refunded = append(refunded, item)
				return nil
			})
			if err != nil {
				return "", err
			}
		}
		return "done", nil
	}, plain)
	endsWith(t, run, "done")
	equal(t, refunded, []string{"desk", "desk"})
}

func TestMistakesFailTheTestAndSayWhy(t *testing.T) {
	starting := func(fn function) func(testing.TB) { return func(t testing.TB) { start(t, fn, plain) } }
	waiting := func(t testing.TB) *workflowtest.Run[string] {
		return start(t, func(w *workflow.Context) (string, error) {
			return workflow.Receive[string](w, "paid", time.Hour)
		}, plain)
	}
	executions := 0
	for want, test := range map[string]func(testing.TB){
		`was the step "run 1", but the code asks for the step "run 2"` + "\nA workflow's function must": starting(
			func(w *workflow.Context) (string, error) {
				executions++
				_ = workflow.Do(w, fmt.Sprint("run ", executions), succeed)
				return "", workflow.Sleep(w, time.Hour)
			}),
		"the workflow flow does not replay: the code no longer fits": starting(
			func(w *workflow.Context) (string, error) {
				for n := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true} {
					_ = workflow.Do(w, fmt.Sprint(n), succeed)
				}
				return "", nil
			}),
		`another value: "" in place of "L1"`: starting(func(w *workflow.Context) (label string, err error) {
			err = workflow.Do(w, "print", func(context.Context) error { label = "L1"; return nil })
			return label, err
		}),
		"the code panicked before its first call, at workflowtest_test.go": starting(
			func(*workflow.Context) (string, error) { panic("oops") }),
		"list that agent with the option workflow.Asks": starting(func(w *workflow.Context) (string, error) {
			return workflow.Ask[string](w, &agent.Agent{Name: "clerk"}, "Hello.")
		}),
		`no result yet. The run waits for "paid" (signal) for another 1h0m0s`: func(t testing.TB) {
			_, _ = waiting(t).Result()
		},
		`"paid" has no open request of the kind approval`: func(t testing.TB) { waiting(t).Approve("paid") },
		"exactly one of":     func(t testing.TB) { waiting(t).Complete("x", legion.Completion{}) },
		"is not usable JSON": func(t testing.TB) { waiting(t).Signal("paid", succeed) },
		"comes too late. The workflow has ended as failed": func(t testing.TB) {
			run := waiting(t)
			run.Pass(time.Hour)
			run.Signal("paid", "late")
		},
	} {
		if got := failureOf(test); !strings.Contains(string(got), want) {
			t.Errorf("the test fails with %q, want %q", got, want)
		}
	}
}
