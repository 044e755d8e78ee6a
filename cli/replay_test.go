package cli_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/workflow"
)

func TestReplayExitsWithWhetherTheCallsAreTheSame(t *testing.T) {
	r := newRig(t)
	r.run(3, "replay", "a").says("is not set up yet")
	r.hasOnly("legion.yaml")
	r.run(0, "run", "support", `call whoami {"note":"\u202e"}`, "--id", "a")
	r.waiting("b", "call pay {}")

	// The agent that has no key is not built.
	r.run(0, "replay", "a", "b").prints("✓ a (support): the same 1 call\n✓ b (support): the same 1 call\n")
	r.run(0, "replay", "a", "--live").shows("The replay of 2 model steps used", "As recorded")
	r.run(3, "replay", "a", "missing").prints("")

	r.deploy("[whoami, pay, report", "[pay, report")
	r.run(1, "replay", "a", "b").says("today's code differs in 1 of 2 runs").shows(
		"✗ a (support): 1 difference\n", `  call 1.1: "whoami" was called`, `    recorded  whoami {"note":"\u202e"}`,
		"Since the run: tool whoami no longer offered", "✓ b")
	r.run(0, "replay", "--open", "--agent", "support").prints("✓ b (support): the same 1 call\n")
	report := decode[legion.ReplayReport](r.run(1, "replay", "--latest", "5", "--agent", "support", "--json"))
	if len(report.Runs) != 2 || report.Runs[1].Differences[0].Recorded[0].Tool != "whoami" {
		t.Errorf("got %+v", report)
	}
	r.serving("")
	r.run(7, "replay", "--open", "--agent", "missing")
}

func TestReplayKeepsAModelsErrorApartFromADifference(t *testing.T) {
	r := newRig(t)
	r.run(0, "run", "support", "hi", "--id", "a")
	r.run(0, "replay", "a", "--save", "a.json")
	r.write("a.json", strings.Replace(r.read("a.json"), `"content": "hi"`, `"content": "busy"`, 1))
	r.run(1, "replay", "a.json", "--live").says("1 of 1 run could not be compared in full").shows(
		"? a.json (support): not compared in full\n", "turn 1, entry 2: not compared: the model failed")
}

func TestReplayOfASavedCaseOpensNoStore(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir("gone", 0o700))
	r.run(0, "run", "support", "call whoami {}", "--id", "a:1", "--store", "sqlite:gone/legion.db")
	r.run(0, "replay", "--latest", "9", "--save", "cases/", "--store", "sqlite:gone/legion.db").
		prints("Saved 1 case to cases/.\n")
	r.run(2, "replay", "a:1", "--save", "legion.yaml", "--store", "sqlite:gone/legion.db").says("left as it is")
	r.must(os.RemoveAll("gone"))

	r.run(0, "replay", "cases").shows("a%3A1.json (support): the same 1 call")
	r.hasOnly("cases", "legion.yaml")
	r.run(2, "replay", "legion.yaml").says("legion.yaml cannot be read as a case")
	r.run(2, "replay", "missing.json").says("missing.json")
}

func TestReplayRefusesFlagsThatDoNotGoTogether(t *testing.T) {
	r := newRig(t)
	for line, want := range map[string]string{
		"":                         "name a run or a case",
		"--agent support":          "name a run or a case",
		"a --open":                 "but not both",
		"--latest 0":               "at least 1",
		"a --any-arguments helper": "needs --live",
		"a --save a.json --live":   "does not go with --live",
		"a b --save a.json":        "a file holds one run",
		"a.json --save b.json":     "takes stored runs",
		"a --save=":                "must name a file",
	} {
		r.runLine(2, "shop replay "+line).says(want)
	}
}

func TestReplayAndCheckFindAWorkflowThatDiverges(t *testing.T) {
	r := newRig(t)
	clerk := &agent.Agent{Name: "clerk", Model: agenttest.Say("fine")}
	deploy := func(step string) {
		returns := workflow.New("returns", func(w *workflow.Context, _ int) (string, error) {
			err := workflow.Do(w, step, func(context.Context) error { return nil })
			verdict, askErr := workflow.Ask[string](w, clerk, "Look.")
			return verdict, errors.Join(err, askErr, workflow.Sleep(w, time.Hour))
		})
		r.app = cli.App{Name: "shop", Config: func(context.Context) (legion.Config, error) {
			config := legion.Config{Store: sqlite.New("legion.db"), Agents: []*agent.Agent{clerk}}
			config.Workflows = []workflow.Definition{returns}
			return config, nil
		}}
	}
	deploy("print label")
	config, _ := r.app.Config(t.Context())
	rt, err := legion.Start(t.Context(), config)
	r.must(err)
	_, err = rt.Agent("returns", "order-1017").Call(t.Context(), "1")
	r.must(errors.Join(err, rt.Close()))
	r.run(0, "replay", "--latest", "1", "--agent", "returns").prints("✓ order-1017 (returns): the same 3 calls\n")
	r.run(0, "check", "--open-runs")

	deploy("check for fraud")
	const diverges = `the code no longer fits the journal: call 1 was the step "print label", ` +
		`but the code asks for the step "check for fraud"`
	r.run(1, "replay", "order-1017").
		prints("✗ order-1017 (returns): 1 difference\n  turn 1, entry 1: " + diverges + "\n")
	r.run(1, "check", "--open-runs").shows("Would be stranded:", diverges, "order-1017")
}
