package runtime_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/workflow"
)

// replayFlows replays the run "a" against these workflows, and agents if there are any.
func (w *world) replayFlows(agents []*agent.Agent, workflows ...workflow.Definition) legion.Replay {
	config := legion.Config{Agents: agents, Workflows: workflows}
	return must(config.Replay(w.ctx, w.storedCases(legion.CaseFilter{IDs: []string{"a"}}), offline)).Runs[0]
}

// stepsThen returns a workflow that makes steps, and ends as then says.
func stepsThen(d *deeds, then func(*workflow.Context) (string, error), steps ...string) flow {
	return newFlow(func(c *workflow.Context) (string, error) {
		for _, name := range steps {
			if err := d.do(c, name); err != nil {
				return "", err
			}
		}
		return then(c)
	})
}

func endingWith(result string, err error) func(*workflow.Context) (string, error) {
	return func(*workflow.Context) (string, error) { return result, err }
}

func TestAReplayOfAnEndedWorkflowComparesItsCallsAndItsResult(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		done := endingWith("done", nil)
		recorded := stepsThen(&d, done, "print", "ship")
		w.begin(w.deploy(recorded), recorded)
		replaysAlike(w, w.replayFlows(nil, recorded))

		with := func(then func(*workflow.Context) (string, error), steps ...string) legion.Replay {
			return w.replayFlows(nil, stepsThen(&d, then, steps...))
		}
		replayDiffers(w, with(done, "print", "pack"), `2 was the step "ship", but the code asks for the step "pack"`)
		replayDiffers(w, with(done, "print"), `call 2 was the step "ship", but the code returns`)
		replayDiffers(w, with(done, "print", "ship", "bill"), `succeeds, but today's code asks for the step "bill"`)
		replayDiffers(w, with(endingWith("", errors.New("no")), "print", "ship"), `the compensation "undo ship"`)
		replayDiffers(w, with(endingWith("sent", nil), "print", "ship"), `recorded: return "done"`, `return "sent"`)
		replayDiffers(w, with(nil, "print", "ship"), "the code panicked")
		replayDiffers(w, w.replayFlows(nil), "the workflow flow is not defined")

		declared := newFlow(func(c *workflow.Context) (string, error) {
			err := d.do(c, "print")
			if c.Changed("pack") {
				err = errors.Join(err, d.do(c, "pack"))
			}
			err = errors.Join(err, d.do(c, "ship"))
			if c.Changed("bill") {
				err = errors.Join(err, d.do(c, "bill"))
			}
			return "done", err
		})
		replaysAlike(w, w.replayFlows(nil, declared))
		d.are(w, "print", "ship")
	})
}

func TestAReplayComparesWhyAWorkflowFailed(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		failing := func(reason string) flow { return stepsThen(&d, endingWith("", errors.New(reason)), "print") }
		w.begin(w.deploy(failing("no stock")), failing("no stock"))
		replaysAlike(w, w.replayFlows(nil, failing("no stock")))
		replayDiffers(w, w.replayFlows(nil, failing("no")), `fails with "no stock", but today's code fails with "no"`)
		d.are(w, "print", "undo print")
	})
}

