package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/story"
	"github.com/legion-go/legion/workflow"
)

type prepareFunc = func(context.Context, agent.Turn) (agent.Setup, error)

func allowing(tools ...string) prepareFunc {
	return func(context.Context, agent.Turn) (agent.Setup, error) {
		return agent.Setup{Tools: append([]string{}, tools...)}, nil
	}
}

func bringing(model agent.Model) prepareFunc {
	return func(context.Context, agent.Turn) (agent.Setup, error) { return agent.Setup{Model: model}, nil }
}

// preparedBy returns a copy of an agent with a Prepare, as a new process might have it.
func preparedBy(a *agent.Agent, prepare prepareFunc) *agent.Agent {
	prepared := *a
	prepared.Prepare = prepare
	return &prepared
}

func offeredIn(request agent.Request) (names []string) {
	for _, tool := range request.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// journalText returns all that an operator can read of an agent.
func (w *world) journalText(p *process, id string) string {
	return string(must(json.Marshal(must(p.Journal(w.ctx, id, 0, 1000)))))
}

// hookNotes returns the titles and texts of the story's notes about hooks.
func (w *world) hookNotes(p *process, id string) (notes string) {
	for _, item := range must(p.Story(w.ctx, id)).Items {
		if item.Kind == story.Note && item.Hook != "" {
			notes += item.Title + ": " + item.Text + "\n"
		}
	}
	return notes
}

// keyedModel is a model that holds a tenant's key.
type keyedModel struct {
	agent.Model
	key string
}

func (keyedModel) Identity() (provider, model string) { return "own", "large" }

func TestOneDefinitionGivesEachTenantItsInstructionsModelAndTools(t *testing.T) {
	inWorld(t, func(w *world) {
		look, refund := newProbe("look", nil), newProbe("refund", nil, agent.Aliases("pay_back"))
		models := map[string]*at.Model{"gold": callThenEcho("pay_back"), "free": callThenEcho("pay_back")}
		tools := map[string][]string{"gold": nil, "free": {"look"}}
		var asked []agent.Turn
		a := testAgent(nil, look.Tool, refund.Tool)
		a.Prepare = func(_ context.Context, turn agent.Turn) (agent.Setup, error) {
			asked = append(asked, turn)
			model := keyedModel{Model: models[turn.Tenant], key: "sk-hunter2"}
			return agent.Setup{Instructions: "Serve " + turn.Tenant, Model: model, Tools: tools[turn.Tenant]}, nil
		}
		p := w.start(a)

		free := must(w.call(p, "go", legion.For(legion.Identity{Tenant: "free", User: "ann"})))
		contains(w, free.Text, `"pay_back" is not among the tools of this turn`)
		equal(w, "refunds", refund.count(), 0)
		equal(w, "offered to free", offeredIn(lastRequest(models["free"])), []string{"look"})
		equal(w, "what Prepare was asked", asked, []agent.Turn{
			{Agent: "test", AgentID: free.AgentID, RootID: free.AgentID, Number: 1, Tenant: "free", User: "ann"},
		})

		gold := must(w.call(p, "go", ofTenant("gold")))
		equal(w, "gold's reply", gold.Text, "ok")
		equal(w, "gold's instructions", lastRequest(models["gold"]).Instructions, "Serve gold")
		recorded := w.show(p, gold.AgentID).Definitions
		equal(w, "recorded", []any{len(recorded), recorded[0].Instructions, recorded[0].Model},
			[]any{1, "Serve gold", "own:large"})
		lacks(w, w.journalText(p, gold.AgentID), "hunter2")
	})
}

func TestAFailingPrepareIsVisibleAndNeverFallsBack(t *testing.T) {
	failures := map[string]prepareFunc{
		"the plans are down": func(context.Context, agent.Turn) (agent.Setup, error) {
			return agent.Setup{}, errors.New("the plans are down")
		},
		"no plan": func(context.Context, agent.Turn) (agent.Setup, error) { panic("no plan") },
		"timed out after 30s": func(ctx context.Context, _ agent.Turn) (agent.Setup, error) {
			<-ctx.Done()
			return agent.Setup{}, nil
		},
		`it allows "lok"`: allowing("lok"),
		"but no model": func(context.Context, agent.Turn) (agent.Setup, error) {
			return agent.Setup{Fallback: []agent.Model{saysOK()}}, nil
		},
	}
	for cause, failing := range failures {
		t.Run(cause, func(t *testing.T) {
			inWorld(t, func(w *world) {
				model := at.Script(at.Say("ok"))
				var isMended atomic.Bool
				a := testAgent(model, newProbe("look", nil).Tool)
				a.Prepare = func(ctx context.Context, turn agent.Turn) (agent.Setup, error) {
					if isMended.Load() {
						return agent.Setup{Tools: []string{}}, nil
					}
					return failing(ctx, turn)
				}
				p := w.start(a)
				_, err := w.call(p, "go")
				is(w, err, legion.ErrDeferred)
				equal(w, "requests", len(model.Requests()), 0)
				equal(w, "failures", len(w.events(p, "a", "hook_failed")), 4)
				contains(w, *w.show(p, "a").LastError, "prepare failed", cause)
				contains(w, w.hookNotes(p, "a"), "Prepare failed, and the run is put off", cause)
				contains(w, w.log.String(), "run deferred", "prepare failed")

				isMended.Store(true)
				w.pass(time.Minute)
				equal(w, "the reply", w.wait(p).Text, "ok")
				equal(w, "offered", offeredIn(lastRequest(model)), nil)
				equal(w, "the last error", w.show(p, "a").LastError, nil)
			})
		})
	}
}

func TestACancelEndsATurnWhosePrepareHangs(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(preparedBy(testAgent(saysOK()), func(ctx context.Context, _ agent.Turn) (agent.Setup, error) {
			<-ctx.Done()
			return agent.Setup{}, ctx.Err()
		}))
		w.cast(p, "go")
		began := time.Now()
		is(w, p.Cancel(w.ctx, "a"), nil)
		_, err := p.Wait(w.ctx, "a", 1)
		is(w, err, legion.ErrCancelled)
		equal(w, "it ended before the timeout", time.Since(began) < 30*time.Second, true)
	})
}

