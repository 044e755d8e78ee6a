// Command embed is an app whose tools are Go functions. By mounting package cli
// it gets run, recover, show, serve and the rest of Legion's commands.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/store/sqlite"
)

func main() { cli.Main(cli.App{Name: "shop", Config: configure}) }

func configure(context.Context) (legion.Config, error) {
	support := &agent.Agent{
		Name:         "support",
		Model:        model(),
		Instructions: "You tell customers where their orders are. Be brief.",
		Tools: []agent.Tool{
			// A read-only call runs again after a crash. One that states nothing would wait for a person.
			agent.Func("find_parcel", "Find the parcel that holds an order.", findParcel, agent.ReadOnly()),
			agent.Func("track", "Ask the carrier where a parcel is.", track, agent.ReadOnly()),
		},
	}
	return legion.Config{Store: sqlite.New("shop.db"), Agents: []*agent.Agent{support}}, nil
}

type order struct {
	Number int `json:"number" jsonschema:"the order's number"`
}

type parcel struct {
	Code string `json:"code" jsonschema:"the parcel's tracking code"`
}

func findParcel(_ context.Context, o order) (parcel, error) {
	log.Printf("looking up order %d", o.Number)
	return parcel{Code: fmt.Sprint("P-", o.Number)}, nil
}

// track is slow, which leaves you time to kill the process.
func track(ctx context.Context, p parcel) (string, error) {
	log.Printf("asking the carrier about %s (process %d)", p.Code, os.Getpid())
	select {
	case <-time.After(5 * time.Second):
		return "Parcel " + p.Code + " is out for delivery.", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func model() agent.Model {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.Model("gpt-6.1-terra")
	}
	log.Print("OPENAI_API_KEY is not set, so the model is a script: one turn, about order 1042")
	return agenttest.Script(
		agenttest.Call("find_parcel", `{"number": 1042}`),
		agenttest.Call("track", `{"code": "P-1042"}`),
		agenttest.Echo(),
	)
}
