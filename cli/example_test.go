package cli_test

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/store/postgres"
)

var support = &agent.Agent{Name: "support", Model: agenttest.Script(agenttest.Say("It ships today."))}

func ExampleMain() {
	cli.Main(cli.App{Name: "shop", Agents: []*agent.Agent{support}})
}

func ExampleRun() {
	app := cli.App{Name: "shop", Agents: []*agent.Agent{support}}
	args := []string{"run", "support", "Where is my order?", "--store", "memory:"}
	cli.Run(context.Background(), app, args, os.Stdin, os.Stdout, os.Stderr)
	// Output: It ships today.
}

// The commands go under "shop agents", and use the app's own pool in place of a legion.yaml.
func ExampleCommands() {
	app := cli.App{Name: "shop agents", Config: func(ctx context.Context) (legion.Config, error) {
		pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
		if err != nil {
			return legion.Config{}, err
		}
		return legion.Config{Store: postgres.New(pool), Agents: []*agent.Agent{support}}, nil
	}}
	root, agents := &cobra.Command{Use: "shop"}, &cobra.Command{Use: "agents"}
	root.AddCommand(agents)
	agents.AddCommand(cli.Commands(app)...)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	os.Exit(cli.ExitCode(root.ExecuteContext(ctx)))
}
