package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/workflow"
)

// flow is a workflow named "flow" from a number to a string.
type flow = *workflow.Workflow[int, string]

func newFlow(fn func(w *workflow.Context) (string, error)) flow {
	return workflow.New("flow", func(w *workflow.Context, _ int) (string, error) { return fn(w) })
}

// deploy starts a process that has these workflows and agents.
func (w *world) deploy(first workflow.Definition, others ...any) *process {
	config := legion.Config{Workflows: []workflow.Definition{first}, Recovery: &recovery.Config{}}
	for _, other := range others {
		if a, isAgent := other.(*agent.Agent); isAgent {
			config.Agents = append(config.Agents, a)
		} else {
			config.Workflows = append(config.Workflows, other.(workflow.Definition))
		}
	}
	return w.startWith(config)
}

// begin starts a workflow under the id "a", and lets it come to rest.
func (w *world) begin(p *process, f flow) {
	must(legion.StartWorkflow(w.ctx, p.Runtime, f, "a", 0))
	synctest.Wait()
}

func (w *world) signal(p *process, name string, value any) {
	w.Helper()
	is(w, p.Signal(w.ctx, "a", name, value), nil)
	synctest.Wait()
}

// deeds records what the steps of a workflow did, in order.
type deeds struct {
	mu   sync.Mutex
	done []string
}

func (d *deeds) step(name string) func(context.Context) error {
	return func(context.Context) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.done = append(d.done, name)
		return nil
	}
}

// do makes a step, and registers the one that undoes it.
func (d *deeds) do(w *workflow.Context, name string) error {
	if err := workflow.Do(w, name, d.step(name), agent.AtLeastOnce()); err != nil {
		return err
	}
	w.OnFailure("undo "+name, d.step("undo "+name), agent.AtLeastOnce())
	return nil
}

func (d *deeds) are(t testing.TB, want ...string) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	equal(t, "the steps that ran", slices.Clone(d.done), want)
}

func TestAWorkflowGoesOnInAnotherProcessWithoutRepeatingAStep(t *testing.T) {
	inWorld(t, func(w *world) {
		type verdict struct {
			Accept bool `json:"accept"`
		}
		type payment struct {
			Label string        `json:"label"`
			Delay time.Duration `json:"delay"`
		}
		var d deeds
		var ids []string
		model := agenttest.Script(agenttest.Say("Gladly."), agenttest.Say(`{"accept": true}`))
		reviewer := testAgent(model)
		pay := agent.Func("pay", "", func(_ context.Context, p payment) (string, error) {
			return fmt.Sprint("paid ", p.Label, " ", p.Delay), nil
		}, agent.NeedsApproval())
		f := newFlow(func(c *workflow.Context) (string, error) {
			began := c.Now()
			ids = append(ids, c.NewID())
			v, err := workflow.Ask[verdict](c, reviewer, "Review it.")
			if err != nil || !v.Accept {
				return "refused", err
			}
			if err := errors.Join(d.do(c, "print"), workflow.Sleep(c, time.Minute)); err != nil {
				return "", err
			}
			label, err := workflow.Receive[string](c, "arrived", time.Hour)
			if err != nil {
				return "", err
			}
			return workflow.Call[string](c, pay, payment{Label: label, Delay: c.Now().Sub(began).Round(time.Minute)})
		})
		first := w.deploy(f, reviewer)
		w.begin(first, f)
		w.lose(first)

		second := w.deploy(f, reviewer)
		w.pass(100 * time.Second)
		state := w.show(second, "a")
		equal(w, "the summary", []any{state.Agent, state.Workflow, state.Status, state.WaitsFor, state.Requests},
			[]any{"flow", true, legion.Waiting, `the signal "arrived"`, 0})
		w.signal(second, "arrived", "L1")
		request := w.wait(second).Pending[0]
		equal(w, "what the approver sees", string(request.Arguments), `{"label":"L1","delay":"2m0s"}`)
		is(w, second.Approve(w.ctx, "a", request.ID), nil)

		equal(w, "the result", must(legion.RunWorkflow(w.ctx, second.Runtime, f, "a", 0)), "paid L1 2m0s")
		equal(w, "the outcome", w.show(second, "a").Outcome, event.Replied)
		d.are(w, "print")
		equal(w, "model requests", len(model.Requests()), 2)
		contains(w, model.Requests()[0].Instructions, `"accept"`)
		if len(ids) < 4 || len(slices.Compact(ids)) != 1 {
			w.Errorf("the replays drew the ids %q", ids)
		}
		equal(w, "takeovers of a run that only waited", len(w.events(second, "a", "recovered")), 0)
	})
}

