package legion_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
)

// A run is saved as a case, and later shows that another model would refund more.
func ExampleConfig_Replay() {
	ctx := context.Background()
	refund := agent.Func("refund", "Refund an order.", func(context.Context, struct{ Amount int }) (string, error) {
		fmt.Println("the refund is made")
		return "done", nil
	})
	support := func(arguments string) []*agent.Agent {
		model := agenttest.Script(agenttest.Call("refund", arguments), agenttest.Say("Refunded."))
		return []*agent.Agent{{Name: "support", Model: model, Tools: []agent.Tool{refund}}}
	}
	folder, err := os.MkdirTemp("", "cases")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	rt, err := legion.Start(ctx, legion.Config{Store: memory.New(), Agents: support(`{"Amount":49}`)})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	if _, err := rt.Agent("support", "customer-42").Call(ctx, "Refund order 1017."); err != nil {
		log.Fatal(err)
	}
	recorded, err := rt.Case(ctx, "customer-42")
	if err != nil {
		log.Fatal(err)
	}
	if err := recorded.Save(filepath.Join(folder, "refund.json")); err != nil {
		log.Fatal(err)
	}

	today := legion.Config{Agents: support(`{"Amount":54}`)}
	report, err := today.Replay(ctx, legion.CaseFiles(folder), legion.ReplayOptions{Live: true})
	if err != nil {
		log.Fatal(err)
	}
	difference := report.Runs[0].Differences[0]
	fmt.Println(difference.Recorded, "is now", difference.Today)
	// Output:
	// the refund is made
	// [refund {"Amount":49}] is now [refund {"Amount":54}]
}
