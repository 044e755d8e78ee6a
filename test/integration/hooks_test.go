//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion/test/support/fakeopenai"
)

// guardedShop serves the tool pay, Prepare and the hooks. The first request to each of some of them hangs.
type guardedShop struct {
	hangs map[string]bool
	// hanging gets the name of each request that hangs.
	hanging chan string

	mu    sync.Mutex
	asked map[string]int
}

var guardedShopAnswers = map[string]string{
	"prepare": `{"tools": ["pay"]}`,
	"message": `{"action": "change", "value": "Pay with ****."}`,
	"call":    `{"action": "change", "value": {"amount": 100}}`,
	"result":  `{"action": "change", "value": "paid with ****"}`,
	"reply":   `{"action": "pass"}`,
	"pay":     `"paid with 4111"`,
}

func (s *guardedShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	// The server notices that its client has died only once the body is read.
	_ = json.NewDecoder(r.Body).Decode(new(json.RawMessage))
	s.mu.Lock()
	s.asked[name]++
	isFirst := s.asked[name] == 1
	s.mu.Unlock()
	if isFirst && s.hangs[name] {
		s.hanging <- name
		<-r.Context().Done()
		return
	}
	fmt.Fprint(w, guardedShopAnswers[name])
}

func TestAKillDuringEachHookRepeatsNoStepAndNoRuling(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		shop := &guardedShop{
			hangs:   map[string]bool{"call": true, "result": true, "reply": true},
			hanging: make(chan string, 1),
			asked:   map[string]int{},
		}
		server := httptest.NewServer(shop)
		t.Cleanup(server.Close)
		model := fakeopenai.Start(func(req fakeopenai.Request) fakeopenai.Reply {
			if req.Last().Role == "tool" {
				return fakeopenai.Reply{Text: "Paid."}
			}
			return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{
				{Name: "pay", Arguments: `{"amount":500}`}, {Name: "refund", Arguments: "{}"},
			}}
		})
		t.Cleanup(model.Close)
		p := newProject(t, store, model.URL, longLease+fmt.Sprintf(`tools:
  pay: {http: "%[1]s/pay", guarantee: at_most_once}
  refund: {http: "%[1]s/refund", guarantee: at_most_once}
agents:
  shop:
    model: local:m
    tools: [pay, refund]
    prepare: {url: "%[1]s/prepare"}
    hooks: {message: "%[1]s/message", call: "%[1]s/call", result: "%[1]s/result", reply: "%[1]s/reply"}
`, server.URL))

		owner := p.start("run", "shop", "Pay with 4111.", "--id", "a")
		for _, hook := range []string{"call", "result", "reply"} {
			equal(t, "the hook that hangs", await(t, shop.hanging, "the "+hook+" hook"), hook)
			owner.kill()
			owner = p.start("recover", "a")
		}
		equal(t, "the reply", owner.exits(0), "Paid.")

		// The last process only had a reply to judge, and so needed no setup.
		equal(t, "requests", shop.asked,
			map[string]int{"prepare": 3, "message": 1, "call": 2, "pay": 1, "result": 2, "reply": 2})
		requests := model.Requests()
		equal(t, "model calls", len(requests), 2)
		equal(t, "the model saw the card", strings.Contains(string(requests[1].Body), "4111"), false)
		shown := p.run(0, "show", "a")
		equal(t, "show lists the rulings", strings.Contains(shown, "A hook changed the result of pay"), true)
	})
}
