package event_test

import (
	"context"
	"fmt"
	"log"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/store/memory"
)

type Order struct {
	ID string `json:"id"`
}

func refund(_ context.Context, order Order) (string, error) {
	return "Refunded order " + order.ID + ".", nil
}

// This follows a turn from its first event to its last, and approves a call on the way.
func Example() {
	ctx := context.Background()
	support := &agent.Agent{
		Name:  "support",
		Model: agenttest.Script(agenttest.Call("refund", `{"id": "1017"}`), agenttest.Echo()),
		Tools: []agent.Tool{
			agent.Func("refund", "Refund an order.", refund, agent.AtLeastOnce(), agent.NeedsApproval()),
		},
	}
	rt, err := legion.Start(ctx, legion.Config{Store: memory.New(), Agents: []*agent.Agent{support}})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	if _, err := rt.Agent("support", "customer-42").Cast(ctx, "Refund order 1017."); err != nil {
		log.Fatal(err)
	}

	for e, err := range rt.Events(ctx, "customer-42", 0) {
		if err != nil {
			log.Fatal(err)
		}
		data, err := e.Decode()
		if err != nil {
			log.Fatal(err)
		}
		switch data := data.(type) {
		case *event.TurnStarted:
			fmt.Printf("turn %d: %s\n", data.Turn, data.Content)
		case *event.ModelReplied:
			for _, call := range data.Calls {
				fmt.Printf("call %s: %s %s\n", call.Call, call.Name, call.Arguments)
			}
		case *event.WaitStarted:
			fmt.Printf("call %s waits for %s\n", data.Call, data.Kind)
			if err := rt.Approve(ctx, e.AgentID, data.Request, legion.By("ann")); err != nil {
				log.Fatal(err)
			}
		case *event.CallEnded:
			fmt.Printf("call %s gave %s\n", data.Call, data.Value)
		case *event.TurnFailed:
			log.Fatal(data.Error)
		case *event.TurnEnded:
			fmt.Printf("turn %d %s: %s\n", data.Turn, data.Outcome, data.Result)
			return
		}
	}
	// Output:
	// turn 1: Refund order 1017.
	// call 1.1: refund {"id": "1017"}
	// call 1.1 waits for approval
	// call 1.1 gave "Refunded order 1017."
	// turn 1 replied: "Refunded order 1017."
}
