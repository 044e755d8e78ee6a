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

	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/test/support/fakeopenai"
	"github.com/legion-go/legion/test/support/pgtest"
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
	b.unhurried = true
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
	killed := server.cmd.Process.Pid
	restart()
	b.until(`document.activeElement.value === "the carrier confirms"`)
	if refunds.Load() != 0 {
		t.Fatal("the refund did not wait for its approval")
	}
	b.click("Approve")
	b.sees(".message:not(.draft)", "I have refunded $480")
	b.sees(".title", "Idle")
	b.sees(".stats", "2,320")
	b.sees(".note", "may have run twice: check_carrier.")
	for selector, n := range map[string]int{
		".mark.crash":    1,
		".span.cut":      1,
		".span.repeated": 1,
		".span.model":    4,
		".span.open":     0,
		".call":          3,
		openCards:        0,
	} {
		b.counts(selector, n)
	}
	b.fits("agent")
	b.clickIn(".conversation", "refund")
	b.sees(".call", "Approved by on call: the carrier confirms")
	if refunds.Load() != 1 || checks.Load() != 2 {
		t.Errorf("%d refunds and %d checks, want 1 and 2", refunds.Load(), checks.Load())
	}

	b.click("Cluster")
	b.sees("td", fmt.Sprint("pid ", server.cmd.Process.Pid), "Nothing to recover")
	b.sees("td", fmt.Sprint("pid ", killed))
	b.sees("td", "Died")
	b.sees(".plot", "since it started", "Not known: before this process started")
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
	b.sees(".note", "may have run twice: ship_order.")
	b.counts(".mark.crash", 1)
	demo.says("your turn")
	// The first page leads to the refund by itself.
	b.click("1 needs attention")
	b.sees(".card", "refund", "2040", "480")
	b.click("Approve")
	demo.says("✓ a large refund began only after its approval")
	demo.says("The dashboard stays")

	b.click("refund-run")
	b.sees(".snippet", "tools.list_orders()", "get_order", "Sub-agent", "Crash")
	b.sees(".message", "Refunded 6 orders.")
	b.counts(".mark.crash", 2)
	b.counts(".span.agent", 50)
	b.sees(".rows", "reviewer")
	b.fits("demo")
	b.write(".note a", "\r")
	b.sees("main", "sub-agent of refund-run", "may have run twice: read_ticket.")
	if code := demo.signal(syscall.SIGINT); code != 0 {
		t.Errorf("Ctrl-C ended it with %d", code)
	}
}

// The boss asks a lead, who asks a clerk. The clerk makes three payments, one at a time.
const officeConfig = `
server: {token: sesame}
store: {url: %[3]q}
recovery: %[4]t
providers:
  fake: {api: openai, base_url: %[1]q, api_key: none}
agents:
  boss: {model: "fake:boss", agents: [lead]}
  lead: {model: "fake:lead", agents: [clerk]}
  clerk: {model: "fake:clerk", tools: [pay], max_parallel_calls: 1}
tools:
  pay: {description: d, http: {url: "%[2]s/pay"}, guarantee: at_most_once}
`

func officeModel(req fakeopenai.Request) fakeopenai.Reply {
	if req.Last().Role == "tool" {
		return fakeopenai.Reply{Text: "All is paid."}
	}
	const task = `{"task":"Pay."}`
	calls := map[string][]fakeopenai.ToolCall{
		"boss": {{Name: "lead", Arguments: task}},
		"lead": {{Name: "clerk", Arguments: task}},
	}
	for n := range 3 {
		calls["clerk"] = append(calls["clerk"], fakeopenai.ToolCall{Name: "pay", Arguments: fmt.Sprintf(`{"n":%d}`, n)})
	}
	return fakeopenai.Reply{ToolCalls: calls[req.Model]}
}

// office runs processes of that configuration. The first payment never answers.
type office struct {
	*testing.T
	dir      string
	config   func(recovery bool) []byte
	paying   chan struct{}
	payments atomic.Int64
}

func newOffice(t *testing.T, store string) *office {
	o := &office{T: t, dir: t.TempDir(), paying: make(chan struct{})}
	tools := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if o.payments.Add(1) == 1 {
			close(o.paying)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "paid")
	}))
	t.Cleanup(tools.Close)
	model := fakeopenai.Start(officeModel)
	t.Cleanup(model.Close)
	o.config = func(recovery bool) []byte {
		return fmt.Appendf(nil, officeConfig, model.URL, tools.URL, store, recovery)
	}
	return o
}

