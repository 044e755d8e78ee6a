//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

const refundSnippet = `
const refunded = [];
for (let order = 1; order <= 50; order++) {
  await tools.get_order({order});
  if (await tools.reviewer({task: String(order)}) === "refund") {
    await tools.refund({order, amount: order * 10});
    refunded.push(order);
  }
}
refunded`

// The reviewer reads a ticket, and refunds every seventh order. Of those, 42 and 49 need approval.
func TestASnippetOverFiftyOrdersOutlastsThreeKills(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		shop := newShop(t, func(r request, earlier int) bool {
			return (r.tool == "get_order" && earlier == 11) || (r.tool == "read_ticket" && earlier == 24)
		})
		var mu sync.Mutex
		modelCalls := map[string]int{}
		model := newModel(t, func(req fakeopenai.Request) fakeopenai.Reply {
			message, n := replies(req)
			mu.Lock()
			defer mu.Unlock()
			modelCalls[fmt.Sprint(message, "#", n)]++
			var order int
			_, _ = fmt.Sscan(message, &order)
			switch {
			case order == 0 && n == 0:
				return runningCode(refundSnippet)
			case order == 0:
				return fakeopenai.Reply{Text: req.Last().Content}
			case n == 0:
				return calling("read_ticket", fmt.Sprintf(`{"order":%d}`, order))
			default:
				return fakeopenai.Reply{Text: map[bool]string{true: "refund", false: "keep"}[order%7 == 0]}
			}
		})
		p := newProject(t, store, model.URL, fmt.Sprintf(longLease+`
agents:
  refunds: {model: "local:test", mode: code, tools: [get_order, refund], agents: [reviewer]}
  reviewer: {model: "local:test", tools: [read_ticket]}
tools:
  get_order: {description: Get an order., http: {url: "%[1]s/get_order"}, guarantee: read_only}
  read_ticket: {description: Read a ticket., http: {url: "%[1]s/read_ticket"}, guarantee: read_only}
  refund:
    description: Refund an order.
    parameters: {type: object, properties: {order: {type: integer}, amount: {type: number}}}
    http: {url: "%[1]s/refund"}
    guarantee: at_most_once
    approval: {argument: amount, above: 400}
`, shop.URL))

		run := p.start("run", "refunds", "Go through the orders.", "--id", "a")
		equal(t, "killed in the loop at", await(t, shop.held, "order 12").body, `{"order":12}`)
		run.kill()
		run = p.start("recover", "a")
		equal(t, "killed in a sub-agent at", await(t, shop.held, "ticket 25").body, `{"order":25}`)
		run.kill()
		server := p.serve()
		server.logs("recovered interrupted run", `"outcome":"waiting"`)
		server.kill()

		pending := p.show("a").Pending[0]
		equal(t, "waits on", string(pending.Kind)+" "+strings.Join(strings.Fields(string(pending.Arguments)), ""),
			`approval {"order":42,"amount":420}`)
		p.run(6, "approve", "a", "--request", pending.ID)
		equal(t, "reply", p.run(0, "approve", "a", "--request", p.show("a").Pending[0].ID), "[7,14,21,28,35,42,49]")

		var refunds []string
		for _, r := range shop.calls("refund") {
			refunds = append(refunds, r.body)
		}
		var want []string
		for order := 7; order <= 50; order += 7 {
			want = append(want, fmt.Sprintf(`{"order":%d,"amount":%d}`, order, 10*order))
		}
		equal(t, "refunds", refunds, want)
		equal(t, "model calls, and distinct ones", []int{len(model.Requests()), len(modelCalls)}, []int{102, 102})
		orders, tickets := shop.calls("get_order"), shop.calls("read_ticket")
		equal(t, "reads", []int{len(orders), len(tickets)}, []int{51, 51})
		equal(t, "the reads in flight", []request{orders[12], tickets[25]}, []request{orders[11], tickets[24]})

		var idle []legion.Summary
		listed := p.run(0, "ls", "--sub-agents", "--status", "idle", "--json")
		if err := json.Unmarshal([]byte(listed), &idle); err != nil {
			t.Fatal(err)
		}
		equal(t, "idle agents", len(idle), 51)
	})
}
