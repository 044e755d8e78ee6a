package delivery_test

import (
	"context"
	"fmt"
	"log"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/store/memory"
)

func ExampleChannel() {
	ctx := context.Background()
	arrived := make(chan delivery.Message, 1)
	rt, err := legion.Start(ctx, legion.Config{
		Store:  memory.New(),
		Agents: []*agent.Agent{{Name: "support", Model: agenttest.Say("Hello."), DeliverTo: "chat"}},
		Channels: []delivery.Channel{{Name: "chat", Send: func(_ context.Context, m delivery.Message) error {
			arrived <- m
			return nil
		}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	if _, err := rt.Agent("support", "customer-42").Cast(ctx, "Hi."); err != nil {
		log.Fatal(err)
	}
	m := <-arrived
	fmt.Println(m.Type, m.AgentID, string(m.Result))
	// Output: reply customer-42 "Hello."
}
