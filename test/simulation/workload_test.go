package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
)

// effectTimeout bounds each tool call and each send.
const effectTimeout = 3 * time.Second

// agents returns the scenario's agents as process p runs them.
func (p *process) agents() []*agent.Agent {
	reconcile := agent.Reconcile(p.reconcile)
	tools := []agent.Tool{
		p.tool(plain), p.tool(panics), p.tool(task, agent.Background()), p.tool(once, agent.AtMostOnce()),
		p.tool(reconciled, agent.AtMostOnce(), reconcile), p.tool(unclear, agent.AtMostOnce(), reconcile),
		p.tool(gated, agent.AtMostOnce(), agent.NeedsApproval()),
	}
	agents := []*agent.Agent{{Name: helper}, {Name: coder, Code: &agent.Code{Sandbox: outside}}}
	for _, a := range agents {
		a.Model, a.Tools, a.Agents, a.AskHuman, a.DeliverTo = p.model(a.Code != nil), tools, agents, true, "out"
		a.MaxSubAgents, a.MaxParallelCalls = 1, 2
	}
	return agents
}

// effect does one thing outside Legion, with a fault point before it and after it.
// Like a real system, it takes no effect once its deadline has passed.
func (p *process) effect(ctx context.Context, e effect) error {
	w := p.world
	alive := p.begin(e) && p.point("before "+e.label)
	err := ctx.Err()
	if errors.Is(err, context.DeadlineExceeded) {
		w.record.with(func(int) { w.record.expired[e.label] = true })
	}
	if !alive {
		return errDead
	} else if err != nil {
		return agent.NotDone(err)
	}
	w.record.apply(e)
	time.Sleep(w.scenario.lasts(e.label))
	if !p.point("after " + e.label) {
		return errDead
	}
	return nil
}

func rootOf(label string) string { return label[:2] }

func (p *process) tool(name string, options ...agent.ToolOption) agent.Tool {
	type arguments struct {
		Label string `json:"label"`
	}
	return agent.Func(name, "", func(ctx context.Context, in arguments) (string, error) {
		err := p.effect(ctx, effect{kind: name, label: in.Label, key: agent.CallFrom(ctx).Key, root: rootOf(in.Label)})
		switch {
		case err == nil && name == panics:
			panic("a tool of the scenario")
		case err == nil && name == unclear:
			err = errors.New("the connection broke")
		}
		return resultOf(in.Label), err
	}, append(options, agent.Timeout(effectTimeout))...)
}

// reconcile says what the outside world shows now, even while the call may still be on its way.
func (p *process) reconcile(_ context.Context, key string) (agent.Verdict, error) {
	if !p.point("before the reconciler") {
		return agent.Verdict{}, errDead
	}
	if e, found := p.world.record.appliedWith(key); found {
		return agent.Verdict{Status: agent.VerdictDone, Result: fmt.Appendf(nil, "%q", resultOf(e.label))}, nil
	}
	return agent.Verdict{Status: agent.VerdictNotDone}, nil
}

const (
	kindModel = "model"
	kindSend  = "send"
)

func (p *process) channel() delivery.Channel {
	return delivery.Channel{Name: "out", Timeout: effectTimeout, Reconcile: p.reconcile, Send: func(ctx context.Context, m delivery.Message) error {
		return p.effect(ctx, effect{kind: kindSend, label: fmt.Sprint(m.AgentID, " ", m.Type, " ", m.Turn), key: m.ID})
	}}
}

// model plays the scenario. Each reply's opaque data is the name of its step.
func (p *process) model(writesCode bool) agent.Model {
	s := p.world.scenario
	return agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		label, n := position(req.Messages)
		step := fmt.Sprint(label, "#", n)
		p.world.record.saw(req.Messages)
		if err := p.effect(ctx, effect{kind: kindModel, label: step, root: rootOf(label)}); err != nil {
			return agent.Response{}, err
		}
		resp := agent.Response{Opaque: fmt.Appendf(nil, "%q", step)}
		switch steps := s.steps[label]; {
		case writesCode && n == 0 && len(steps) > 0:
			code, _ := json.Marshal(s.snippet(label))
			resp.ToolCalls = []agent.ToolCall{{ID: label, Name: "run_code", Arguments: fmt.Sprintf(`{"code":%s}`, code)}}
		case writesCode || n >= len(steps):
			resp.Text = resultOf(label)
		default:
			for _, c := range steps[n] {
				resp.ToolCalls = append(resp.ToolCalls, agent.ToolCall{ID: c.label, Name: c.tool, Arguments: c.arguments()})
			}
		}
		return resp, nil
	})
}

// position returns the label of the open turn, and how many replies it has had.
func position(messages []agent.Message) (label string, replies int) {
	for i, m := range slices.Backward(messages) {
		switch {
		case m.Role == agent.RoleAssistant:
			replies++
		case m.Role == agent.RoleUser:
			return m.Content, replies
		case m.Role == agent.RoleSystem && strings.Contains(m.Content, "has ended:"):
			return fmt.Sprint(rootOf(messages[0].Content), "report", i), replies
		}
	}
	panic("a request with no message")
}

// outside is the real sandbox, called from beyond the fake clock's bubble.
// Time stands still while it works.
var outside = &beyondBubble{work: make(chan func())}

type beyondBubble struct {
	agent.Sandbox
	work chan func()
}

func (b *beyondBubble) serve() {
	for work := range b.work {
		go work()
	}
}

// do waits on a mutex: a channel made in the bubble cannot be used outside it.
func (b *beyondBubble) do(work func()) {
	var done sync.Mutex
	done.Lock()
	b.work <- func() { defer done.Unlock(); work() }
	done.Lock()
	defer done.Unlock()
}

func (b *beyondBubble) Open(s agent.Snippet) agent.Script {
	var script scriptBeyond
	b.do(func() { script.Script = b.Sandbox.Open(s) })
	return script
}

type scriptBeyond struct{ agent.Script }

func (s scriptBeyond) Advance(_ context.Context, settled []agent.Settlement) (p agent.Progress, err error) {
	outside.do(func() { p, err = s.Script.Advance(context.Background(), settled) })
	return p, err
}

func (s scriptBeyond) Close() { outside.do(s.Script.Close) }
