package config_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
)

func Example() {
	ctx := context.Background()
	clock := agent.Func("clock", "Tell the time.", func(context.Context, struct{}) (time.Time, error) {
		return time.Now(), nil
	}, agent.ReadOnly())
	// An agent in the file can now have "tools: [clock]".
	file, err := config.Load("legion.yaml", config.Options{Tools: []agent.Tool{clock}})
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	built, err := file.Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	rt, err := legion.Start(ctx, built)
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	reply, err := rt.Agent("support", "customer-42").Call(ctx, "What time is it?")
	fmt.Println(reply.Text, err)
}

// An agent in the file gets a tool that is written in Go by naming it.
func ExampleLoad() {
	clock := agent.Func("clock", "Tell the time.", func(context.Context, struct{}) (time.Time, error) {
		return time.Now(), nil
	}, agent.ReadOnly())
	file, err := config.Load("testdata/clock.yaml", config.Options{Tools: []agent.Tool{clock}})
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	built, err := file.Build(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	support := built.Agents[0]
	fmt.Println(support.Name, "has", support.Tools[0].Name)
	// Output: support has clock
}
