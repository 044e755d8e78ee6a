//go:build unix

package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/legion-go/legion/test/support/fakeopenai"
)

const shopConfig = `
server: {token: sesame}
recovery: %[3]t
providers:
  fake: {api: openai, base_url: %[1]q, api_key: none}
agents:
  support: {model: "fake:m", tools: [get_order, check_carrier, refund]}
tools:
  get_order: {description: d, http: {url: "%[2]s/get_order"}}
  check_carrier: {description: d, http: {url: "%[2]s/check_carrier"}, guarantee: read_only}
  refund: {description: d, http: {url: "%[2]s/refund"}, guarantee: at_most_once, approval: true}
`

func supportModel(req fakeopenai.Request) fakeopenai.Reply {
	replies := []fakeopenai.Reply{
		{ToolCalls: []fakeopenai.ToolCall{{Name: "get_order", Arguments: `{"order":"1017"}`}}},
		{
			Text:      "It shipped on Monday. I will ask the carrier where it is.",
			ToolCalls: []fakeopenai.ToolCall{{Name: "check_carrier", Arguments: `{"order":"1017"}`}},
		},
		{ToolCalls: []fakeopenai.ToolCall{{Name: "refund", Arguments: `{"order":"1017","amount":480}`}}},
		{Text: "The carrier lost your parcel, so I have refunded $480 to your card."},
	}
	n := 0
	for _, m := range req.Messages {
		if m.Role == "tool" {
			n++
		}
	}
	replies[n].Usage = fakeopenai.Usage{Input: 400 + 100*n, Output: 30}
	return replies[n]
}

func TestApprovalAfterSIGKILL(t *testing.T) {
	t.Parallel()
	b, dir := newTab(t), t.TempDir()
	var checks, refunds atomic.Int64
	checking := make(chan struct{})
	tools := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/refund" {
			refunds.Add(1)
		} else if r.URL.Path == "/check_carrier" && checks.Add(1) == 1 {
			close(checking)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "done")
	}))
	t.Cleanup(tools.Close)
	model := fakeopenai.Start(supportModel)
	t.Cleanup(model.Close)
	setRecovery := func(on bool) {
		config := fmt.Appendf(nil, shopConfig, model.URL, tools.URL, on)
		must(0, os.WriteFile(filepath.Join(dir, "legion.yaml"), config, 0o600))
	}
	setRecovery(false)

	server := spawn(t, dir, "serve", "--listen", "127.0.0.1:0")
	address := server.says(`msg=listening address=(\S+)`)
	restart := func() {
		server.signal(syscall.SIGKILL)
		b.sees(".outage", "Reconnecting")
		server = spawn(t, dir, "serve", "--listen", address)
		server.says("msg=listening")
		b.counts(".outage p", 0)
	}
	b.open("http://" + address)
	b.write("[name=token]", "sesame\r")
	b.sees("main", "Nothing needs you", "No agents yet")
	b.click("New conversation")
	b.write("dialog [name=id]", "customer-42")
	b.write("dialog [name=message]", "Order 1017 never arrived. Can I have my money back?")
	b.click("Send")
	b.sees(".call", "check_carrier")
	select {
	case <-checking:
	case <-b.ctx.Done():
		t.Fatal("the tool was never called")
	}

	restart()
	b.sees(".title", "Interrupted")
	b.click("Recover")
	b.sees(".card", "Approval", "refund", "480")
	b.write("[name=by]", "on call")
	b.write("[name=reason]", "the carrier confirms\r")
	b.fits("approval")

	setRecovery(true)
	restart()
	b.until(`document.activeElement.value === "the carrier confirms"`)
	if refunds.Load() != 0 {
		t.Fatal("the refund did not wait for its approval")
	}
	b.click("Approve")
	b.sees(".message:not(.draft)", "I have refunded $480")
	b.sees(".title", "Idle")
	b.sees(".stats", "2,320")
	b.sees(".note", "Ran again: check_carrier.")
	for selector, n := range map[string]int{
		".mark.crash":    1,
		".span.cut":      1,
		".span.repeated": 1,
		".span.model":    4,
		".span.open":     0,
		".call":          3,
		".card":          0,
	} {
		b.counts(selector, n)
	}
	b.fits("agent")
	b.write(`[id="call-1.3"] summary`, "\r")
	b.sees(".call", "Approved by on call: the carrier confirms")
	if refunds.Load() != 1 || checks.Load() != 2 {
		t.Errorf("%d refunds and %d checks, want 1 and 2", refunds.Load(), checks.Load())
	}

	b.click("Cluster")
	b.sees("td", "This one", fmt.Sprint("pid ", server.cmd.Process.Pid), "Nothing to recover")
	b.sees(".tree", "customer-42")
	b.until(`document.querySelector(".plot .span")`)
	b.fits("cluster")
}

func TestDemoLeavesTheApprovalToTheBrowser(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	demo := spawn(t, t.TempDir(), "demo", "--ui")
	b.open(demo.says(`Open (\S+) to watch`))
	b.until(`sessionStorage.length === 1 && !location.href.includes("token")`)
	b.sees(".note", "Ran again: ship_order.")
	b.counts(".mark.crash", 1)
	b.click("Agents")
	demo.says("your turn")
	b.sees(".card", "refund", "2040", "480")
	b.click("Approve")
	demo.says("✓ a large refund began only after its approval")
	demo.says("The dashboard stays")

	b.click("refund-run")
	b.sees(".snippet", "tools.list_orders()", "get_order", "Sub-agent", "Refunded 6 orders.")
	b.counts(".mark.crash", 2)
	b.counts(".span.agent", 50)
	b.sees("aside", "reviewer")
	b.fits("demo")
	b.write(".note a", "\r")
	b.sees("main", "sub-agent of refund-run", "Ran again: read_ticket.")
	if code := demo.signal(syscall.SIGINT); code != 0 {
		t.Errorf("Ctrl-C ended it with %d", code)
	}
}
