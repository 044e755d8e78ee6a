package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store/memory"
)

// onRealTime is inWorld for tests that use the sandbox, whose worker processes a fake clock cannot wait for.
func onRealTime(t *testing.T, test func(w *world, code *agent.Code)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	test(&world{T: t, ctx: ctx, store: memory.New()}, &agent.Code{Sandbox: sharedSandbox()})
}

var sharedSandbox = sync.OnceValue(func() *sandbox.Sandbox { return sandbox.New() })

func coder(code *agent.Code, model agent.Model, tools ...agent.Tool) *agent.Agent {
	a := testAgent(model, tools...)
	a.Code = code
	return a
}

// startBrief starts a process whose Close interrupts its steps at once.
func (w *world) startBrief(a *agent.Agent) *process {
	return w.startWith(legion.Config{Agents: []*agent.Agent{a}, ShutdownGrace: time.Millisecond})
}

func TestASnippetLoopsOverToolsAndSubAgentsInOneModelCall(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		double := agent.Func("double", "Double a number.",
			func(_ context.Context, in struct{ N int }) (int, error) { return 2 * in.N, nil })
		model := at.Script(at.RunCode(`
			const doubled = await Promise.all([1, 2, 3].map(N => tools.double({N})));
			await sleep(1);
			({doubled, said: await tools.echo({task: "hello"})})`, true))
		a := coder(code, model, double)
		a.Agents = []*agent.Agent{{Name: "echo", Model: at.Echo()}}
		p := w.start(a)
		equal(w, "reply", must(w.call(p, "go")).Text, `{"doubled":[2,4,6],"said":"hello"}`)
		request := lastRequest(model)
		equal(w, "tools offered", []any{len(request.Tools), request.Tools[0].Name}, []any{1, "run_code"})
		contains(w, request.Instructions, "Double a number.", "echo(")
		equal(w, "roles", roles(w.show(p, "a")), []agent.Role{"user", "assistant", "tool", "assistant"})
		equal(w, "calls journaled", len(w.events(p, "a", "call_made")), 5)
	})
}

func TestACallBeforeAnApprovalRunsOnceAcrossARestart(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		look, refund := newProbe("look", nil), newProbe("refund", nil, agent.AtMostOnce(), agent.NeedsApproval())
		a := coder(code, at.Script(at.RunCode(`
			const nonce = [Math.random(), Date.now()];
			await tools.look({nonce});
			console.log("looked");
			await tools.refund({nonce: [Math.random(), Date.now()]}) +
				await tools.ask_human({question: "More?"})`, false), at.Echo()), look.Tool, refund.Tool)
		a.AskHuman = true
		first := w.start(a)
		request := onlyPending(w, must(w.call(first, "go")).Pending, agent.WaitApproval)
		is(w, first.Close(), nil)
		p := w.start(a)
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		is(w, p.Answer(w.ctx, "a", onlyPending(w, w.wait(p).Pending, agent.WaitQuestion).ID, " no"), nil)
		equal(w, "reply", strings.TrimSpace(w.wait(p).Text), "ok no\n\nLog:\nlooked")
		equal(w, "calls", []int{look.count(), refund.count()}, []int{1, 1})
	})
}

func TestAReplayGivesBranchesTheirOwnResultsAndARaceItsWinner(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		// The slow call ends only once the fast branch has made its second call.
		second, stuck := make(chan struct{}), make(chan struct{})
		slow := newProbe("slow", func(context.Context, int) (string, error) { <-second; return "slow", nil })
		fast := newProbe("fast", func(_ context.Context, n int) (string, error) {
			if n == 2 {
				close(second)
			}
			return "fast", nil
		})
		last := newProbe("last", func(ctx context.Context, n int) (string, error) {
			if n == 1 {
				close(stuck)
			}
			return hangFirst(ctx, n)
		}, agent.AtLeastOnce())
		a := coder(code, at.Script(at.RunCode(`
			const s = tools.slow(), f = tools.fast();
			const winner = Promise.race([s, f]);
			const both = await Promise.all([s.then(r => r + "!"), f.then(async r => r + await tools.fast())]);
			await tools.last({winner: await winner});
			[await winner, ...both]`, true)), slow.Tool, fast.Tool, last.Tool)
		first := w.startBrief(a)
		must(first.Agent("test", "a").Cast(w.ctx, "go"))
		<-stuck
		is(w, first.Close(), nil)
		equal(w, "reply", w.wait(w.start(a)).Text, `["fast","slow!","fastfast"]`)
		equal(w, "calls", []int{slow.count(), fast.count(), last.count()}, []int{1, 2, 2})
	})
}

