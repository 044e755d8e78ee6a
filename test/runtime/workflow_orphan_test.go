package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/workflow"
)

// These are about a workflow that outlives the cancelled turn of the agent that called it.

func TestAWorkflowThatOutlivesASubAgentStillWaitsForItsChild(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		render := newProbe("render", nil, agent.Later())
		child := workflow.New("child", func(c *workflow.Context, _ struct{}) (string, error) {
			_ = d.do(c, "inner")
			_, _ = workflow.Call[string](c, render.Tool, nil)
			return "", workflow.Sleep(c, time.Hour)
		})
		parent := workflow.New("parent", func(c *workflow.Context, _ struct{}) (string, error) {
			_ = d.do(c, "outer")
			return workflow.Child(c, child, struct{}{})
		})
		helper := &agent.Agent{Name: "helper", Model: callThenEcho("parent"), Tools: []agent.Tool{parent.Tool("Go.")}}
		root := testAgent(agenttest.Call("helper", `{"task":"Go."}`))
		root.Agents = []*agent.Agent{helper}
		p := w.deploy(parent, child, root)
		w.cast(p, "Go.")
		is(w, p.Cancel(w.ctx, "a"), nil)
		w.lose(p)

		p = w.deploy(parent, child, root)
		is(w, w.complete(p, render.seen()[0].Key, `"done"`), nil)
		w.pass(time.Minute)
		d.are(w, "outer", "inner", "undo inner", "undo outer")
		lacks(w, w.log.String(), "sub-agent lost")
	})
}

func TestCompensationsGoOnWhileTheCallersNextTurnHasFailed(t *testing.T) {
	for name, crashes := range map[string]bool{"in one process": false, "across a crash": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var d deeds
				var modelCalls atomic.Int32
				void := newProbe("void", func(_ context.Context, attempt int) (string, error) {
					if attempt == 1 {
						return "", errors.New("the carrier is down")
					}
					return "voided", nil
				}, agent.AtLeastOnce(), agent.Retry(agent.RetryPolicy{Backoff: time.Minute, MaxBackoff: time.Minute}))
				release := newProbe("release", taking(10*time.Second), agent.ReadOnly())
				order := workflow.New("order", func(c *workflow.Context, _ struct{}) (string, error) {
					_ = d.do(c, "reserve")
					c.CallOnFailure(release.Tool, nil)
					c.CallOnFailure(void.Tool, nil)
					return "", workflow.Sleep(c, time.Hour)
				})
				model := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
					if modelCalls.Add(1) == 1 {
						return agenttest.Call("order", `{}`)(ctx, req)
					}
					return agent.Response{}, &agent.ModelError{Err: errors.New("no such key")}
				})
				shop := testAgent(model, order.Tool("Order."))
				p := w.deploy(order, shop)
				w.cast(p, "Order it.")
				is(w, p.Cancel(w.ctx, "a"), nil)
				_, err := w.call(p, "Is it cancelled?")
				is(w, err, legion.ErrFailed)
				d.are(w, "reserve")
				callsBefore := modelCalls.Load()

				for waited := 0; release.count() == 0 && waited < 100; waited++ {
					w.pass(time.Second)
				}
				equal(w, "the attempts at the second compensation", release.count(), 1)
				if crashes {
					w.lose(p)
					p = w.deploy(order, shop)
				}
				w.pass(5 * time.Minute)
				d.are(w, "reserve", "undo reserve")
				equal(w, "the status", w.show(p, "a").Status, legion.Failed)
				equal(w, "the model's calls", modelCalls.Load(), callsBefore)
			})
		})
	}
}

func TestTheModelIsToldWhatTheChildrenOfACancelledWorkflowHadDone(t *testing.T) {
	inWorld(t, func(w *world) {
		child := workflow.New("child", func(c *workflow.Context, _ struct{}) (string, error) {
			_ = workflow.Do(c, "print label", func(context.Context) error { return nil })
			c.OnFailure("void label", func(context.Context) error { return nil }, agent.NeedsApproval())
			return "", workflow.Sleep(c, time.Hour)
		})
		parent := workflow.New("parent", func(c *workflow.Context, _ struct{}) (string, error) {
			return workflow.Child(c, child, struct{}{})
		})
		model := agenttest.Script(agenttest.Call("parent", `{}`), agenttest.Say("Not yet."))
		p := w.deploy(parent, child, testAgent(model, parent.Tool("Go.")))
		w.cast(p, "Go.")
		is(w, p.Cancel(w.ctx, "a"), nil)
		must(w.call(p, "Is it undone?"))
		contains(w, string(must(json.Marshal(lastRequest(model).Messages))), "print label({}) by child: done")
	})
}

func TestTheModelIsToldHowACancelledWorkflowEnded(t *testing.T) {
	for name, tc := range map[string]struct {
		rest func(*workflow.Context) error
		want []string
	}{
		"it was in its last step": {
			rest: func(*workflow.Context) error { return nil },
			want: []string{"workflow refund", "nothing was undone", "refunded"},
		},
		"it was undone": {
			rest: func(c *workflow.Context) error {
				c.OnFailure("take back", func(context.Context) error { return nil })
				return workflow.Sleep(c, time.Hour)
			},
			want: []string{"workflow refund", "its compensations have run", "take back({}) by refund: done"},
		},
		"a compensation was given up": {
			rest: func(c *workflow.Context) error {
				c.OnFailure("void", func(context.Context) error { return nil },
					agent.NeedsApproval(), agent.ApprovalTimeout(time.Second))
				return workflow.Sleep(c, time.Hour)
			},
			want: []string{"workflow refund", "not undone: void"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				pay := newProbe("pay", taking(time.Second))
				refund := workflow.New("refund", func(c *workflow.Context, _ struct{}) (string, error) {
					_, _ = workflow.Call[string](c, pay.Tool, nil)
					return "refunded", tc.rest(c)
				})
				var seen strings.Builder
				model := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
					if len(req.Messages) == 1 {
						return agenttest.Call("refund", `{}`)(ctx, req)
					}
					for _, m := range req.Messages {
						seen.WriteString(m.Content)
					}
					return agent.Response{Text: "Noted."}, nil
				})
				p := w.deploy(refund, testAgent(model, refund.Tool("Refund.")))
				w.cast(p, "Refund it.")
				is(w, p.Cancel(w.ctx, "a"), nil)
				w.pass(time.Minute)
				must(w.call(p, "Was it refunded?"))
				contains(w, seen.String(), tc.want...)
			})
		})
	}
}
