package runtime_test

import (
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
		root := &agent.Agent{Name: "test", Model: agenttest.Call("helper", `{"task":"Go."}`), Agents: []*agent.Agent{helper}}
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