func TestALongSleepLetsTheRunGo(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		p := w.start(coder(code, at.Script(at.RunCode(`await sleep(3 * 24 * 3600e3)`, false))))
		timer := onlyPending(w, must(w.call(p, "go")).Pending, agent.WaitTimer)
		s := w.show(p, "a")
		equal(w, "state",
			[]any{s.Status, s.Owner, s.WakeAt.Equal(timer.Until), timer.Until.Sub(timer.Since).Round(time.Hour)},
			[]any{legion.Waiting, "", true, 72 * time.Hour})
	})
}

func TestWhatGoesWrongInASnippetIsAnErrorThatTheModelCanActOn(t *testing.T) {
	for name, c := range map[string]struct {
		step at.Step
		says []string
	}{
		"syntax":        {at.RunCode("1;\nconst = ;", false), []string{"SyntaxError", "line 2"}},
		"unknown tool":  {at.RunCode("await tools.wrk()", false), []string{"wrk", "work"}},
		"bad arguments": {at.RunCode("await tools.work([1])", false), []string{"work"}},
		"endless loop": {at.RunCode("await tools.work({n: 1}); for (;;);", false), []string{
			"Do not repeat",
			`work({"n":1}) done: "ok"`,
		}},
		"direct call":   {at.Call("work", "{}"), []string{"run_code"}},
		"no code":       {at.Call("run_code", "{}"), []string{"against the schema"}},
		"empty final":   {at.RunCode("let x", true), []string{"no result"}},
		"guard refuses": {at.RunCode("await tools.work() // refuse", false), []string{"refused: not today"}},
		"guard panics":  {at.RunCode("await tools.work() // panic", false), []string{"refused: panic"}},
	} {
		t.Run(name, func(t *testing.T) {
			onRealTime(t, func(w *world, code *agent.Code) {
				if name == "endless loop" {
					code.Timeout = 2 * time.Second
				}
				code.Guard = func(_ context.Context, code string) error {
					if strings.HasSuffix(code, "panic") {
						panic("boom")
					} else if strings.HasSuffix(code, "refuse") {
						return errors.New("not today")
					}
					return nil
				}
				work, model := newProbe("work", nil), at.Script(c.step, at.Echo())
				contains(w, must(w.call(w.start(coder(code, model, work.Tool)), "go")).Text, c.says...)
				equal(w, "is error", lastRequest(model).Messages[2].IsError, true)
				equal(w, "ran", work.count() > 0, name == "endless loop")
			})
		})
	}
}

func TestWhenASnippetEndsItsCallsAreAwaitedWithdrawnOrLeftInDoubt(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		unawaited := newProbe("unawaited", nil, agent.AtMostOnce())
		gated := newProbe("gated", nil, agent.NeedsApproval())
		lost := newProbe("lost", failFirst(errors.New("504")), agent.AtMostOnce())
		model := at.Script(
			at.RunCode(`tools.unawaited(); tools.gated(); tools.lost(); sleep(1e8); "over"`, false),
			at.RunCode("await tools.lost()", false),
			at.Echo(),
		)
		reply := must(w.call(w.start(coder(code, model, unawaited.Tool, gated.Tool, lost.Tool)), "go"))
		contains(w, lastRequest(model).Messages[2].Content, "over", "gated({}) error: not run",
			"lost({}) outcome unknown")
		contains(w, reply.Text, "a person must settle")
		onlyPending(w, reply.Pending, agent.WaitInDoubt)
		equal(w, "calls", []int{unawaited.count(), gated.count(), lost.count()}, []int{1, 0, 1})
	})
}

func TestAReplayedSnippetStillReportsTheCallsThatItDidNotWaitFor(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		gated := newProbe("gated", nil, agent.NeedsApproval())
		a := coder(code, at.Script(at.RunCode(`tools.gated(); tools.worker({task: "x"}); "over"`, false), at.Echo()),
			gated.Tool)
		a.Agents = []*agent.Agent{worker(gated.Tool)}
		request := onlyPending(w, must(w.call(w.start(a), "go")).Pending, agent.WaitApproval)
		p := w.start(a)
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		contains(w, w.wait(p).Text, "over", "gated({}) error: not run", `worker({"task":"x"}) done: "ok"`)
	})
}

