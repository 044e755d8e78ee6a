package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/server"
)

// waitingAgents each wait once, and then reply with the call's result.
func waitingAgents() legion.Config {
	var tried atomic.Bool
	refund := agent.Func("refund", "", func(context.Context, struct{}) (string, error) {
		return "refunded", nil
	}, agent.NeedsApproval())
	pay := agent.Func("pay", "", func(context.Context, struct{}) (string, error) {
		if !tried.Swap(true) {
			return "", errors.New("connection lost")
		}
		return "paid", nil
	}, agent.AtMostOnce())
	return agents(
		&agent.Agent{
			Name:  "approval",
			Tools: []agent.Tool{refund},
			Model: agenttest.Script(agenttest.Call("refund", "{}"), agenttest.Echo()),
		},
		&agent.Agent{
			Name:  "in_doubt",
			Tools: []agent.Tool{pay},
			Model: agenttest.Script(agenttest.Call("pay", "{}"), agenttest.Echo()),
		},
		&agent.Agent{
			Name:     "question",
			AskHuman: true,
			Model:    agenttest.Script(agenttest.Call("ask_human", `{"question":"Which?"}`), agenttest.Echo()),
		},
	)
}

func TestDecisions(t *testing.T) {
	for _, c := range []struct{ kind, decision, result, journal string }{
		{"approval", `{"approved":true,"by":"ann"}`, "refunded", `"by":"ann"`},
		{"approval", `{"approved":false,"reason":"too much"}`, "too much", `"by":"127.0.0.1"`},
		{"question", `{"answer":"the red one"}`, "the red one", `"decision":"answer"`},
		{"in_doubt", `{"result":{"receipt":12345678901234567890}}`, "12345678901234567890", `"decision":"done"`},
		{"in_doubt", `{"result":null}`, "null", `"decision":"done"`},
		{"in_doubt", `{"retry":true}`, "paid", `"decision":"retry"`},
		{"in_doubt", `{"fail":true,"reason":"bank says no"}`, "bank says no", `"decision":"fail"`},
	} {
		t.Run(c.decision, func(t *testing.T) {
			p := start(t, setup{config: waitingAgents()})
			pending := p.chat(c.kind, "c", "go").reply(202, legion.Waiting).Pending[0]
			equal(t, string(pending.Kind), c.kind)
			contains(t, p.get("/chat/c").is(200).body, pending.ID)
			equal(t, validate("#/components/schemas/DecisionRequest", c.decision), nil)
			p.post("/chat/c/requests/"+pending.ID, c.decision).is(204)
			p.post("/chat/c/requests/"+pending.ID, c.decision).problem(409, "already-settled")
			contains(t, string(p.get("/chat/c/turns/1").reply(200, legion.Idle).Result), c.result)
			contains(t, p.journal("c"), c.journal)
		})
	}
}

func TestBadDecisionsSettleNothing(t *testing.T) {
	p := start(t, setup{
		config:  waitingAgents(),
		options: server.Options{Caller: func(*http.Request) string { return "bob" }},
	})
	path := "/chat/c/requests/" + p.chat("approval", "c", "go").reply(202, legion.Waiting).Pending[0].ID
	for _, body := range []string{
		"",
		"{}",
		`{"approved":null}`,
		`{"approved":"yes"}`,
		`{"aproved":true}`,
		`{"retry":false}`,
		`{"approved":true,"answer":"x"}`,
		`{"approved":false,"approved":true}`,
		`{"answer":"wrong kind"}`,
	} {
		p.post(path, body).problem(400, "invalid")
	}
	p.post("/chat/c/requests/nonsense", `{"approved":true}`).problem(400, "invalid")
	p.post(path, `{"approved":true,"by":"ann"}`).is(204)
	p.get("/chat/c/turns/1").is(200)
	contains(t, p.journal("c"), `"by":"ann (via bob)"`)
}

func TestListAndJournalArePaged(t *testing.T) {
	p := start(t, setup{})
	for i := range 5 {
		p.chat("echo", fmt.Sprint("c", i), "hi").is(200)
	}
	var ids []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := as[legion.Page[legion.Summary]](p.get("/chat?limit=2&status=idle&agent=echo&cursor=" + cursor).is(200))
		for _, s := range page.Items {
			ids = append(ids, s.AgentID)
		}
		cursor = page.Next
	}
	equal(t, fmt.Sprint(ids), "[c4 c3 c2 c1 c0]")
	equal(t, len(as[legion.Page[legion.Summary]](p.get("/chat?search=3").is(200)).Items), 1)
	equal(t, p.get("/chat?agent=slow").is(200).body, "{\"items\":[]}\n")

	seq := int64(0)
	for after := "0"; after != ""; {
		page := as[legion.Page[legion.Event]](p.get("/chat/c0/journal?limit=1&after=" + after).is(200))
		seq++
		equal(t, page.Items[0].Seq, seq)
		after = page.Next
	}
	equal(t, seq, p.state("c0").Seq)
	equal(t, p.get(fmt.Sprint("/chat/c0/journal?after=", seq)).is(200).body, "{\"items\":[]}\n")
}