func TestAWorkflowRunsOnceForEachID(t *testing.T) {
	inWorld(t, func(w *world) {
		type order struct {
			ID    string `json:"id"`
			Cents int    `json:"cents"`
		}
		var d deeds
		f := workflow.New("flow", func(c *workflow.Context, o order) (int, error) { return o.Cents, d.do(c, o.ID) })
		p := w.deploy(f, testAgent(agenttest.Echo()))
		start := func(o order) (legion.Receipt, error) { return legion.StartWorkflow(w.ctx, p.Runtime, f, "a", o) }
		equal(w, "the first start", must(start(order{"x", 5})), legion.Receipt{AgentID: "a", Turn: 1})
		equal(w, "the second start", must(start(order{"x", 5})).Duplicate, true)
		reply := must(p.Agent("flow", "a").Call(w.ctx, `{ "cents": 5, "id": "x" }`, legion.Key("other")))
		equal(w, "the result of a start from JSON", reply.Text, "5")
		d.are(w, "x")

		_, err := start(order{"x", 6})
		is(w, err, legion.ErrIDTaken)
		_, err = p.Agent("test", "a").Cast(w.ctx, "Hello.")
		contains(w, fmt.Sprint(err), `belongs to workflow "flow"`)
		for _, input := range []string{`{"id":"y","cnts":5}`, `"y"`, "order y", `{"id":"y","cents":1,"cents":2}`} {
			_, err = p.Agent("flow", "b").Cast(w.ctx, input)
			is(w, err, legion.ErrInvalid)
		}
		_, err = p.Fork(w.ctx, "a", 0, "")
		is(w, err, legion.ErrInvalid)
		_, err = p.Resume(w.ctx, "a")
		is(w, err, legion.ErrNotRecoverable)
		equal(w, "a list by name", len(must(p.List(w.ctx, legion.Filter{Agent: "flow"})).Items), 1)
		equal(w, "whether the chat token may start it", must(p.Exposes("flow", agent.DoorChat)), false)
	})
}

func TestAWorkflowOfTextTakesAMessageAsItIs(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.deploy(workflow.New("flow", func(_ *workflow.Context, s string) (string, error) { return s, nil }))
		for message, want := range map[string]string{"Say <hi>.": "Say <hi>.", `"quoted"`: "quoted", "17": "17"} {
			equal(w, message, must(p.Execute(w.ctx, "flow", message)).Text, want)
		}
	})
}

func TestMistakesInWorkflowsAreReportedAtStart(t *testing.T) {
	type hidden struct{ id string }
	ok := newFlow(func(*workflow.Context) (string, error) { return "", nil })
	unlisted := workflow.New("unlisted", func(*workflow.Context, struct{}) (int, error) { return 0, nil })
	err := legion.Config{
		Workflows: []workflow.Definition{
			ok, ok, nil,
			workflow.New("has space", func(*workflow.Context, int) (int, error) { return 0, nil }),
			workflow.New("hides", func(_ *workflow.Context, h hidden) (string, error) { return h.id, nil }),
			workflow.New[int, int]("empty", nil, workflow.DeliverTo("nowhere")),
		},
		Agents: []*agent.Agent{
			{Name: "flow", Model: agenttest.Echo(), Signals: []string{" "}},
			testAgent(agenttest.Echo(), unlisted.Tool(""), ok.Tool("", agent.AtLeastOnce())),
		},
	}.Validate()
	contains(t, fmt.Sprint(err), "another workflow has this name", "workflow 3 of 6 is nil", `workflow "has space"`,
		"no field of", "no function to run", `"nowhere"`, "a workflow has this name too", "is not a name",
		`there is no workflow "unlisted"`, "takes only an approval", `type "object"`)
}