func TestAnApprovalDoesNotRunAToolThatWasTakenAwayMeanwhile(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", nil, agent.NeedsApproval())
		tools := []string{"refund"}
		p := w.start(preparedBy(testAgent(callThenEcho("refund"), refund.Tool),
			func(context.Context, agent.Turn) (agent.Setup, error) { return agent.Setup{Tools: tools}, nil }))
		request := must(w.call(p, "go")).Pending[0]
		tools = []string{}
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		contains(w, w.wait(p).Text, "not among the tools")
		equal(w, "refunds", refund.count(), 0)
	})
}

func TestACallThatMayHaveRunStaysInDoubtWhenItsToolIsTakenAway(t *testing.T) {
	inWorld(t, func(w *world) {
		ship := newProbe("ship", hangFirst, agent.AtLeastOnce())
		a := testAgent(callThenEcho("ship"), ship.Tool)
		first := w.start(preparedBy(a, allowing("ship")))
		w.cast(first, "go")
		w.lose(first)

		second := w.start(preparedBy(a, allowing()))
		w.pass(time.Minute)
		equal(w, "the wait", w.wait(second).Pending[0].Kind, agent.WaitInDoubt)
		reply, _ := second.Resume(w.ctx, "a")
		equal(w, "the wait after a resume", reply.Pending[0].Kind, agent.WaitInDoubt)
		equal(w, "attempts", ship.count(), 1)
	})
}

func TestABackgroundTaskAsksPrepareBeforeItIsTriedAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		busy := func(context.Context, int) (string, error) { return "", agent.TryLater(errors.New("busy"), time.Hour) }
		export := newProbe("export", busy, agent.Background(), agent.Retry(agent.RetryPolicy{}))
		a := testAgent(at.Script(at.Call("export", "{}"), at.Say("started"), at.Echo()), export.Tool)
		first := w.start(preparedBy(a, allowing("export")))
		must(w.call(first, "go"))
		w.lose(first)

		second := w.start(preparedBy(a, allowing()))
		w.pass(2 * time.Hour)
		contains(w, must(second.Wait(w.ctx, "a", 2)).Text, "not among the tools")
		equal(w, "attempts", export.count(), 1)
	})
}

