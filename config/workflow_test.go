package config_test

import (
	"slices"
	"testing"
	"time"

	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/workflow"
)

type claim struct {
	Order  string `json:"order"`
	Amount int    `json:"amount"`
}

var withReturns = config.Options{Workflows: []workflow.Definition{
	workflow.New("returns", func(_ *workflow.Context, c claim) (string, error) { return c.Order, nil }),
}}

func TestTheFileNamesGoWorkflows(t *testing.T) {
	file := load(t, local+`
agents:
  support: {model: 'local:m', tools: [take_back]}
  other: {model: 'local:m'}
tools:
  take_back: {workflow: returns, description: Take an order back., approval: {argument: amount, above: 100}}
schedules:
  nightly: {cron: "@daily", agent: returns, message: {order: "1017", amount: 5}}
`, withReturns)
	if names := file.WorkflowNames(); !slices.Equal(names, []string{"returns"}) {
		t.Errorf("the workflows are %q", names)
	}
	for _, names := range [][]string{nil, {"returns"}, {"support"}} {
		built, err := file.Build(t.Context(), names...)
		must(t, err)
		if len(built.Agents) != 2 || len(built.Workflows) != 1 {
			t.Fatalf("%q built %d agents and %d workflows", names, len(built.Agents), len(built.Workflows))
		}
		tool := agentNamed(built, "support").Tools[0]
		if tool.Workflow != "returns" || !tool.Approval([]byte(`{"amount": 101}`)) {
			t.Errorf("the tool is %+v", tool)
		}
		if message := built.Schedules[0].Message; message != `{"order":"1017","amount":5}` {
			t.Errorf("the input is %s", message)
		}
	}
	built, err := file.Build(t.Context(), "other")
	must(t, err)
	if len(built.Agents) != 1 || len(built.Workflows)+len(built.Schedules) != 0 {
		t.Errorf("an agent that reaches no workflow came with more: %+v", built)
	}
}

func TestSignalsAndLateResults(t *testing.T) {
	built := build(t, local+`
limits: {signal_bytes: 1KB, unread_signals: 7}
agents:
  support: {model: 'local:m', signals: [paid, parcel arrived], tools: [render]}
tools:
  render: {http: "http://127.0.0.1:1", later: true, timeout: 2d}
`)
	support := built.Agents[0]
	if !slices.Equal(support.Signals, []string{"paid", "parcel arrived"}) {
		t.Errorf("the signals are %q", support.Signals)
	}
	if render := support.Tools[0]; !render.Later || render.Timeout != 48*time.Hour {
		t.Errorf("the tool is %+v", render)
	}
	if limits := built.Limits; limits.SignalBytes != 1000 || limits.UnreadSignals != 7 {
		t.Errorf("the limits are %+v", limits)
	}
}

func TestAMistakeAboutAWorkflowIsOneLine(t *testing.T) {
	t.Setenv("WORKFLOW", "refunds")
	tool := func(keys string) string {
		return "tools: {t: {" + keys + "}}\nagents: {a: {model: 'local:m', tools: [t]}}"
	}
	schedule := func(keys string) string { return "schedules: {s: {every: 1h, " + keys + "}}" }
	for _, c := range []struct{ source, want string }{
		{tool("workflow: retruns"), `2: tools.t.workflow: unknown Go workflow "retruns": did you mean "returns"?`},
		{tool("workflow: '${WORKFLOW}'"), "2: tools.t.workflow: unknown Go workflow in"},
		{tool("workflow: returns, timeout: 1m"), "2: tools.t.timeout: a workflow's own steps"},
		{tool("workflow: returns, command: go"), "2: tools.t: give exactly one of"},
		{"agents: {returns: {model: 'local:m'}}", "2: agents.returns: the program has a Go workflow of the same name"},
		{"agents: {a: {model: 'local:m', signals: [paid, paid]}}", `2: agents.a.signals: "paid" is listed twice`},
		{"agents: {a: {model: 'local:m', signals: ['']}}", `2: agents.a.signals: "" is not a name`},
		{schedule("agent: retruns, message: {}"), `2: schedules.s.agent: unknown agent or workflow "retruns": did`},
		{schedule("agent: returns, message: {order: 5}"), "2: schedules.s.message: the input of workflow returns is"},
		{schedule("agent: returns, message: {}, agent_id: a"), "2: schedules.s.agent_id: returns is a workflow"},
	} {
		t.Run(c.source, func(t *testing.T) {
			file, err := config.Load(write(t, local+c.source), withReturns)
			if err == nil {
				_, err = file.Build(t.Context())
			}
			wantMistakes(t, err, c.want)
		})
	}
}
