package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/workflow"
)

// isHeld checks that the workflow "a" is held, for a reason that has these parts.
func (w *world) isHeld(p *process, parts ...string) {
	w.Helper()
	synctest.Wait()
	state := w.show(p, "a")
	if state.Status != legion.Running || !state.Held || state.WakeAt.IsZero() {
		w.Fatalf("it is %s, with the error %v and the wake-up time %v", state.Status, state.LastError, state.WakeAt)
	}
	contains(w, *state.LastError, parts...)
}

func TestCodeThatDoesNotFitHoldsTheRunAndHarmsNothing(t *testing.T) {
	type code = func(c *workflow.Context, d *deeds, pay agent.Tool) error
	// upToPayment is the part of the workflow that has run when the bad code is deployed.
	upToPayment := func(c *workflow.Context, d *deeds, pay agent.Tool, cents int) {
		_ = d.do(c, "label")
		_, _ = workflow.Call[string](c, pay, map[string]int{"cents": cents})
	}
	upToSignal := func(c *workflow.Context, d *deeds, pay agent.Tool) {
		upToPayment(c, d, pay, 4242)
		_, _ = workflow.Receive[int](c, "go", workflow.NoTimeout)
	}
	good := func(c *workflow.Context, d *deeds, pay agent.Tool) error {
		upToSignal(c, d, pay)
		return d.do(c, "close")
	}
	cases := map[string]struct {
		bad  code
		says string
	}{
		"another step": {
			says: `call 1 was the step "label", but the code asks for the step "check"`,
			bad:  func(c *workflow.Context, d *deeds, _ agent.Tool) error { return d.do(c, "check") },
		},
		"other arguments": {
			says: `"pay", but the code gives it other arguments: {"cents":5} in place of {"cents":4242}`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				upToPayment(c, d, pay, 5)
				return nil
			},
		},
		"an early error": {
			says: `call 2 was the tool "pay", but the code asks for the compensation "undo label"`,
			bad: func(c *workflow.Context, d *deeds, _ agent.Tool) error {
				return errors.Join(d.do(c, "label"), errors.New("a bug"))
			},
		},
		"an early return": {
			says: `call 2 was the tool "pay", but the code returns`,
			bad:  func(c *workflow.Context, d *deeds, _ agent.Tool) error { return d.do(c, "label") },
		},
		"another type": {
			says: `the result of call 2, the tool "pay", does not fit the type int`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				_ = d.do(c, "label")
				_, err := workflow.Call[int](c, pay, map[string]int{"cents": 4242})
				return err
			},
		},
		"a panic after a call that has not begun": {
			says: `the code panicked after call 4, the tool "pay", at workflow_change_test.go:`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				upToSignal(c, d, pay)
				workflow.StartCall[string](c, pay, nil)
				panic("card 4242")
			},
		},
		"a panic with a deferred step": {
			says: `the code panicked after call 3, the signal "go"`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				defer func() { _ = d.do(c, "deferred") }()
				upToSignal(c, d, pay)
				panic("a bug")
			},
		},
		"an exit of its goroutine": {
			says: "the code ended its goroutine after call 3",
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				upToSignal(c, d, pay)
				runtime.Goexit()
				return nil
			},
		},
		"a call on another goroutine": {
			says: "used its Context on another goroutine",
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) (err error) {
				upToSignal(c, d, pay)
				var wg sync.WaitGroup
				wg.Go(func() { err = d.do(c, "close") })
				wg.Wait()
				return err
			},
		},
		"an agent that is not listed": {
			says: `call 4, the agent "test", cannot be made: list that agent with the option workflow.Asks`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				upToSignal(c, d, pay)
				_, err := workflow.Ask[string](c, testAgent(agenttest.Echo()), "Hello.")
				return err
			},
		},
		"a step with options that clash": {
			says: `call 4, the step "close", cannot be made: an approval timeout is set`,
			bad: func(c *workflow.Context, d *deeds, pay agent.Tool) error {
				upToSignal(c, d, pay)
				return workflow.Do(c, "close", d.step("close"), agent.ApprovalTimeout(time.Hour))
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var d deeds
				pay := newProbe("pay", nil)
				version := func(run code) flow {
					return newFlow(func(c *workflow.Context) (string, error) { return "over", run(c, &d, pay.Tool) })
				}
				p := w.deploy(version(good))
				w.begin(p, version(good))
				is(w, p.Close(), nil)

				p = w.deploy(version(tc.bad))
				w.signal(p, "go", 1)
				w.isHeld(p, tc.says)
				entries := w.show(p, "a").Seq
				w.pass(time.Minute)
				_, err := p.Wait(w.ctx, "a", 0)
				is(w, err, legion.ErrDeferred)
				equal(w, "entries after many tries", w.show(p, "a").Seq, entries)
				equal(w, "lines in the log", strings.Count(w.log.String(), "workflow held"), 1)
				lacks(w, w.log.String(), "4242}", "card 4242")
				d.are(w, "label")
				is(w, p.Close(), nil)

				p = w.deploy(version(good))
				w.pass(time.Minute)
				equal(w, "the outcome", w.show(p, "a").Outcome, event.Replied)
				d.are(w, "label", "close")
				equal(w, "payments", pay.count(), 1)
			})
		})
	}
}

