package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/model/openai"
)

const approvalAbove = 200

func refunder(box agent.Sandbox) *agent.Agent {
	refunderModel, reviewerModel := models()
	reviewer := &agent.Agent{
		Name:         "reviewer",
		Description:  `Takes an order's id as its task, and answers "damaged" or "fine".`,
		Model:        reviewerModel,
		Instructions: `Read the ticket of the order that you are given. Answer with one word: "damaged" or "fine".`,
		Tools: []agent.Tool{
			agent.Func("read_ticket", "Read what the customer wrote.", readTicket, agent.ReadOnly()),
		},
	}
	return &agent.Agent{
		Name:         "refunder",
		Model:        refunderModel,
		Instructions: "Write one snippet that asks reviewer about each order, and refunds the damaged ones in full.",
		Code:         &agent.Code{Sandbox: box},
		Agents:       []*agent.Agent{reviewer},
		Tools: []agent.Tool{
			agent.Func("list_orders", "List the orders.", listOrders, agent.ReadOnly()),
			agent.Func("refund", "Refund an order.", refund,
				agent.AtMostOnce(), agent.Reconcile(findRefund), agent.Timeout(5*time.Second),
				agent.NeedsApprovalIf(func(o order) bool { return o.Dollars > approvalAbove })),
		},
	}
}

// snippet is what the scripted model writes.
const snippet = `let refunded = 0;
for (const order of await tools.list_orders()) {
  if (await tools.reviewer({ task: String(order.id) }) !== "damaged") continue;
  try {
    await tools.refund(order);
    refunded++;
  } catch (denied) {}
}
return "Refunded " + refunded + " orders.";`

func models() (refunder, reviewer agent.Model) {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.Model("gpt-6.1-terra"), openai.Model("gpt-6-luna")
	}
	fmt.Println("OPENAI_API_KEY is not set, so the models are scripts.")
	read := func(ctx context.Context, req agent.Request) (agent.Response, error) {
		return agenttest.Call("read_ticket", `{"order": `+req.Messages[0].Content+`}`)(ctx, req)
	}
	judge := func(_ context.Context, req agent.Request) (agent.Response, error) {
		if strings.Contains(req.Messages[len(req.Messages)-1].Content, "cracked") {
			return agent.Response{Text: "damaged"}, nil
		}
		return agent.Response{Text: "fine"}, nil
	}
	return agenttest.Script(agenttest.RunCode(snippet, true)), agenttest.Script(read, judge)
}