func TestAStepFollowsTheRuleForOutcomes(t *testing.T) {
	errDeclined := errors.New("card declined")
	inWorld(t, func(w *world) {
		var keys []string
		f := newFlow(func(c *workflow.Context) (string, error) {
			err := workflow.Do(c, "ship", func(ctx context.Context) error {
				keys = append(keys, agent.CallFrom(ctx).Key)
				if len(keys) < 3 {
					return agent.NoAnswer(errors.New("504"))
				}
				return fmt.Errorf("bank: %w", errDeclined)
			}, agent.ReadOnly(), agent.Retry(agent.RetryPolicy{Backoff: 15 * time.Second}))
			if !errors.Is(err, errDeclined) || errors.Is(err, workflow.ErrTimeout) {
				return "", fmt.Errorf("the wrong error: %w", err)
			}
			return workflow.Step(c, "email", func(ctx context.Context) (string, error) { return hangFirst(ctx, 1) })
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(70 * time.Second)
		equal(w, "distinct keys of three attempts", []int{len(keys), len(slices.Compact(keys))}, []int{3, 1})
		w.lose(p)

		p = w.deploy(f)
		request := w.wait(p).Pending[0]
		equal(w, "the request", []any{request.Kind, request.Tool}, []any{agent.WaitInDoubt, "email"})
		is(w, p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Result: json.RawMessage(`"sent"`)}), nil)
		equal(w, "the result", w.wait(p).Text, "sent")
	})
}

func TestAResumeRunsAStepInDoubtOnceItIsDeclaredSafe(t *testing.T) {
	inWorld(t, func(w *world) {
		runs := 0
		version := func(options ...agent.ToolOption) flow {
			return newFlow(func(c *workflow.Context) (string, error) {
				return workflow.Step(c, "ship", func(ctx context.Context) (string, error) {
					runs++
					return hangFirst(ctx, runs)
				}, options...)
			})
		}
		p := w.deploy(version())
		w.begin(p, version())
		w.pass(2 * time.Minute)
		equal(w, "calls in doubt", w.show(p, "a").InDoubt, 1)
		w.lose(p)
		p = w.deploy(version(agent.AtLeastOnce()))
		equal(w, "the result", must(p.Resume(w.ctx, "a")).Text, "ok")
	})
}

func TestAStepThatTookEffectIsNeverTakenForAFailure(t *testing.T) {
	for name, result := range map[string]any{"too large": strings.Repeat("x", 200), "not JSON": make(chan int)} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var d deeds
				f := newFlow(func(c *workflow.Context) (string, error) {
					label, err := workflow.Step(c, "print", func(ctx context.Context) (any, error) {
						return result, d.step("print")(ctx)
					}, agent.AtLeastOnce())
					return fmt.Sprint(label), err
				})
				limits := legion.Limits{ResultBytes: 100}
				p := w.startWith(legion.Config{Workflows: []workflow.Definition{f}, Limits: limits})
				w.begin(p, f)
				request := w.wait(p).Pending[0]
				equal(w, "what is known", request.Known, agent.KnownDone)
				is(w, p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Result: json.RawMessage(`"L1"`)}), nil)
				equal(w, "the result", w.wait(p).Text, "L1")
				d.are(w, "print")
			})
		})
	}
}

func TestStepsOfOneNameNeverShareAKey(t *testing.T) {
	inWorld(t, func(w *world) {
		keys := map[string]bool{}
		tool := newProbe("charge", func(context.Context, int) (string, error) { return "", errors.New("declined") })
		f := newFlow(func(c *workflow.Context) (string, error) {
			for range 2 {
				_ = workflow.Do(c, "charge", func(ctx context.Context) error {
					keys[agent.CallFrom(ctx).Key] = true
					return errors.New("declined")
				})
				_, _ = workflow.Call[string](c, tool.Tool, struct{}{})
			}
			return "", nil
		})
		w.begin(w.deploy(f), f)
		equal(w, "the steps' keys", len(keys), 2)
		equal(w, "the key of a tool's repeat", tool.seen()[1].Key, tool.seen()[0].Key)
	})
}

func TestFuturesRunAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			began := c.Now()
			var futures []*workflow.Future[int]
			for _, seconds := range []int{30, 10, 20} {
				futures = append(futures, workflow.StartStep(c, "work", func(context.Context) (int, error) {
					time.Sleep(time.Duration(seconds) * time.Second)
					return seconds, nil
				}))
			}
			first := workflow.First(futures[0], futures[1], futures[2], workflow.StartSleep(c, time.Hour))
			all, err := workflow.All(futures...)
			earliest := workflow.First(futures[0], futures[2])
			return fmt.Sprint(first, all, earliest, c.Now().Sub(began).Round(time.Second)), err
		})
		p := w.deploy(f)
		equal(w, "the result", must(legion.RunWorkflow(w.ctx, p.Runtime, f, "a", 0)), "1 [30 10 20] 1 30s")
	})
}

func TestAWorkflowThatSucceedsFinishesWhatItStartedAndDropsWhatLost(t *testing.T) {
	inWorld(t, func(w *world) {
		forgotten := newProbe("forgotten", taking(time.Second))
		loser := newProbe("loser", nil, agent.NeedsApproval())
		f := newFlow(func(c *workflow.Context) (string, error) {
			workflow.First(workflow.StartCall[string](c, loser.Tool, nil), workflow.StartSleep(c, time.Minute))
			workflow.StartCall[string](c, forgotten.Tool, nil)
			workflow.StartReceive[int](c, "never", workflow.NoTimeout)
			return "over", nil
		})
		p := w.deploy(f)
		equal(w, "the result", must(legion.RunWorkflow(w.ctx, p.Runtime, f, "a", 0)), "over")
		equal(w, "calls", []int{forgotten.count(), loser.count(), len(w.show(p, "a").Pending)}, []int{1, 0, 0})
	})
}

func TestAnApprovalEndsInOneOfThreeWays(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (ends string, _ error) {
			for range 3 {
				err := workflow.Approval(c, "large refund", map[string]int{"cents": 900}, time.Minute)
				isDenied := errors.Is(err, workflow.ErrDenied)
				ends += fmt.Sprint(err == nil, isDenied, errors.Is(err, workflow.ErrTimeout), ";")
			}
			return ends, nil
		})
		p := w.deploy(f)
		w.begin(p, f)
		request := w.wait(p).Pending[0]
		equal(w, "the request", request.Tool+string(request.Arguments), `large refund{"cents":900}`)
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		is(w, p.Deny(w.ctx, "a", w.wait(p).Pending[0].ID), nil)
		w.pass(2 * time.Minute)
		equal(w, "the ends", w.wait(p).Text, "true false false;false true false;false false true;")
	})
}

func TestAnAgentRunsAWorkflowAsATool(t *testing.T) {
	type order struct {
		ID string `json:"id"`
	}
	start := func(w *world, d *deeds, options ...agent.ToolOption) (*process, *agenttest.Model) {
		f := workflow.New("refund", func(c *workflow.Context, o order) (string, error) {
			if err := d.do(c, "label "+o.ID); err != nil {
				return "", err
			}
			return workflow.Receive[string](c, "arrived", workflow.NoTimeout)
		})
		model := agenttest.Script(agenttest.Call("refund", `{"id":"7"}`), agenttest.Echo())
		p := w.deploy(f, testAgent(model, f.Tool("Refund an order.", options...)))
		w.cast(p, "Refund it.")
		return p, model
	}
	t.Run("to its end", func(t *testing.T) {
		inWorld(t, func(w *world) {
			var d deeds
			p, _ := start(w, &d, agent.NeedsApproval())
			d.are(w)
			is(w, p.Approve(w.ctx, "a", w.wait(p).Pending[0].ID), nil)
			w.signal(p, "arrived", "in one piece")
			contains(w, w.wait(p).Text, "in one piece", "label 7({}) by refund: done")
		})
	})
	t.Run("which is undone when the turn is cancelled", func(t *testing.T) {
		inWorld(t, func(w *world) {
			var d deeds
			p, model := start(w, &d)
			is(w, p.Cancel(w.ctx, "a"), nil)
			synctest.Wait()
			d.are(w, "label 7", "undo label 7")
			equal(w, "the status", w.show(p, "a").Status, legion.Idle)
			must(w.call(p, "What happened?"))
			contains(w, lastRequest(model).Messages[2].Content, "its compensations run", "label 7")
		})
	})
}