func TestAReplayReachesEachFreshStartOfAChildOfAnAgentsWorkflow(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", nil)
		// The child pays 0, 1 and 2, unless its amounts are capped.
		release := func(ceiling, most int) ([]*agent.Agent, workflow.Definition, workflow.Definition) {
			limited := takingArguments(pay.Tool, fmt.Sprintf(`{"amount":{"maximum":%d}}`, most))
			child := workflow.New("child", func(c *workflow.Context, n int) (int, error) {
				_, err := workflow.Call[string](c, limited, map[string]int{"amount": min(n, ceiling)})
				if err != nil || n == 2 {
					return n, err
				}
				return 0, workflow.Afresh(n + 1)
			})
			parent := workflow.New("parent", func(c *workflow.Context, _ struct{}) (int, error) {
				return workflow.Child(c, child, 0)
			})
			return []*agent.Agent{testAgent(callThenEcho("parent"), parent.Tool("Pay."))}, parent, child
		}
		agents, parent, child := release(9, 9)
		p := w.deploy(parent, child, agents[0])
		must(w.call(p, "go"))

		file := filepath.Join(w.TempDir(), "a.json")
		must(0, must(p.Case(w.ctx, "a")).Save(file))
		config := legion.Config{Agents: agents, Workflows: []workflow.Definition{parent, child}}
		replaysAlike(w, must(config.Replay(w.ctx, legion.CaseFiles(file), online)).Runs[0])

		replayDiffers(w, w.replayFlows(agents, parent), `the workflow "child", cannot be made`)
		replayDiffers(w, w.replayFlows(release(0, 9)), "child-", `{"amount":0} in place of {"amount":1}`)
		replayDiffers(w, w.replayFlows(release(9, 1)), `call 1.3: call 1, the tool "pay", would now be refused`)
		equal(w, "payments", pay.count(), 3)
	})
}

func TestOpenWorkflowsThatWouldDivergeAreFoundBeforeADeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		clerk := testAgent(at.Say("fine"))
		waiting := func(c *workflow.Context) (string, error) {
			if _, err := workflow.Ask[string](c, clerk, "Look."); err != nil {
				return "", err
			}
			return workflow.Receive[string](c, "parcel", time.Hour)
		}
		child := stepsThen(&d, waiting, "print")
		parent := workflow.New("parent", func(c *workflow.Context, _ int) (string, error) {
			return workflow.Child(c, child, 0)
		})
		p := w.deploy(child, parent, clerk)
		w.begin(p, child)
		must(legion.StartWorkflow(w.ctx, p.Runtime, parent, "b", 0))
		w.pass(time.Minute)

		check := func(today flow) string {
			config := legion.Config{Store: w.store, Workflows: []workflow.Definition{parent, today}}
			return fmt.Sprint(must(config.CheckOpenRuns(w.ctx)))
		}
		// The agent's call is over, so the runs do not need it any more.
		equal(w, "unchanged", check(child), "[]")
		const diverges = `the code no longer fits the journal: call 1 was the step "print", ` +
			`but the code asks for the step "pack"`
		equal(w, "changed", check(stepsThen(&d, waiting, "pack")),
			"[{a flow ["+diverges+"] []} {b parent [in the workflow flow, "+diverges+"] []}]")
		replaysAlike(w, w.replayFlows([]*agent.Agent{clerk}, child))
		d.are(w, "print", "print")

		var selected []string
		for recorded, err := range w.storedCases(legion.CaseFilter{Open: true, Agent: "parent"}) {
			selected = append(selected, must(recorded, err).Agent())
		}
		equal(w, "selected by name", selected, []string{"parent"})
	})
}

func TestACheckOfAnOpenWorkflowQuotesNoneOfItsData(t *testing.T) {
	inWorld(t, func(w *world) {
		paying := func(card, schema string) flow {
			pay := takingArguments(newProbe("pay", nil, agent.NeedsApproval()).Tool, `{"card":`+schema+`}`)
			return newFlow(func(c *workflow.Context) (string, error) {
				return workflow.Call[string](c, pay, map[string]string{"card": card})
			})
		}
		recorded := paying("card-4242", `{}`)
		w.begin(w.deploy(recorded), recorded)
		for want, today := range map[string]flow{
			"the code gives it other arguments": paying("card-5555", `{}`),
			"no longer fit the tool's schema":   paying("card-4242", `{"type":"integer"}`),
		} {
			config := legion.Config{Store: w.store, Workflows: []workflow.Definition{today}}
			found := fmt.Sprint(must(config.CheckOpenRuns(w.ctx)))
			contains(w, found, `call 1`, `the tool "pay"`, want)
			lacks(w, found, "4242")
		}
	})
}
