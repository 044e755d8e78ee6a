package demo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/internal/text"
)

// approvalAbove is the amount past which a refund needs approval.
const approvalAbove = 200

// largeOrder is the index of the one order above that.
const largeOrder = 39

// order is one of the shop's.
type order struct {
	ID     string  `json:"id"`
	Amount float64 `json:"amount"`
	// damaged is what the order's ticket says.
	damaged bool
}

var orders = func() (all []order) {
	for n := 1; n <= 50; n++ {
		all = append(all, order{ID: strconv.Itoa(2000 + n), Amount: float64(15 + n*37%80), damaged: n%8 == 0})
	}
	all[largeOrder].Amount = 480
	return all
}()

func findOrder(id string) (order, error) {
	i := slices.IndexFunc(orders, func(o order) bool { return o.ID == id })
	if i < 0 {
		return order{}, fmt.Errorf("there is no order %q", id)
	}
	return orders[i], nil
}

var (
	inLoop     = place{"get_order", "2019"}
	inSubAgent = place{"read_ticket", "2035"}
)

var refundPlay = play{
	title: "Three crashes in code that the model wrote",
	story: "One snippet loops over 50 orders, and asks a sub-agent about each.\n" +
		"refund is at_most_once, and needs approval above " + dollars(approvalAbove) + ".",
	id:      "refund-run",
	message: "Refund the orders that arrived damaged.",
	agent:   refundAgent,
	pace:    40 * time.Millisecond,
	crashes: []crash{
		{in: inLoop, where: "in the loop, at order " + inLoop.Order},
		{in: inSubAgent, where: "inside the sub-agent for order " + inSubAgent.Order},
		{atApproval: true, where: "while the approval waits"},
	},
	narrate: func(s *stage, r record) {
		if o, _ := findOrder(r.Subject); r.Name == "refund" && r.Finished {
			s.say(Step, "refund "+o.ID, dollars(o.Amount))
		} else if r.Name == approval {
			s.say(Person, "you approved it", "in the dashboard")
		} else if r.Name == denial {
			s.say(Person, "you denied it", "in the dashboard")
		}
	},
	judge: func(all records) []Check {
		tools := all.where(func(r record) bool { return r.Name != modelCall && r.Name != approval && r.Name != denial })
		finished := len(tools.where(func(r record) bool { return r.Finished }))
		return []Check{
			refundedOnce(all), approvedFirst(all), ranAgain(all, inLoop), ranAgain(all, inSubAgent),
			{"no finished tool call was repeated", tools.repeats() == 0, fmt.Sprintf("%d finished, %d repeated", finished, tools.repeats())},
			noModelCallRepeated(all),
		}
	},
}

func refundedOnce(all records) Check {
	due, right := 0, 0
	for _, o := range orders {
		if !o.damaged || len(all.finished(denial).about(o.ID)) > 0 {
			continue
		}
		if due++; len(all.began("refund").about(o.ID)) == 1 && len(all.finished("refund").about(o.ID)) == 1 {
			right++
		}
	}
	made := len(all.began("refund"))
	denied := len(all.finished(denial))
	evidence := fmt.Sprintf("%d of %d damaged orders, %d refunds", right, due+denied, made)
	if denied > 0 {
		evidence += fmt.Sprintf(", %d denied", denied)
	}
	return Check{"each refund was made once", right == due && made == due, evidence}
}

func approvedFirst(all records) Check {
	if denied := all.finished(denial); len(denied) > 0 {
		began := len(all.began("refund").about(denied[0].Subject))
		return Check{"the refund that was denied never began", began == 0, "began " + times(began)}
	}
	approved, large, waited := map[string]bool{}, 0, 0
	for _, r := range all {
		o, _ := findOrder(r.Subject)
		if r.Name == approval {
			approved[o.ID] = true
		} else if r.Name == "refund" && !r.Finished && o.Amount > approvalAbove {
			if large++; approved[o.ID] {
				waited++
			}
		}
	}
	return Check{"a large refund began only after its approval", large > 0 && waited == large, fmt.Sprintf("%d of %d", waited, large)}
}

const refundCode = `let refunds = 0;
for (const order of await tools.list_orders()) {
  const { amount } = await tools.get_order({ order });
  const verdict = await tools.reviewer({ task: order });
  if (verdict !== "damaged") continue;
  await tools.refund({ order, amount }).then(() => refunds++, () => "denied");
}
return "Refunded " + refunds + " orders.";`

type noArguments struct{}

func (noArguments) subject() string { return "" }

func refundAgent(s *shop) *agent.Agent {
	list := func(noArguments) (ids []string, _ error) {
		for _, o := range orders {
			ids = append(ids, o.ID)
		}
		return ids, nil
	}
	get := func(o orderID) (order, error) { return findOrder(o.Order) }
	refund := func(p payment) (string, error) {
		_, err := findOrder(p.Order)
		return "refunded " + dollars(p.Amount), err
	}
	return s.define(agent.Agent{
		Name: "refunds",
		Instructions: "Write one snippet. For each order of list_orders, in order and one at a time, with no Promise.all: " +
			"get its amount with get_order, ask reviewer about it, and refund the whole amount if the answer contains \"damaged\". " +
			"Then reply in one short sentence.",
		Code:   &agent.Code{Sandbox: s.sandbox},
		Agents: []*agent.Agent{reviewer(s)},
		Tools: []agent.Tool{
			tool(s, "list_orders", "List the ids of the orders.", list, agent.ReadOnly()),
			tool(s, inLoop.Tool, "Look an order up.", get, agent.ReadOnly()),
			tool(s, "refund", "Refund an order.", refund,
				agent.AtMostOnce(), agent.NeedsApprovalIf(func(p payment) bool { return p.Amount > approvalAbove })),
		},
	}, agenttest.Script(agenttest.RunCode(refundCode, true)))
}

func reviewer(s *shop) *agent.Agent {
	ticket := func(id orderID) (string, error) {
		o, err := findOrder(id.Order)
		if o.damaged {
			return "It arrived in pieces.", err
		}
		return "It arrived in good order, thank you.", err
	}
	read := func(ctx context.Context, req agent.Request) (agent.Response, error) {
		return agenttest.Call(inSubAgent.Tool, string(text.Marshal(orderID{req.Messages[0].Content})))(ctx, req)
	}
	decide := func(_ context.Context, req agent.Request) (agent.Response, error) {
		if strings.Contains(req.Messages[len(req.Messages)-1].Content, "in pieces") {
			return agent.Response{Text: "damaged"}, nil
		}
		return agent.Response{Text: "fine"}, nil
	}
	return s.define(agent.Agent{
		Name:         "reviewer",
		Description:  `Reads the ticket of one order, and answers "damaged" or "fine". Its task is the order's id.`,
		Instructions: `You are given an order's id. Call read_ticket once. Then answer with the one word "damaged" or "fine", in lower case.`,
		Tools:        []agent.Tool{tool(s, inSubAgent.Tool, "Read what the customer wrote about an order.", ticket, agent.ReadOnly())},
	}, agenttest.Script(read, decide))
}