func TestForkAndDelete(t *testing.T) {
	p := start(t, setup{})
	p.chat("echo", "c", "one").is(200)
	p.chat("echo", "c", "two").is(200)
	fork := p.post("/chat/c/fork", `{"turn":1,"agent_id":"f"}`).is(201)
	equal(t, len(as[legion.State](p.get(fork.header.Get("Location")).is(200)).Conversation.Messages), 2)
	equal(t, as[legion.Summary](p.post("/chat/c/fork", "").is(201)).Turn, 2)
	p.post("/chat/c/fork", `{"agent_id":"f"}`).problem(409, "id-taken")
	p.chat("slow", "f", "hi").problem(409, "id-taken")
	p.do("DELETE", "/chat/f", "").is(204)
	for _, path := range []string{"", "/journal", "/events", "/turns/1"} {
		p.get("/chat/f"+path).problem(404, "not-found")
	}
	for _, path := range []string{"recover", "resume", "cancel", "fork"} {
		p.post("/chat/f/"+path, "").problem(404, "not-found")
	}
	p.do("DELETE", "/chat/f", "").problem(404, "not-found")
}

func TestSubAgentsAreReadButNotDriven(t *testing.T) {
	child := &agent.Agent{Name: "child", Description: "Helps.", Model: agenttest.Say("found")}
	p := start(t, setup{config: agents(&agent.Agent{Name: "parent", Agents: []*agent.Agent{child},
		Model: agenttest.Script(agenttest.Call("child", `{"task":"find"}`), agenttest.Echo())})})
	p.chat("parent", "c", "go").is(200)
	equal(t, len(as[legion.Page[legion.Summary]](p.get("/chat?sub_agents=true").is(200)).Items), 2)
	path := "/chat/" + as[legion.Page[legion.Summary]](p.get("/chat?root=c").is(200)).Items[0].AgentID
	equal(t, *as[legion.State](p.get(path).is(200)).ParentAgentID, "c")
	p.do("DELETE", path, "").problem(409, "sub-agent")
	p.post(path+"/recover", "").problem(409, "not-recoverable")
}

func TestRecoverFinishesAnotherProcessesRun(t *testing.T) {
	a := start(t, setup{config: legion.Config{ShutdownGrace: time.Millisecond}})
	a.chat("slow", "c", "hi", "Prefer", "respond-async").is(202)
	receive(t, a.model.reached)
	equal(t, a.rt.Close(), nil)
	b := start(t, setup{store: a.store, config: legion.Config{OnDemand: true}})
	b.model.open()
	equal(t, string(b.post("/chat/c/recover", "").reply(200, legion.Idle).Result), `"hi"`)
}

func TestDeliveriesAreListedAndRetried(t *testing.T) {
	var fixed atomic.Bool
	sent := make(chan string, 1)
	config := agents(&agent.Agent{Name: "a", Model: agenttest.Echo(), DeliverTo: "ops"})
	config.Channels = []delivery.Channel{{Name: "ops", Send: func(_ context.Context, m delivery.Message) error {
		if !fixed.Load() {
			return delivery.Reject(errors.New("no such room"))
		}
		sent <- m.ID
		return nil
	}}}
	p := start(t, setup{config: config})
	p.chat("a", "c", "hi").is(200)
	// Nothing announces a delivery's status, so this asks until it has failed.
	var failed []legion.Delivery
	for deadline := time.Now().Add(patience); len(failed) == 0 && time.Now().Before(deadline); {
		failed = as[legion.Page[legion.Delivery]](p.get("/deliveries?status=failed&agent_id=c").is(200)).Items
	}
	contains(t, failed[0].LastError, "no such room")
	fixed.Store(true)
	p.post("/deliveries/"+failed[0].ID+"/discard", "").is(204)
	p.post("/deliveries/"+failed[0].ID+"/discard", "").problem(409, "already-settled")
	p.post("/deliveries/"+failed[0].ID+"/retry", "").is(204)
	equal(t, receive(t, sent), failed[0].ID)
	p.post("/deliveries/"+failed[0].ID+"/retry", "").problem(409, "already-settled")
	p.post("/deliveries/nonsense/retry", "").problem(404, "not-found")
}

func TestDeleteKeepsACallInDoubtUnlessForced(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	p.chat("in_doubt", "c", "go").reply(202, legion.Waiting)
	p.do("DELETE", "/chat/c", "").problem(409, "in-doubt")
	p.do("DELETE", "/chat/c?force=true", "").is(204)
}
