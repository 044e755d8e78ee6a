package demo

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
)

// shipping is the call that the first act's crash cuts short.
var shipping = toolCall{Tool: "ship_order", Order: "1017"}

var orderScenario = scenario{
	title:        "A crash between the charge and the shipment",
	introduction: "charge_card is at_most_once. ship_order is at_least_once, so it runs again by itself.",
	agentID:      FirstAgentID,
	message:      "Charge $42 for order 1017, then ship it.",
	define:       orderAgent,
	callTime:     time.Second,
	crashes:      []crash{{in: shipping, where: "inside ship_order"}},
	printRecord:  printToolCall,
	check: func(all records) []Check {
		return []Check{chargedOnce(all), ranAgain(all, shipping), noModelCallRepeated(all)}
	},
}

func printToolCall(p printer, r record) {
	if r.Name == modelCall {
		return
	}
	if r.Finished {
		p.step(r.Name+" finishes", "")
	} else {
		p.step(r.Name+" begins", shortKey(r.Key))
	}
}

// shortKey keeps the end of a key, which is where the keys of one run differ.
func shortKey(key string) string {
	const kept = 12
	return "key …" + key[max(len(key)-kept, 0):]
}

func chargedOnce(all records) Check {
	began := len(all.began("charge_card"))
	finished := len(all.finished("charge_card"))
	return Check{
		Claim:    "the card was charged once",
		Holds:    began == 1 && finished == 1,
		Evidence: fmt.Sprintf("began %s, finished %s", times(began), times(finished)),
	}
}

func orderAgent(w *worker) *agent.Agent {
	charge := func(p payment) (string, error) { return "charged " + dollars(p.Amount), nil }
	ship := func(o orderID) (string, error) { return "shipped order " + o.Order, nil }
	return w.withModel(agent.Agent{
		Name:         "orders",
		Instructions: "Do as you are asked, with one tool call at a time. Then reply in one short sentence.",
		Tools: []agent.Tool{
			recordedTool(w, "charge_card", "Charge the customer's card for an order.", charge, agent.AtMostOnce()),
			recordedTool(w, shipping.Tool, "Ship an order that is paid for.", ship, agent.AtLeastOnce()),
		},
	}, agenttest.Script(
		agenttest.Call("charge_card", `{"order":"1017","amount":42}`),
		agenttest.Call(shipping.Tool, `{"order":"1017"}`),
		agenttest.Say("Order 1017 is paid for and on its way."),
	))
}
