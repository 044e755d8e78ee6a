package demo

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
)

var shipping = place{"ship_order", "1017"}

var orderPlay = play{
	title:   "A crash between the charge and the shipment",
	story:   "charge_card is at_most_once. ship_order is at_least_once, so it runs again by itself.",
	id:      "order-1017",
	message: "Charge $42 for order 1017, then ship it.",
	agent:   orderAgent,
	pace:    time.Second,
	crashes: []crash{{in: shipping, where: "inside ship_order"}},
	narrate: func(s *stage, r record) {
		switch {
		case r.Name == modelCall:
		case r.Finished:
			s.say(Step, r.Name+" finishes", "")
		default:
			s.say(Step, r.Name+" begins", shortKey(r.Key))
		}
	},
	judge: func(all records) []Check {
		began, finished := len(all.began("charge_card")), len(all.finished("charge_card"))
		return []Check{
			{"the card was charged once", began == 1 && finished == 1, fmt.Sprintf("began %s, finished %s", times(began), times(finished))},
			ranAgain(all, shipping),
			noModelCallRepeated(all),
		}
	},
}

func orderAgent(s *shop) *agent.Agent {
	charge := func(p payment) (string, error) { return "charged " + dollars(p.Amount), nil }
	ship := func(o orderID) (string, error) { return "shipped order " + o.Order, nil }
	return s.define(agent.Agent{
		Name:         "orders",
		Instructions: "Do as you are asked, with one tool call at a time. Then reply in one short sentence.",
		Tools: []agent.Tool{
			tool(s, "charge_card", "Charge the customer's card for an order.", charge, agent.AtMostOnce()),
			tool(s, shipping.Tool, "Ship an order that is paid for.", ship, agent.AtLeastOnce()),
		},
	}, agenttest.Script(
		agenttest.Call("charge_card", `{"order":"1017","amount":42}`),
		agenttest.Call(shipping.Tool, `{"order":"1017"}`),
		agenttest.Say("Order 1017 is paid for and on its way."),
	))
}