func TestAHeldWorkflowKeepsItsCancelAndItsApprovalsForCodeThatFits(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		pay := newProbe("pay", nil, agent.NeedsApproval())
		good := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "label")
			return workflow.Call[string](c, pay.Tool, nil)
		})
		p := w.deploy(good)
		w.begin(p, good)
		request := w.wait(p).Pending[0]
		is(w, p.Close(), nil)

		p = w.deploy(newFlow(func(*workflow.Context) (string, error) { panic("a bug") }))
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		w.isHeld(p, "before its first call")
		is(w, p.Cancel(w.ctx, "a"), nil)
		w.isHeld(p, "a bug")
		is(w, p.Close(), nil)

		p = w.deploy(good)
		_, err := p.Resume(w.ctx, "a")
		is(w, err, legion.ErrCancelled)
		d.are(w, "label", "undo label")
		equal(w, "payments", pay.count(), 0)
	})
}

func TestAChildThatIsHeldOrGoneShowsOnItsRootAndFailsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		childThat := func(step string) *workflow.Workflow[int, string] {
			return workflow.New("child", func(c *workflow.Context, _ int) (string, error) {
				_ = d.do(c, step)
				return workflow.Receive[string](c, "go", workflow.NoTimeout)
			})
		}
		good := childThat("inner")
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "outer")
			return workflow.Child(c, good, 0)
		})
		p := w.deploy(f, good)
		w.begin(p, f)
		is(w, p.Close(), nil)

		p = w.deploy(f, childThat("other"))
		w.signal(p, "go", "through")
		w.isHeld(p, "child-", `is held: the code no longer fits the journal: call 1 was the step "inner"`)
		is(w, p.Close(), nil)
		p = w.deploy(f)
		w.pass(10 * time.Minute)
		w.isHeld(p, "list that workflow")
		is(w, p.Close(), nil)

		p = w.deploy(f, good)
		equal(w, "the result", must(p.Resume(w.ctx, "a")).Text, "through")
		d.are(w, "outer", "inner")
	})
}

func TestCodeThatIsStuckIsHeldAndNotStartedAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		var starts atomic.Int64
		free := make(chan struct{})
		f := newFlow(func(c *workflow.Context) (string, error) {
			starts.Add(1)
			<-free
			return "over", d.do(c, c.ID())
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(time.Minute)
		w.isHeld(p, "ran for over 10s after 0 call(s)")
		equal(w, "goroutines of one run", starts.Load(), 1)
		for i := range 20 {
			must(legion.StartWorkflow(w.ctx, p.Runtime, f, fmt.Sprint("b", i), 0))
			w.pass(11 * time.Second)
		}
		equal(w, "goroutines of many", starts.Load(), 16)
		d.are(w)

		close(free)
		w.pass(2 * time.Minute)
		equal(w, "steps, once the code goes on", len(d.done), 21)
	})
}

