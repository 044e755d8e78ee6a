package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store/memory"
)

// One sandbox can serve every agent. Close it after the runtime.
func Example() {
	box := sandbox.New()
	defer box.Close()

	analyst := &agent.Agent{
		Name: "analyst",
		// This scripted model writes one snippet, and replies with what came of it.
		Model: agenttest.Script(agenttest.RunCode(`[30, 250].reduce((a, b) => a + b)`, false), agenttest.Echo()),
		Code:  &agent.Code{Sandbox: box},
	}
	ctx := context.Background()
	rt, err := legion.Start(ctx, legion.Config{Store: memory.New(), Agents: []*agent.Agent{analyst}})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	reply, err := rt.Execute(ctx, "analyst", "Add up the orders.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output: 280
}

// This is what the runtime does with a snippet, less the journal.
func ExampleSandbox_Open() {
	box := sandbox.New()
	defer box.Close()

	script := box.Open(agent.Snippet{
		Code:    `const orders = await tools.orders({status: "open"}); orders.filter(o => o.total > 100)`,
		Tools:   []string{"orders"},
		Timeout: time.Minute, Memory: 64 << 20, MaxCalls: 10,
	})
	defer script.Close()

	progress, err := script.Advance(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s\n", progress.Calls[0].Tool, progress.Calls[0].Arguments)

	orders := json.RawMessage(`[{"id": 1, "total": 30}, {"id": 2, "total": 250}]`)
	progress, err = script.Advance(context.Background(), []agent.Settlement{{Index: 0, Value: orders}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", progress.Result)
	// Output:
	// orders {"status":"open"}
	// [{"id":2,"total":250}]
}
