package runtime_test

import (
	"context"
	"strings"
	"testing"
	"time"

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

func TestTheModelIsToldOfAWorkflowThatACancelDidNotUndo(t *testing.T) {
	for name, tc := range map[string]struct {
		rest func(*workflow.Context) error
		want []string
	}{
		"it was in its last step": {
			rest: func(*workflow.Context) error { return nil },
			want: []string{"workflow refund", "nothing was undone", "refunded"},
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