func TestAProcessThatLacksPrepareLeavesTheTurnToOneThatHasIt(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", nil, agent.NeedsApproval())
		old := testAgent(callThenEcho("refund"), refund.Tool)
		first := w.start(preparedBy(old, allowing("refund")))
		request := must(w.call(first, "go")).Pending[0]
		w.lose(first)

		checks := must(legion.Config{Store: w.store, Agents: []*agent.Agent{old}}.CheckOpenRuns(w.ctx))
		contains(w, asJSON(checks), "the open turn began with prepare, which is no longer defined")
		lacking := w.start(old)
		is(w, lacking.Approve(w.ctx, "a", request.ID), nil)
		w.pass(time.Minute)
		contains(w, *w.show(lacking, "a").LastError, `waiting for a process that has the hook "prepare"`)
		w.pass(time.Hour)
		contains(w, *w.show(lacking, "a").LastError, "define it again, or cancel the turn")
		equal(w, "refunds", refund.count(), 0)

		w.lose(lacking)
		second := w.start(preparedBy(old, allowing("refund")))
		w.pass(time.Hour)
		equal(w, "the reply", w.wait(second).Text, "ok")
	})
}

func TestDelegationIsNoWayRoundASetup(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", nil)
		clerk := &agent.Agent{Name: "clerk", Model: at.Say("the platform's model"), Tools: []agent.Tool{refund.Tool}}
		flow := workflow.New("flow", func(w *workflow.Context, _ struct{}) (string, error) {
			_, refusal := workflow.Call[string](w, refund.Tool, struct{}{})
			said, err := workflow.Ask[string](w, clerk, "refund")
			return fmt.Sprint(refusal, " / ", said), err
		}, workflow.Asks(clerk))
		tenants := at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if last := req.Messages[len(req.Messages)-1]; last.Role == agent.RoleUser {
				return at.Call(last.Content, "{}")(ctx, req)
			}
			return at.Echo()(ctx, req)
		})
		a := testAgent(nil, refund.Tool, flow.Tool("Run it."))
		a.Prepare = func(context.Context, agent.Turn) (agent.Setup, error) {
			return agent.Setup{Model: tenants, Tools: []string{"flow"}}, nil
		}
		p := w.startWith(legion.Config{Agents: []*agent.Agent{a}, Workflows: []workflow.Definition{flow}})
		contains(w, must(w.call(p, "flow")).Text,
			`"refund" is not allowed in the turn that started this workflow`, `"refund" is not among the tools`)
		equal(w, "refunds", refund.count(), 0)
	})
}

func TestASnippetIsShownAndCanCallOnlyTheAllowedTools(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		look, refund := newProbe("look", nil), newProbe("refund", nil)
		model := at.Script(at.RunCode(`await tools.look({}); await tools["re" + "fund"]({})`, false), at.Echo())
		p := w.start(preparedBy(coder(code, model, look.Tool, refund.Tool), allowing("look")))
		must(w.call(p, "go"))
		equal(w, "calls", []int{look.count(), refund.count()}, []int{1, 0})
		contains(w, lastRequest(model).Instructions, "look(")
		lacks(w, lastRequest(model).Instructions, "refund")
	})
}

func TestLimitsOnCostHoldForAModelThatPrepareBrings(t *testing.T) {
	inWorld(t, func(w *world) {
		spends := at.Step(func(context.Context, agent.Request) (agent.Response, error) {
			return agent.Response{Text: "ok", Usage: agent.Usage{InputTokens: 1e6}}, nil
		})
		priced := preparedBy(&agent.Agent{Name: "priced", MaxTurnCost: 5}, bringing(keyedModel{Model: spends}))
		unpriced := preparedBy(&agent.Agent{Name: "unpriced", MaxTurnCost: 5}, bringing(spends))
		p := w.startWith(legion.Config{
			Agents: []*agent.Agent{priced, unpriced},
			Prices: map[string]agent.Price{"own:large": {Input: 2}},
		})
		equal(w, "the cost", *must(p.NewAgent("priced").Call(w.ctx, "go")).Usage.CostUSD, 2.0)
		reply, err := p.NewAgent("unpriced").Call(w.ctx, "go")
		is(w, err, legion.ErrFailed)
		contains(w, reply.Error, "has no price")
	})
}

