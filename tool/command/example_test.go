//go:build unix

package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/tool/command"
)

func ExampleTool() {
	// The program reads the arguments from its input, and prints the result.
	const script = `printf '{"team": "%s", "asked": %s}' "$TEAM" "$(cat)"`
	report, err := command.Tool("report", "Build the report.", nil,
		command.Command{Args: []string{"sh", "-c", script}, Env: map[string]string{"TEAM": "sales"}},
		agent.ReadOnly())
	if err != nil {
		log.Fatal(err)
	}

	// Put it in the Tools of an agent.Agent. The runtime then calls it like this.
	out, err := report.Run(context.Background(), json.RawMessage(`{"week": 52}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Guarantee, string(out.Value))
	// Output: read_only {"team": "sales", "asked": {"week": 52}}
}
