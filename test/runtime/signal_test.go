package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/workflow"
)

func TestSignalsAreKeptAndTakenOnceInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (got string, _ error) {
			_, _ = workflow.Receive[any](c, "go", workflow.NoTimeout)
			for {
				letter, err := workflow.Receive[string](c, "letter", time.Minute)
				if errors.Is(err, workflow.ErrTimeout) {
					return got, nil
				}
				got += letter
			}
		})
		p := w.deploy(f)
		is(w, p.Signal(w.ctx, "a", "letter", "x"), legion.ErrNotFound)
		w.begin(p, f)
		for _, letter := range []string{"a", "b", "a", "c"} {
			is(w, p.Signal(w.ctx, "a", "letter", letter, legion.Key(letter), legion.By("ann")), nil)
		}
		is(w, p.Signal(w.ctx, "a", "letter", "z", legion.Key("a")), legion.ErrKeyReused)
		w.signal(p, "letter", 17)
		w.signal(p, "letter", "d")
		equal(w, "signals that are kept", len(w.show(p, "a").Signals), 5)
		w.lose(p)

		p = w.deploy(f)
		w.signal(p, "go", nil)
		w.pass(2 * time.Minute)
		equal(w, "the result", w.wait(p).Text, "abcd")
		equal(w, "the signal that fits no wait", string(w.show(p, "a").Signals[0].Value), "17")
		contains(w, w.log.String(), "signal passed over")
		is(w, p.Signal(w.ctx, "a", "letter", "c", legion.Key("c")), nil)
		is(w, p.Signal(w.ctx, "a", "letter", "e", legion.Key("e")), legion.ErrSettled)
	})
}

func TestAWaitThatLostSwallowsNoSignal(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			for reminders := 0; ; reminders++ {
				paid := workflow.StartReceive[string](c, "paid", workflow.NoTimeout)
				if workflow.First(paid, workflow.StartSleep(c, time.Minute)) == 0 {
					by, err := paid.Get()
					return fmt.Sprint(by, reminders), err
				}
			}
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(150 * time.Second)
		w.signal(p, "paid", "card")
		equal(w, "the result", w.wait(p).Text, "card2")
	})
}

func TestTheTimeOfASignalDecidesAndNotWhenItIsRead(t *testing.T) {
	for sentAfter, want := range map[time.Duration]string{20 * time.Second: "0 <nil>", 40 * time.Second: "1 paid: "} {
		t.Run(sentAfter.String(), func(t *testing.T) {
			inWorld(t, func(w *world) {
				f := newFlow(func(c *workflow.Context) (string, error) {
					timer := workflow.StartSleep(c, 30*time.Second)
					paid := workflow.StartReceive[int](c, "paid", 35*time.Second)
					first := workflow.First(paid, timer)
					_, err := paid.Get()
					return fmt.Sprint(first, " ", err), nil
				})
				p := w.deploy(f)
				w.begin(p, f)
				is(w, p.Close(), nil)
				w.pass(sentAfter)
				w.signal(w.start(), "paid", 1)
				w.pass(time.Minute)
				contains(w, w.wait(w.deploy(f)).Text, want)
			})
		})
	}
}

func TestSignalsAreBounded(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			for {
				if _, err := workflow.Receive[int](c, "taken", workflow.NoTimeout); err != nil {
					return "", err
				}
			}
		})
		config := legion.Config{Workflows: []workflow.Definition{f}}
		config.Limits = legion.Limits{SignalBytes: 20, UnreadSignals: 4}
		p, peer := w.startWith(config), w.startWith(config)
		w.begin(p, f)
		for range 10 {
			w.signal(p, "taken", 1)
		}
		is(w, p.Signal(w.ctx, "a", "kept", 0, legion.Key("first")), nil)
		synctest.Wait()
		var accepted atomic.Int64
		var wg sync.WaitGroup
		for _, sender := range []*process{p, peer, p, peer, p, peer, p, peer} {
			wg.Go(func() {
				if err := sender.Signal(w.ctx, "a", "kept", 1); err == nil {
					accepted.Add(1)
				} else if !errors.Is(err, legion.ErrInboxFull) {
					w.Error(err)
				}
			})
		}
		wg.Wait()
		equal(w, "signals that were accepted", accepted.Load(), 3)
		is(w, p.Signal(w.ctx, "a", "kept", 0, legion.Key("first")), nil)
		is(w, p.Signal(w.ctx, "a", "kept", strings.Repeat("x", 20)), legion.ErrTooLarge)
		is(w, p.Signal(w.ctx, "a", "kept", json.RawMessage("{")), legion.ErrInvalid)
		is(w, p.Signal(w.ctx, "a", "kept", func() {}), legion.ErrInvalid)
		is(w, p.Signal(w.ctx, "a", "two\nlines", 1), legion.ErrInvalid)
		is(w, p.Signal(w.ctx, "a", "kept", 1, legion.Because("why")), legion.ErrInvalid)
		// Neither the signal that it waits for nor a cancel is kept out.
		is(w, p.Signal(w.ctx, "a", "taken", 1), nil)
		is(w, p.Cancel(w.ctx, "a"), nil)
	})
}