func TestAWorkflowThatWaitsHasNoGoroutineAndItsDeferredFunctionsStartNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		goroutinesEnded := 0
		f := newFlow(func(c *workflow.Context) (string, error) {
			defer func() {
				goroutinesEnded++
				_ = d.do(c, "deferred")
			}()
			return workflow.Receive[string](c, "go", workflow.NoTimeout)
		})
		p := w.deploy(f)
		w.begin(p, f)
		d.are(w)
		equal(w, "goroutines that have ended", goroutinesEnded, 1)
		w.signal(p, "go", "on")
		d.are(w, "deferred")
	})
}

func TestAStepCannotMakeACall(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		f := newFlow(func(c *workflow.Context) (string, error) {
			return "", workflow.Do(c, "outer", func(context.Context) error { return d.do(c, "inner") })
		})
		p := w.deploy(f)
		w.begin(p, f)
		contains(w, w.wait(p).Pending[0].Reason, "a step's function used the workflow's Context")
		d.are(w)
	})
}

func TestAMarkerServesRunsFromBeforeAndAfterAChange(t *testing.T) {
	inWorld(t, func(w *world) {
		version := func(isNew func(*workflow.Context) bool) flow {
			return newFlow(func(c *workflow.Context) (string, error) {
				name := "old"
				if isNew(c) {
					name = "new"
				}
				err := workflow.Do(c, name, func(context.Context) error { return nil })
				if _, waitErr := workflow.Receive[int](c, "go", workflow.NoTimeout); isNew(c) != (name == "new") {
					return "the answer changed", waitErr
				}
				return name, err
			})
		}
		versions := []flow{
			version(func(*workflow.Context) bool { return false }),
			version(func(c *workflow.Context) bool { return c.Changed("fraud") }),
			version(func(c *workflow.Context) bool {
				c.Retire("fraud")
				return true
			}),
			version(func(*workflow.Context) bool { return true }),
		}
		// finish begins a run under one version, and returns what the next makes of it.
		finish := func(begunUnder, finishedUnder int) (string, error) {
			id := fmt.Sprint(begunUnder, "-", finishedUnder)
			p := w.deploy(versions[begunUnder])
			must(p.Agent("flow", id).Call(w.ctx, "0"))
			is(w, p.Close(), nil)
			p = w.deploy(versions[finishedUnder])
			defer p.Close()
			is(w, p.Signal(w.ctx, id, "go", 1), nil)
			reply, err := p.Wait(w.ctx, id, 0)
			return reply.Text, err
		}
		equal(w, "an old run", must(finish(0, 1)), "old")
		for _, pair := range [][2]int{{1, 1}, {1, 2}, {2, 1}, {2, 3}, {3, 2}} {
			equal(w, fmt.Sprint("a run of the versions ", pair), must(finish(pair[0], pair[1])), "new")
		}
		// An old process must not take a new run down the old side, and a marker cannot go without being retired.
		for _, pair := range [][2]int{{1, 0}, {0, 2}, {1, 3}} {
			_, err := finish(pair[0], pair[1])
			is(w, err, legion.ErrDeferred)
		}
	})
}

func TestStartingAfreshInVainIsHeld(t *testing.T) {
	for says, next := range map[string]any{"would never stop": 0, "starts afresh with a string, but takes a int": "x"} {
		t.Run(says, func(t *testing.T) {
			inWorld(t, func(w *world) {
				f := newFlow(func(*workflow.Context) (string, error) { return "", workflow.Afresh(next) })
				p := w.deploy(f)
				w.begin(p, f)
				w.isHeld(p, says)
			})
		})
	}
}