func TestAReplayUsesTheRecordedSetupAndSendsATenantsTurnToNoOtherModel(t *testing.T) {
	inWorld(t, func(w *world) {
		own := at.Script(at.Call("refund", "{}"), at.Echo())
		a := testAgent(own, newProbe("look", nil).Tool, newProbe("refund", nil).Tool)
		a.Prepare = func(_ context.Context, turn agent.Turn) (agent.Setup, error) {
			setup := agent.Setup{Instructions: "Serve " + turn.Tenant, Tools: []string{"look"}}
			if turn.Tenant == "gold" {
				setup.Model = saysOK()
			}
			return setup, nil
		}
		p := w.start(a)
		free := must(w.call(p, "go", ofTenant("free")))
		gold := must(w.call(p, "private", ofTenant("gold")))
		replay := func(id string) legion.Replay {
			file := filepath.Join(w.TempDir(), "case.json")
			is(w, must(p.Case(w.ctx, id)).Save(file), nil)
			return must(legion.Config{Agents: []*agent.Agent{a}}.Replay(w.ctx, legion.CaseFiles(file), online)).Runs[0]
		}
		run := replay(free.AgentID)
		replaysAlike(w, run)
		equal(w, "changes", run.Changes, nil)
		asked := lastRequest(own)
		equal(w, "the replay's request", []any{len(own.Requests()), asked.Instructions, offeredIn(asked)},
			[]any{4, "Serve free", []string{"look"}})

		contains(w, fmt.Sprint(replay(gold.AgentID).Err()), "it is up to prepare")
		equal(w, "requests to the agent's own model", len(own.Requests()), 4)
	})
}

// BenchmarkATurn shows what Prepare adds to a turn of an agent with 50 tools, for 10,000 tenants.
func BenchmarkATurn(b *testing.B) {
	type order struct{ ID, Reason string }
	plain := testAgent(saysOK())
	var names []string
	for i := range 50 {
		names = append(names, fmt.Sprint("tool", i))
		run := func(context.Context, order) (order, error) { return order{}, nil }
		plain.Tools = append(plain.Tools, agent.Func(names[i], strings.Repeat("Does it. ", 20), run, agent.ReadOnly()))
	}
	prepared := preparedBy(plain, func(_ context.Context, turn agent.Turn) (agent.Setup, error) {
		return agent.Setup{Instructions: "Serve " + turn.Tenant, Model: saysOK(), Tools: names[1:]}, nil
	})
	inCode := *prepared
	inCode.Code = &agent.Code{Sandbox: sharedSandbox()}
	agents := map[string]*agent.Agent{"plain": plain, "prepared": prepared, "prepared in code mode": &inCode}
	for name, a := range agents {
		b.Run(name, func(b *testing.B) {
			rt := must(legion.Start(b.Context(), legion.Config{Store: memory.New(), Agents: []*agent.Agent{a}}))
			defer rt.Close()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(rt.NewAgent("test").Call(b.Context(), "go", ofTenant(fmt.Sprint("tenant", i%10_000))))
			}
		})
	}
}

func TestAToolThatIsTakenAwayDuringAWaitDoesNotRunThoughTheRunStaysInMemory(t *testing.T) {
	busy := func(context.Context, int) (string, error) {
		return "", agent.TryLater(errors.New("busy"), 2*time.Second)
	}
	slow := func(context.Context, int) (string, error) {
		time.Sleep(10 * time.Second)
		return "ok", nil
	}
	retried := agent.Retry(agent.RetryPolicy{})
	for name, c := range map[string]struct {
		options  []agent.ToolOption
		called   string
		attempts int
	}{
		"an approval":             {[]agent.ToolOption{agent.NeedsApproval()}, "pay", 0},
		"a sub-agent's approval":  {[]agent.ToolOption{agent.NeedsApproval()}, "clerk", 0},
		"a retry":                 {[]agent.ToolOption{retried}, "pay", 1},
		"a sub-agent's retry":     {[]agent.ToolOption{retried}, "clerk", 1},
		"a background task's try": {[]agent.ToolOption{retried, agent.Background()}, "pay", 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				pay := newProbe("pay", busy, c.options...)
				both := at.Together(at.Call(c.called, `{"task":"Pay."}`), at.Call("slow", "{}"))
				a := testAgent(at.Script(both, at.Say("done"), at.Say("done")), pay.Tool, newProbe("slow", slow).Tool)
				a.Agents = []*agent.Agent{{Name: "clerk", Model: callThenEcho("pay"), Tools: []agent.Tool{pay.Tool}}}
				var isTakenAway atomic.Bool
				a.Prepare = func(context.Context, agent.Turn) (agent.Setup, error) {
					if isTakenAway.Load() {
						return agent.Setup{Tools: []string{"slow", "clerk"}}, nil
					}
					return agent.Setup{}, nil
				}
				p := w.start(a)
				w.cast(p, "go")
				w.pass(time.Second)
				isTakenAway.Store(true)
				if c.attempts == 0 {
					is(w, p.Approve(w.ctx, "a", w.show(p, "a").Pending[0].ID), nil)
				}
				w.pass(time.Minute)
				equal(w, "attempts", pay.count(), c.attempts)
				contains(w, w.journalText(p, "a"), "done", "is not among the tools")
			})
		})
	}
}
