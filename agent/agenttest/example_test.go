package agenttest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
)

func ExampleScript() {
	ctx := context.Background()
	model := agenttest.Script(agenttest.Call("weather", `{"City": "Oslo"}`), agenttest.Say("Take an umbrella."))
	forecast := func(_ context.Context, in struct{ City string }) (string, error) {
		return "rain in " + in.City, nil
	}
	guide := &agent.Agent{
		Name:  "guide",
		Model: model,
		Tools: []agent.Tool{agent.Func("weather", "Get the weather.", forecast)},
	}
	rt, err := legion.Start(ctx, legion.Config{Store: memory.New(), Agents: []*agent.Agent{guide}})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	reply, _ := rt.Execute(ctx, "guide", "What should I wear?")
	fmt.Println(model.Requests()[1].Messages[2].Content)
	fmt.Println(reply.Text)
	// Output:
	// rain in Oslo
	// Take an umbrella.
}