func TestVariablesLastForTheirScope(t *testing.T) {
	for scope, want := range map[agent.BindingScope][]string{
		agent.ScopeIteration:    {"undefined", "undefined"},
		agent.ScopeTurn:         {"object", "undefined"},
		agent.ScopeConversation: {"object", "object"},
	} {
		t.Run(string(scope), func(t *testing.T) {
			onRealTime(t, func(w *world, code *agent.Code) {
				code.BindingScope = scope
				a := coder(code, at.Script(
					at.RunCode("const kept = {n: 1}", false),
					at.RunCode("typeof kept", true),
					at.RunCode("typeof kept", true),
				))
				first, p := w.start(a), w.start(a)
				equal(w, "replies", []string{must(w.call(first, "1")).Text, must(w.call(p, "2")).Text}, want)
				if scope == agent.ScopeConversation {
					equal(w, "bindings", w.show(p, "a").Conversation.Bindings,
						map[string]json.RawMessage{"kept": []byte(`{"n":1}`)})
				}
			})
		})
	}
}

// fickle is a sandbox that changes the code, or loses the script, each time that it opens one.
type fickle struct {
	agent.Sandbox
	opens  atomic.Int64
	change func(opens int64, s agent.Snippet) agent.Script
}

func (f *fickle) Open(s agent.Snippet) agent.Script { return f.change(f.opens.Add(1), s) }

// fragile is a script that is lost when it is first fed a result.
type fragile struct{ agent.Script }

func (f fragile) Advance(ctx context.Context, s []agent.Settlement) (agent.Progress, error) {
	if len(s) > 0 {
		return agent.Progress{}, errors.New("its worker was killed")
	}
	return f.Script.Advance(ctx, s)
}

func TestALostScriptIsReplayedAndOneThatDivergesStops(t *testing.T) {
	for name, c := range map[string]struct{ from, to, says string }{
		"the same":  {"", "", "okok"},
		"different": {"n: 1", "n: 9", `call 1 was work({"n":9}) instead of work({"n":1})`},
	} {
		t.Run(name, func(t *testing.T) {
			onRealTime(t, func(w *world, code *agent.Code) {
				change := func(opens int64, s agent.Snippet) agent.Script {
					if opens == 1 {
						return fragile{sharedSandbox().Open(s)}
					}
					s.Code = strings.Replace(s.Code, c.from, c.to, 1)
					return sharedSandbox().Open(s)
				}
				code.Sandbox = &fickle{Sandbox: sharedSandbox(), change: change}
				work := newProbe("work", nil)
				p := w.start(coder(code,
					at.Script(at.RunCode("await tools.work({n: 1}) + await tools.work({n: 2})", false), at.Echo()),
					work.Tool))
				contains(w, must(w.call(p, "go")).Text, c.says)
				equal(w, "calls", work.count(), map[bool]int{true: 2, false: 1}[c.from == ""])
			})
		})
	}
}

func TestASnippetWhoseArgumentsWereMendedIsReplayed(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		tag := agent.Func("tag", "", func(_ context.Context, in struct{ Tags []string }) ([]string, error) {
			return in.Tags, nil
		}, agent.NeedsApproval())
		a := coder(code, at.Script(at.RunCode(`await tools.tag({Tags: '["late"]'})`, true)), tag)
		first := w.start(a)
		request := onlyPending(w, must(w.call(first, "go")).Pending, agent.WaitApproval)
		equal(w, "what is approved", string(request.Arguments), `{"Tags":["late"]}`)
		is(w, first.Close(), nil)
		p := w.start(a)
		is(w, p.Approve(w.ctx, "a", request.ID), nil)
		equal(w, "result", string(w.wait(p).Result), `["late"]`)
	})
}

func TestASnippetCannotFillTheProcessWithResultsThatItDoesNotKeep(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		page := strings.Repeat("x", 100_000)
		read := newProbe("read", func(context.Context, int) (string, error) { return page, nil })
		model := at.Script(
			at.RunCode(`for (;;) await tools.read({})`, false),
			at.RunCode(`(await tools.read({})).length`, true))
		p := w.startLimited(legion.Limits{MemoryBytes: 4_000_000, ResultBytes: 200_000}, coder(code, model, read.Tool))
		equal(w, "reply", must(w.call(p, "go")).Text, "100000")
		contains(w, w.show(p, "a").Conversation.Messages[2].Content, "over the limit of 1000000 bytes")
		equal(w, "reads", read.count(), 10+1)
	})
}
