package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/workflow"
)

func (w *world) complete(p *process, key, result string) error {
	_, err := p.Complete(w.ctx, key, legion.Completion{Result: json.RawMessage(result)})
	return err
}

func TestACallWaitsAcrossRestartsForItsResult(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", nil, agent.Later())
		helper := &agent.Agent{Name: "helper", Model: callThenEcho("render"), Tools: []agent.Tool{render.Tool}}
		model := agenttest.Script(agenttest.Call("helper", `{"task":"Render."}`), agenttest.Echo())
		a := &agent.Agent{Name: "test", Model: model, Agents: []*agent.Agent{helper}}
		p := w.start(a)
		request := must(w.call(p, "Go.")).Pending[0]
		key := render.seen()[0].Key
		equal(w, "the wait", []any{request.Kind, request.Key, request.Until.Sub(request.Since)},
			[]any{agent.WaitResult, key, 24 * time.Hour})
		state := w.show(p, "a")
		equal(w, "the summary", []any{state.Owner, state.Requests, state.WaitsFor},
			[]any{"", 0, "the result of render"})
		w.lose(p)

		p = w.start(a)
		is(w, w.complete(p, key+"0", `1`), legion.ErrSettled)
		is(w, w.complete(p, "0"+key[1:2]+"f"+key[3:], `1`), legion.ErrNotFound)
		is(w, w.complete(p, "render", `1`), legion.ErrNotFound)
		is(w, w.complete(p, key, `{`), legion.ErrInvalid)
		is(w, w.complete(p, key, ``), legion.ErrInvalid)
		is(w, w.complete(p, key, `{"url": "a.mp4", "size": 1}`), nil)
		contains(w, w.wait(p).Text, "a.mp4")
		is(w, w.complete(p, key, `{"size":1,"url":"a.mp4"}`), nil)
		is(w, w.complete(p, key, `{"url":"b.mp4"}`), legion.ErrSettled)
		equal(w, "calls", render.count(), 1)
	})
}

func TestAResultMayOvertakeTheAcknowledgement(t *testing.T) {
	for name, then := range map[string]error{"which comes": nil, "which is lost": agent.NoAnswer(errors.New("502"))} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var p *process
				render := newProbe("render", func(ctx context.Context, _ int) (string, error) {
					is(w, w.complete(p, agent.CallFrom(ctx).Key, `"quick"`), nil)
					time.Sleep(time.Second)
					return "accepted", then
				}, agent.Later())
				p = w.start(testAgent(callThenEcho("render"), render.Tool))
				equal(w, "the reply", must(w.call(p, "Go.")).Text, "quick")
				w.pass(time.Minute)
				equal(w, "the status", w.show(p, "a").Status, legion.Idle)
				lacks(w, w.log.String(), "WARN")
			})
		})
	}
}

func TestALateAcknowledgementIsNotTakenForTheResult(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", func(context.Context, int) (string, error) {
			time.Sleep(90 * time.Second)
			return "accepted", nil
		}, agent.Later())
		p := w.start(testAgent(callThenEcho("render"), render.Tool))
		equal(w, "the wait after a minute", must(w.call(p, "Go.")).Pending[0].Kind, agent.WaitInDoubt)
		w.pass(time.Minute)
		request := w.wait(p).Pending[0]
		equal(w, "the wait after the acknowledgement", request.Kind, agent.WaitResult)
		is(w, w.complete(p, request.Key, `"done"`), nil)
		equal(w, "the reply", w.wait(p).Text, "done")
	})
}

func TestAResultThatDoesNotComeInTimeIsNoAnswer(t *testing.T) {
	retry := agent.Retry(agent.RetryPolicy{Attempts: 2})
	for name, tc := range map[string]struct {
		options []agent.ToolOption
		calls   int
		inDoubt int
	}{
		"not stated":            {calls: 1, inDoubt: 1},
		"read_only":             {options: []agent.ToolOption{agent.ReadOnly()}, calls: 1},
		"at_least_once":         {options: []agent.ToolOption{agent.AtLeastOnce()}, calls: 1, inDoubt: 1},
		"at_least_once retried": {options: []agent.ToolOption{agent.AtLeastOnce(), retry}, calls: 2, inDoubt: 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				render := newProbe("render", nil, append(tc.options, agent.Later(), agent.Timeout(2*time.Minute))...)
				p := w.start(testAgent(callThenEcho("render"), render.Tool))
				w.cast(p, "Go.")
				w.pass(5 * time.Minute)
				equal(w, "calls and doubts", []int{render.count(), w.show(p, "a").InDoubt}, []int{tc.calls, tc.inDoubt})
				err := w.complete(p, render.seen()[0].Key, `"at last"`)
				if tc.inDoubt == 0 {
					is(w, err, legion.ErrSettled)
					contains(w, w.wait(p).Text, "no result was posted within 2m0s")
				} else {
					equal(w, "the reply", w.wait(p).Text, "at last")
				}
			})
		})
	}
}

