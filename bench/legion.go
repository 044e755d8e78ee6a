package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
)

// legionAudit counts among the rows that meet a condition, on either store.
func legionAudit(where string) audit {
	return audit{
		finished: `SELECT count(*) FROM legion_agents WHERE status = 'idle' AND turn = 1 AND ` + where,
		waiting:  `SELECT count(*) FROM legion_agents WHERE status = 'waiting' AND ` + where,
		steps:    fmt.Sprintf(`SELECT count(*) FROM legion_journal WHERE length(body) >= %d AND %s`, stepBytes, where),
	}
}

type legionEngine struct{ rt *legion.Runtime }

// startLegion leaves every setting of the runtime at its default.
func startLegion(ctx context.Context, k kind, address string, w *workload) (engine, error) {
	st, err := legionStore(k, address)
	if err != nil {
		return nil, err
	}
	return startLegionOn(ctx, st, w)
}

func startLegionOn(ctx context.Context, st store.Store, w *workload) (engine, error) {
	work := agent.Func("work", "Take a step.", func(_ context.Context, at position) (string, error) {
		return w.step(at.Turn, at.Step), nil
	}, agent.AtLeastOnce()) // as a step of DBOS is
	rt, err := legion.Start(ctx, legion.Config{
		Store: st,
		Agents: []*agent.Agent{
			{
				Name:          "worker",
				Model:         model{steps: w.steps, step: w.step},
				Tools:         []agent.Tool{work},
				MaxIterations: turnSteps/2 + 1,
			},
			{
				Name:  "asker",
				Model: model{steps: w.steps, step: stepText},
				Tools: []agent.Tool{work.With(agent.NeedsApproval())},
			},
		},
		Recovery: &recovery.Config{},
		Logger:   quiet,
	})
	return legionEngine{rt}, err
}

func legionStore(k kind, address string) (store.Store, error) {
	if k == kindSQLite {
		return sqlite.New(address), nil
	}
	return postgres.FromURL(address)
}

func (e legionEngine) turn(ctx context.Context, n int) error {
	return expectLastWord(e.rt.Execute(ctx, "worker", strconv.Itoa(n)))
}

func (e legionEngine) wait(ctx context.Context, n int) error {
	return expectWaiting(e.rt.Execute(ctx, "asker", strconv.Itoa(n)))
}

func expectLastWord(reply legion.Reply, err error) error {
	if err == nil && reply.Text != lastWord {
		err = fmt.Errorf("%s is %s, with the reply %.40q", reply.AgentID, reply.Status, reply.Text)
	}
	return err
}

func expectWaiting(reply legion.Reply, err error) error {
	if err == nil && reply.Status != legion.Waiting {
		err = fmt.Errorf("%s is %s, not waiting", reply.AgentID, reply.Status)
	}
	return err
}

func (e legionEngine) close() error { return e.rt.Close() }

type position struct {
	Turn int `json:"turn"`
	Step int `json:"step"`
}

// model reads where it is from the conversation: the first message is the
// turn's number, and each step has added one more.
type model struct {
	steps int
	step  func(turn, step int) string
}

func (m model) Generate(_ context.Context, req agent.Request) (agent.Response, error) {
	step := len(req.Messages)
	turn, err := strconv.Atoi(req.Messages[0].Content)
	for before := max(step-2, 1); err == nil && before < step; before++ {
		err = checkResult(turn, before, req.Messages[before].Content)
	}
	if err != nil {
		return agent.Response{}, &agent.ModelError{Err: err}
	}
	if step > m.steps {
		// Only a reply ends a turn. This one is timed, but not counted as a step.
		return agent.Response{Text: lastWord}, nil
	}
	call := agent.ToolCall{
		ID:        "call_" + strconv.Itoa(step),
		Name:      "work",
		Arguments: fmt.Sprintf(`{"turn":%d,"step":%d}`, turn, step+1),
	}
	return agent.Response{Text: m.step(turn, step), ToolCalls: []agent.ToolCall{call}}, nil
}