func waitsForPayment(timeout string) (*agent.Agent, *agenttest.Model) {
	wait := agenttest.Call("wait_for", `{"signal":"paid"`+timeout+`}`)
	model := agenttest.Script(wait, agenttest.Echo(), wait, agenttest.Echo(), wait, agenttest.Echo())
	return &agent.Agent{Name: "test", Model: model, Signals: []string{"paid"}}, model
}

func TestAnAgentWaitsForASignal(t *testing.T) {
	inWorld(t, func(w *world) {
		a, _ := waitsForPayment(`,"timeout_seconds":60`)
		p := w.start(a)
		request := must(w.call(p, "Wait.")).Pending[0]
		equal(w, "the wait", []any{request.Kind, request.Signal, request.Until.Sub(request.Since)},
			[]any{agent.WaitSignal, "paid", time.Minute})
		equal(w, "runs that need a person", len(must(p.List(w.ctx, legion.Filter{Asking: true})).Items), 0)
		is(w, p.Approve(w.ctx, "a", request.ID), legion.ErrInvalid)
		is(w, p.Signal(w.ctx, "a", "sent", 1), legion.ErrInvalid)
		w.signal(p, "paid", map[string]int{"cents": 1})
		equal(w, "the first reply", w.wait(p).Text, `{"cents":1}`)

		w.signal(p, "paid", "early")
		equal(w, "the status with a signal that is kept", w.show(p, "a").Status, legion.Idle)
		must(p.Fork(w.ctx, "a", 0, "b"))
		equal(w, "signals of a fork", len(w.show(p, "b").Signals), 0)
		equal(w, "the second reply", must(w.call(p, "Wait.")).Text, "early")

		w.cast(p, "Wait.")
		w.pass(61 * time.Second)
		contains(w, w.wait(p).Text, "did not come within 1m0s")
	})
}

func TestASignalThatOnlyANewProcessKnowsIsAccepted(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.start(testAgent(agenttest.Echo()))
		w.cast(old, "Hello.")
		is(w, old.Signal(w.ctx, "a", "paid", 1), legion.ErrInvalid)
		a, _ := waitsForPayment("")
		w.start(a)
		is(w, old.Signal(w.ctx, "a", "paid", 1), nil)
	})
}

func TestAWaitStillGetsASignalThatADeployHasTakenOffTheList(t *testing.T) {
	for name, listed := range map[string][]string{"renamed": {"payment"}, "dropped": nil} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				a, _ := waitsForPayment("")
				old := w.start(a)
				must(w.call(old, "Wait."))
				is(w, old.Close(), nil)
				w.pass(time.Hour)

				changed := *a
				changed.Signals = listed
				p := w.start(&changed)
				w.signal(p, "paid", "in full")
				equal(w, "the reply", w.wait(p).Text, "in full")
				is(w, p.Signal(w.ctx, "a", "paid", 1), legion.ErrInvalid)
			})
		})
	}
}

func TestASignalOutlastsASummary(t *testing.T) {
	inWorld(t, func(w *world) {
		model := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			switch last := req.Messages[len(req.Messages)-1]; {
			case last.Content == "Wait.":
				return agenttest.Call("wait_for", `{"signal":"paid"}`)(ctx, req)
			case last.Role == agent.RoleTool:
				return agent.Response{Text: last.Content}, nil
			default:
				return agent.Response{Text: "Noted."}, nil
			}
		})
		a := &agent.Agent{Name: "test", Model: model, Signals: []string{"paid"}, ContextTokens: 1000}
		p := w.start(a)
		w.cast(p, "Hello.")
		w.signal(p, "paid", "long ago")
		for range 8 {
			w.cast(p, strings.Repeat("word ", 300))
		}
		if len(w.events(p, "a", "summarized")) == 0 {
			w.Fatal("nothing was summarised")
		}
		w.lose(p)
		equal(w, "the reply", must(w.call(w.start(a), "Wait.")).Text, "long ago")
	})
}