func TestAWorkflowMayHaveMoreChildrenThanAModel(t *testing.T) {
	inWorld(t, func(w *world) {
		child := workflow.New("child", func(c *workflow.Context, n int) (int, error) {
			more, err := workflow.Receive[int](c, "go", workflow.NoTimeout)
			return 10*n + more, err
		})
		f := newFlow(func(c *workflow.Context) (string, error) {
			var children []*workflow.Future[int]
			for n := range 12 {
				children = append(children, workflow.StartChild(c, child, n))
			}
			all, err := workflow.All(children...)
			return fmt.Sprint(all), err
		})
		limits := legion.Limits{TurnSubAgents: 2}
		p := w.startWith(legion.Config{Workflows: []workflow.Definition{f, child}, Limits: limits})
		w.begin(p, f)
		for i, request := range slices.Backward(w.wait(p).Pending) {
			is(w, p.Signal(w.ctx, request.AgentID, "go", i%2), nil)
		}
		equal(w, "the result", w.wait(p).Text, "[0 11 20 31 40 51 60 71 80 91 100 111]")
	})
}

func TestALoopStartsAfreshWithItsSignals(t *testing.T) {
	inWorld(t, func(w *world) {
		keys := map[string]bool{}
		f := workflow.New("flow", func(c *workflow.Context, sum int) (string, error) {
			if err := workflow.Sleep(c, time.Duration(max(1-sum, 0))*time.Minute); err != nil {
				return "", err
			}
			n, err := workflow.Receive[int](c, "add", workflow.NoTimeout)
			if err != nil || n == 0 {
				return fmt.Sprint(sum), err
			}
			err = workflow.Do(c, "note", func(ctx context.Context) error {
				keys[agent.CallFrom(ctx).Key+agent.CallFrom(ctx).Metadata["shop"]] = true
				return nil
			})
			return "", errors.Join(err, workflow.Afresh(2*sum%1000003+n))
		})
		p := w.deploy(f)
		must(legion.StartWorkflow(w.ctx, p.Runtime, f, "a", 0, legion.Metadata(map[string]string{"shop": "!"})))
		want := 0
		for n := 1; n <= 60; n++ {
			w.signal(p, "add", n)
			want = 2*want%1000003 + n
		}
		w.pass(2 * time.Minute)
		w.lose(p)

		p = w.deploy(f)
		head := must(w.store.List(w.ctx, store.Filter{IDs: []string{"a"}}))[0]
		if read := head.Seq - head.Skip; read > 20 {
			w.Errorf("a load reads %d of %d entries", read, head.Seq)
		}
		copies := 0
		for _, e := range w.events(p, "a", "started_afresh") {
			copies += len(must(e.Decode()).(*event.StartedAfresh).Signals)
		}
		if copies > int(head.Seq) {
			w.Errorf("%d signals were copied in %d entries", copies, head.Seq)
		}
		w.signal(p, "add", 0)
		equal(w, "the result", w.wait(p).Text, fmt.Sprint(want))
		equal(w, "distinct keys", len(keys), 60)
		for key := range keys {
			contains(w, key, "!")
		}
	})
}

func TestTheAgentsThatAWorkflowListsAreClosedToTheChatToken(t *testing.T) {
	inWorld(t, func(w *world) {
		own := &agent.Agent{Name: "own", Model: agenttest.Say("Accepted")}
		shared := &agent.Agent{Name: "shared", Model: agenttest.Say("and noted.")}
		f := workflow.New("flow", func(c *workflow.Context, _ int) (string, error) {
			verdict, ownErr := workflow.Ask[string](c, own, "Review it.")
			note, sharedErr := workflow.Ask[string](c, shared, "Note it.")
			return verdict + " " + note, errors.Join(ownErr, sharedErr)
		}, workflow.Asks(own, shared))
		p := w.deploy(f, shared)

		equal(w, "the result", must(legion.RunWorkflow(w.ctx, p.Runtime, f, "a", 0)), "Accepted and noted.")
		equal(w, "the agents that take messages", p.Agents(), []string{"shared"})
		for _, name := range []string{"own", "shared"} {
			equal(w, "whether the chat token reaches "+name, must(p.Exposes(name, agent.DoorChat)), false)
		}
	})
}
