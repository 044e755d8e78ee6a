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

// orders are the 50 orders from 2001 to 2050. Every eighth is damaged, and the amounts only look random.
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

// The calls that the second act's crashes cut short.
var (
	inLoop     = toolCall{Tool: "get_order", Order: "2019"}
	inSubAgent = toolCall{Tool: "read_ticket", Order: "2035"}
)

var refundScenario = scenario{
	title: "Three crashes in code that the model wrote",
	introduction: "One snippet loops over 50 orders, and asks a sub-agent about each.\n" +
		"refund is at_most_once, and needs approval above " + dollars(approvalAbove) + ".",
	agentID:  "refund-run",
	message:  "Refund the orders that arrived damaged.",
	define:   refundAgent,
	callTime: 40 * time.Millisecond,
	crashes: []crash{
		{in: inLoop, where: "in the loop, at order " + inLoop.Order},
		{in: inSubAgent, where: "inside the sub-agent for order " + inSubAgent.Order},
		{atApproval: true, where: "while the approval waits"},
	},
	printRecord: printRefund,
	check: func(all records) []Check {
		return []Check{
			refundedOnce(all),
			approvedFirst(all),
			ranAgain(all, inLoop),
			ranAgain(all, inSubAgent),
			noToolCallRepeated(all),
			noModelCallRepeated(all),
		}
	},
}

// printRefund prints only refunds and decisions, since the act has hundreds of other calls.
func printRefund(p printer, r record) {
	switch {
	case r.Name == "refund" && r.Finished:
		o, _ := findOrder(r.Subject) // The tool has found it.
		p.step("refund "+o.ID, dollars(o.Amount))
	case r.Name == approval:
		p.decision("you approved it", "in the dashboard")
	case r.Name == denial:
		p.decision("you denied it", "in the dashboard")
	}
}

func noToolCallRepeated(all records) Check {
	calls := all.where(func(r record) bool { return r.Name != modelCall && r.Name != approval && r.Name != denial })
	finished := len(calls.where(func(r record) bool { return r.Finished }))
	return Check{
		Claim:    "no finished tool call was repeated",
		Holds:    calls.repeats() == 0,
		Evidence: fmt.Sprintf("%d finished, %d repeated", finished, calls.repeats()),
	}
}

func refundedOnce(all records) Check {
	began := all.began("refund")
	finished := all.finished("refund")
	denials := all.finished(denial)
	var due, madeOnce int
	for _, o := range orders {
		if !o.damaged || len(denials.about(o.ID)) > 0 {
			continue
		}
		due++
		if len(began.about(o.ID)) == 1 && len(finished.about(o.ID)) == 1 {
			madeOnce++
		}
	}
	evidence := fmt.Sprintf("%d of %d damaged orders, %d refunds", madeOnce, due+len(denials), len(began))
	if len(denials) > 0 {
		evidence += fmt.Sprintf(", %d denied", len(denials))
	}
	return Check{Claim: "each refund was made once", Holds: madeOnce == due && len(began) == due, Evidence: evidence}
}

func approvedFirst(all records) Check {
	if denials := all.finished(denial); len(denials) > 0 {
		began := len(all.began("refund").about(denials[0].Subject))
		return Check{
			Claim:    "the refund that was denied never began",
			Holds:    began == 0,
			Evidence: "began " + times(began),
		}
	}
	approved := map[string]bool{}
	var large, afterApproval int
	for _, r := range all {
		o, _ := findOrder(r.Subject) // A record that is about no order gets one of no amount.
		switch {
		case r.Name == approval:
			approved[o.ID] = true
		case r.Name == "refund" && !r.Finished && o.Amount > approvalAbove:
			large++
			if approved[o.ID] {
				afterApproval++
			}
		}
	}
	return Check{
		Claim:    "a large refund began only after its approval",
		Holds:    large > 0 && afterApproval == large,
		Evidence: fmt.Sprintf("%d of %d", afterApproval, large),
	}
}

// refundCode is the snippet that the scripted model writes.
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

func refundAgent(w *worker) *agent.Agent {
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
	return w.withModel(agent.Agent{
		Name: "refunds",
		Instructions: "Write one snippet. " +
			"For each order of list_orders, in order and one at a time, with no Promise.all: " +
			"get its amount with get_order, ask reviewer about it, " +
			"and refund the whole amount if the answer contains \"damaged\". " +
			"Then reply in one short sentence.",
		Code:   &agent.Code{Sandbox: w.sandbox},
		Agents: []*agent.Agent{reviewer(w)},
		Tools: []agent.Tool{
			recordedTool(w, "list_orders", "List the ids of the orders.", list, agent.ReadOnly()),
			recordedTool(w, inLoop.Tool, "Look an order up.", get, agent.ReadOnly()),
			recordedTool(w, "refund", "Refund an order.", refund,
				agent.AtMostOnce(), agent.NeedsApprovalIf(func(p payment) bool { return p.Amount > approvalAbove })),
		},
	}, agenttest.Script(agenttest.RunCode(refundCode, true)))
}

func reviewer(w *worker) *agent.Agent {
	ticket := func(id orderID) (string, error) {
		o, err := findOrder(id.Order)
		if o.damaged {
			return "It arrived in pieces.", err
		}
		return "It arrived in good order, thank you.", err
	}
	read := func(ctx context.Context, req agent.Request) (agent.Response, error) {
		arguments := text.Marshal(orderID{Order: req.Messages[0].Content})
		return agenttest.Call(inSubAgent.Tool, string(arguments))(ctx, req)
	}
	decide := func(_ context.Context, req agent.Request) (agent.Response, error) {
		if strings.Contains(req.Messages[len(req.Messages)-1].Content, "in pieces") {
			return agent.Response{Text: "damaged"}, nil
		}
		return agent.Response{Text: "fine"}, nil
	}
	return w.withModel(agent.Agent{
		Name:        "reviewer",
		Description: `Reads the ticket of one order, and answers "damaged" or "fine". Its task is the order's id.`,
		Instructions: `You are given an order's id. Call read_ticket once. ` +
			`Then answer with the one word "damaged" or "fine", in lower case.`,
		Tools: []agent.Tool{
			recordedTool(w, inSubAgent.Tool, "Read what the customer wrote about an order.", ticket, agent.ReadOnly()),
		},
	}, agenttest.Script(read, decide))
}
