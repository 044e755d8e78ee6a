package cli_test

import (
	"context"
	"os"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/workflow"
)

func TestAnAppRunsItsWorkflowsWhereverItsConfigurationComesFrom(t *testing.T) {
	for _, from := range []string{"a file", "no file", "Config"} {
		t.Run(from, func(t *testing.T) {
			r := newRig(t)
			r.serving("")
			reviewer := &agent.Agent{Name: "reviewer", Model: agenttest.Script(agenttest.Say("Looks fine."))}
			review := workflow.New("review", func(w *workflow.Context, claim string) (string, error) {
				return workflow.Ask[string](w, reviewer, claim)
			})
			agents, workflows := []*agent.Agent{reviewer}, []workflow.Definition{review}
			r.app.Agents, r.app.Workflows = agents, workflows
			switch from {
			case "no file":
				r.must(os.Remove("legion.yaml"))
			case "Config":
				r.app = cli.App{Name: "shop", Config: func(context.Context) (legion.Config, error) {
					return legion.Config{Store: sqlite.New("own.db"), Agents: agents, Workflows: workflows}, nil
				}}
			}
			r.run(0, "check").shows("Workflows: review")
			r.run(0, "__complete", "run", "revie").shows("reviewer\n", "review\n")
			// The script has one reply, so the second run can only have attached to the first.
			r.run(0, "run", "review", "It broke.", "--id", "claim-1").prints("Looks fine.\n")
			r.run(0, "run", "review", "It broke.", "--id", "claim-1").prints("Looks fine.\n")
			r.run(2, "run", "review", "It is late.", "--id", "claim-1").says("claim-1")
		})
	}
}
