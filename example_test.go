package legion_test

import (
	"context"
	"fmt"
	"log"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store/memory"
)

func startExample(agents ...*agent.Agent) *legion.Runtime {
	rt, err := legion.Start(context.Background(), legion.Config{Store: memory.New(), Agents: agents})
	if err != nil {
		log.Fatal(err)
	}
	return rt
}

func Example() {
	ctx := context.Background()
	type order struct {
		ID string `json:"id"`
	}
	find := agent.Func("find_order", "Look up an order.", func(_ context.Context, in order) (string, error) {
		return "Order " + in.ID + " has shipped.", nil
	}, agent.ReadOnly())
	rt, err := legion.Start(ctx, legion.Config{
		Store: memory.New(),
		Agents: []*agent.Agent{{
			Name:  "support",
			Model: agenttest.Script(agenttest.Call("find_order", `{"id": "1017"}`), agenttest.Echo()),
			Tools: []agent.Tool{find},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	reply, err := rt.Agent("support", "customer-42").Call(ctx, "Where is order 1017?")
	fmt.Println(reply.Text, err)
	// Output: Order 1017 has shipped. <nil>
}

func ExampleRuntime_Approve() {
	ctx := context.Background()
	refund := func(context.Context, struct{}) (string, error) { return "Refunded.", nil }
	rt := startExample(&agent.Agent{
		Name:  "support",
		Model: agenttest.Script(agenttest.Call("refund", "{}"), agenttest.Echo()),
		Tools: []agent.Tool{
			agent.Func("refund", "Refund the order.", refund, agent.AtMostOnce(), agent.NeedsApproval()),
		},
	})
	defer rt.Close()

	reply, _ := rt.Agent("support", "customer-42").Call(ctx, "I want my money back.")
	fmt.Println(reply.Status, reply.Pending[0].Kind, reply.Pending[0].Tool)

	if err := rt.Approve(ctx, "customer-42", reply.Pending[0].ID, legion.By("ann")); err != nil {
		log.Print(err)
		return
	}
	reply, _ = rt.Wait(ctx, "customer-42", reply.Turn)
	fmt.Println(reply.Status, reply.Text)
	// Output:
	// waiting approval refund
	// idle Refunded.
}

func ExampleRuntime_Events() {
	ctx := context.Background()
	rt := startExample(&agent.Agent{Name: "support", Model: agenttest.Say("Hello.")})
	defer rt.Close()

	receipt, _ := rt.NewAgent("support").Cast(ctx, "Hi.")
	for event, err := range rt.Events(ctx, receipt.AgentID, 0) {
		if event.Seq > 0 {
			fmt.Println(event.Seq, event.Type)
		}
		if err != nil || event.Type == "turn_ended" {
			break
		}
	}
	// Output:
	// 1 turn_started
	// 2 model_replied
	// 3 turn_ended
}

func ExampleRuntime_Pipeline() {
	rt := startExample(
		&agent.Agent{Name: "writer", Model: agenttest.Say("A draft.")},
		&agent.Agent{Name: "editor", Model: agenttest.Echo()},
	)
	defer rt.Close()

	reply, _ := rt.Pipeline(context.Background(), "article-7",
		legion.Job{Agent: "writer", Message: "Write about leases."},
		legion.Job{Agent: "editor", Message: "Shorten this:"})
	fmt.Printf("%s %q\n", reply.AgentID, reply.Text)
	// Output: article-7:2 "Shorten this:\n\nA draft."
}

func ExampleReply_Decode() {
	type verdict struct {
		Refund bool `json:"refund"`
	}
	rt := startExample(&agent.Agent{
		Name:         "judge",
		Model:        agenttest.Say(`{"refund": true}`),
		OutputSchema: agent.SchemaFor[verdict](),
	})
	defer rt.Close()

	reply, _ := rt.Execute(context.Background(), "judge", "The vase arrived broken.")
	var v verdict
	err := reply.Decode(&v)
	fmt.Println(v.Refund, err)
	// Output: true <nil>
}