func TestAnErrorThatIsPostedIsAnErrorInAnswer(t *testing.T) {
	fail := func(w *world, p *process, key string) {
		must(p.Complete(w.ctx, key, legion.Completion{Error: "out of ink"}))
	}
	t.Run("which the model gets, and may repeat under a new key", func(t *testing.T) {
		inWorld(t, func(w *world) {
			render := newProbe("render", nil, agent.Later(), agent.AtLeastOnce())
			model := agenttest.Script(agenttest.Call("render", "{}"), agenttest.Call("render", "{}"), agenttest.Echo())
			p := w.start(testAgent(model, render.Tool))
			first := must(w.call(p, "Go.")).Pending[0].Key
			fail(w, p, first)
			second := w.wait(p).Pending[0].Key
			fail(w, p, first)
			is(w, w.complete(p, second, `"done"`), nil)
			equal(w, "the reply", w.wait(p).Text, "done")
			contains(w, lastRequest(model).Messages[2].Content, "out of ink")
		})
	})
	t.Run("which leaves an at-most-once call in doubt", func(t *testing.T) {
		inWorld(t, func(w *world) {
			render := newProbe("render", nil, agent.Later(), agent.AtMostOnce())
			p := w.start(testAgent(callThenEcho("render"), render.Tool))
			key := must(w.call(p, "Go.")).Pending[0].Key
			fail(w, p, key)
			request := w.wait(p).Pending[0]
			equal(w, "the wait", request.Kind, agent.WaitInDoubt)
			is(w, w.complete(p, key, `"done"`), legion.ErrSettled)
			is(w, p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Retry: true}), nil)
			equal(w, "the wait of the second run", w.wait(p).Pending[0].Kind, agent.WaitResult)
			is(w, w.complete(p, key, `"done"`), nil)
			equal(w, "the reply", w.wait(p).Text, "done")
			is(w, w.complete(p, key, `"done"`), nil)
		})
	})
}

func TestTheResultOfACancelledCallIsStillTold(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", nil, agent.Later(), agent.AtLeastOnce())
		call := agenttest.Call("render", "{}")
		model := agenttest.Script(call, call, agenttest.Echo(), agenttest.Say("Yes."))
		p := w.start(testAgent(model, render.Tool))
		key := must(w.call(p, "Go.")).Pending[0].Key
		is(w, p.Cancel(w.ctx, "a"), nil)
		synctest.Wait()
		equal(w, "requests to a person", w.show(p, "a").Requests, 0)
		contains(w, must(w.call(p, "Try again.")).Text, "not run", "is still under way")
		is(w, w.complete(p, key, `"a.mp4"`), nil)
		must(w.call(p, "Was it made?"))
		contains(w, string(must(json.Marshal(lastRequest(model).Messages))), "you will be told its result", "a.mp4")
	})
}

func TestABackgroundTaskThatIsLaterOutlastsItsProcess(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", nil, agent.Later(), agent.Background())
		model := agenttest.Script(agenttest.Call("render", "{}"), agenttest.Say("Started."), agenttest.Echo())
		p := w.start(testAgent(model, render.Tool))
		equal(w, "the first reply", must(w.call(p, "Go.")).Text, "Started.")
		w.lose(p)
		p = w.start(testAgent(model, render.Tool))
		is(w, w.complete(p, render.seen()[0].Key, `"a.mp4"`), nil)
		synctest.Wait()
		contains(w, must(p.Wait(w.ctx, "a", 2)).Text, "a.mp4")
	})
}

func TestAWorkflowsStepMayBeLater(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			submit := func(context.Context) (string, error) { return "", nil }
			first, err := workflow.Step(c, "render", submit, agent.Later())
			_, late := workflow.Step(c, "scan", submit, agent.Later(), agent.ReadOnly(), agent.Timeout(time.Minute))
			if !errors.Is(late, workflow.ErrTimeout) {
				return "", late
			}
			return first, err
		})
		p := w.deploy(f)
		w.begin(p, f)
		is(w, w.complete(p, w.wait(p).Pending[0].Key, `"a.mp4"`), nil)
		w.pass(2 * time.Minute)
		equal(w, "the result", w.wait(p).Text, "a.mp4")
	})
}