func (o *office) serve(recovery bool) (p *process, url string) {
	must(0, os.WriteFile(filepath.Join(o.dir, "legion.yaml"), o.config(recovery), 0o600))
	p = spawn(o.T, o.dir, "serve", "--listen", "127.0.0.1:0")
	return p, "http://" + p.says(`msg=listening address=(\S+)`)
}

// startPaying has the server at url take the boss's message, and returns once the first payment is under way.
func (o *office) startPaying(b *tab, url string) {
	b.open(url + "/#token=sesame")
	b.click("New conversation")
	b.write("dialog [name=id]", "payroll")
	b.write("dialog [name=message]", "Pay everyone.")
	b.click("Send")
	select {
	case <-o.paying:
	case <-b.ctx.Done():
		o.Fatal("the tool was never called")
	}
}

func TestACrashReachesTheSubAgentThatItInterrupted(t *testing.T) {
	t.Parallel()
	b, o := newTab(t), newOffice(t, "sqlite:legion.db")
	first, url := o.serve(false)
	o.startPaying(b, url)
	first.signal(syscall.SIGKILL)

	// A program that defines nothing can only look.
	watcher := newAppOn(t, sqlite.New(filepath.Join(o.dir, "legion.db")), open)
	b.open(watcher.url + "#/agents/payroll")
	b.sees(".title", "Interrupted")
	b.sees(".rows li", "lead", "clerk")
	b.until(`[...document.querySelectorAll(".rows li")].every((row) => row.innerText.includes("Interrupted"))`)
	b.lacks("main", "Running")
	b.sees(".composer", "does not define")
	b.lacks("button", "Recover")
	b.fits("interrupted")

	// A cancel of the interrupted run repeats nothing, and neither did the queued payments begin.
	_, url = o.serve(false)
	b.open(url + "/#token=sesame/agents/payroll")
	b.click("Cancel turn")
	b.click("Cancel the turn")
	b.sees(".conversation .note", "Crash", "It interrupted sub-agent")
	b.write(".conversation .note a", "\r")
	b.sees("h1", "clerk")
	b.sees(".conversation .note", "In doubt: pay.")
	b.now(`[...document.querySelectorAll(".call")].filter((e) => e.innerText.includes("Not run")).length === 2`)
	b.counts(".span.cut", 1)
	b.counts(".span.repeated, .span.tool", 0)
	b.lacks(".conversation", "Ran again", "twice")
	b.sees(".card", "Its turn was cancelled.")
	b.fits("sub-agent")
	if o.payments.Load() != 1 {
		t.Errorf("there were %d payments", o.payments.Load())
	}
}

func TestTwoProcessesOnPostgreSQLBehindOneAddress(t *testing.T) {
	t.Parallel()
	b, o := newTab(t), newOffice(t, pgtest.URL(t))
	first, firstURL := o.serve(true)
	_, secondURL := o.serve(true)
	var requests atomic.Int64
	var firstIsDead atomic.Bool
	address := balance(t, func(r *http.Request) string {
		// The message goes to the first, which then owns the run.
		isForFirst := r.URL.Path == "/chat" && isPost(r) || requests.Add(1)%2 == 0
		if isForFirst && !firstIsDead.Load() {
			return firstURL
		}
		return secondURL
	})
	o.startPaying(b, address)
	b.sees(".rows", "clerk")

	// The page stays on one process, whichever answers.
	b.click("Cluster")
	b.counts(`[aria-label="Which process"] button`, 2)
	b.fits("two-processes")

	firstIsDead.Store(true)
	first.signal(syscall.SIGKILL)
	b.sees("td", "Died")
	b.click("1 needs attention")
	b.sees(".card", "In doubt", "pay", "clerk")
	b.write("[name=result]", `"paid"`)
	b.click("It took effect")
	b.sees(".card", "Confirmed as done")
	b.clickIn(".card", "payroll")
	b.sees(".message", "All is paid.")
	b.counts(".mark.crash", 1)
	if o.payments.Load() != 3 {
		t.Errorf("there were %d payments, want 3", o.payments.Load())
	}
}
