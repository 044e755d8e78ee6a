package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/story"
	"github.com/legion-go/legion/workflow"
)

type order struct {
	Number int64 `json:"number"`
}

// parcels replies with its order's number, and the values of two signals.
var parcels = workflow.New("parcels", func(w *workflow.Context, in order) (string, error) {
	first, _ := workflow.Receive[any](w, "parcel 1/2 arrived", workflow.NoTimeout)
	second, err := workflow.Receive[any](w, "parcel 1/2 arrived", workflow.NoTimeout)
	return fmt.Sprintf("%d %v %v", in.Number, first, second), err
})

const (
	startParcels = `{"agent":"parcels","agent_id":"o","input":{"number":9007199254740993}}`
	parcelSignal = "/chat/o/signals/parcel%201%2F2%20arrived"
)

func withWorkflows(workflows ...workflow.Definition) setup {
	return setup{config: legion.Config{Workflows: workflows}}
}

func TestAWorkflowStartsOnceFromItsInput(t *testing.T) {
	p := start(t, withWorkflows(parcels))
	for body, says := range map[string]string{
		`{"agent":"parcels"}`:                           "give its input",
		`{"agent":"parcels","input":{"number":"x"}}`:    "number",
		`{"agent":"parcels","input":{},"message":"{}"}`: "not both",
		`{"agent":"echo","input":{"number":1}}`:         "only a workflow",
	} {
		contains(t, p.post("/chat", body).problem(400, "invalid").Detail, says)
	}
	p.post("/chat", `{"agent":"gone","input":1}`).problem(404, "undefined-agent")
	equal(t, p.store.posts.Load(), 0)
	p.post("/chat", `{"agent":"echo","message":"hi","input":null}`).reply(200, legion.Idle)

	for range 2 {
		pending := p.post("/chat", startParcels).reply(202, legion.Waiting).Pending
		equal(t, pending[0].Kind, agent.WaitSignal)
	}
	p.chat("parcels", "o", `{"number": 9007199254740993}`).reply(202, legion.Waiting)
	p.post("/chat", `{"agent":"parcels","agent_id":"o","input":{"number":2}}`).problem(409, "id-taken")
	p.post("/chat/o/fork", "").problem(400, "invalid")
	contains(t, p.get("/definitions").body, `{"name":"parcels","workflow":true}`)
	contains(t, p.get("/chat").body, `"waits_for":"the signal`)
	equal(t, as[story.Story](p.get("/chat/o/story").is(200)).Workflow, true)
}

func TestASignalIsAnyJSONAndIsStoredOnceForItsKey(t *testing.T) {
	p := start(t, withWorkflows(parcels))
	p.post(parcelSignal, "1").problem(404, "not-found")
	p.post("/chat", startParcels).is(202)
	p.post(parcelSignal, "{").problem(400, "invalid")
	p.post(parcelSignal, "1", "Content-Type", "text/plain").problem(415, "unsupported-media-type")
	p.post("/chat/o/signals/%20", "1").problem(400, "invalid")

	p.post("/chat/o/signals/other", `{"a": [1]}`).is(204)
	contains(t, p.get("/chat/o").body, `"name":"other","value":{"a":[1]}`)
	contains(t, p.get("/chat/o/overview").body, `"signal_count":1`)
	p.post(parcelSignal, "\ufeff\"heavy\"\r\n", "Idempotency-Key", "k").is(204)
	p.post(parcelSignal, `"heavy"`, "Idempotency-Key", "k").is(204)
	p.post(parcelSignal, `"light"`, "Idempotency-Key", "k").problem(422, "key-reused")
	p.post(parcelSignal, "").is(204)
	p.awaitTurnEnd("o", 1)
	equal(t, string(p.get("/chat/o/turns/1").reply(200, legion.Idle).Result), `"9007199254740993 heavy <nil>"`)
	p.get("/chat/o/story").is(200)

	p.post(parcelSignal, `"heavy"`, "Idempotency-Key", "k").is(204)
	p.post(parcelSignal, "").problem(409, "already-settled")
	p.chat("echo", "c", "hi").is(200)
	contains(t, p.post("/chat/c/signals/paid", "").problem(400, "invalid").Detail, "never waits")
}

func TestSignalsAreBounded(t *testing.T) {
	s := withWorkflows(parcels)
	s.config.Limits = legion.Limits{SignalBytes: 100, UnreadSignals: 2}
	p := start(t, s)
	p.post("/chat", startParcels).is(202)

	// The body is announced and never sent, so only a server that does not wait for it can answer.
	conn := must(net.Dial("tcp", strings.TrimPrefix(p.url, "http://")))
	defer conn.Close()
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 101\r\n\r\n", parcelSignal))
	contains(t, must(bufio.NewReader(conn).ReadString('\n')), " 413 ")

	p.post("/chat/o/signals/other", "").is(204)
	p.post("/chat/o/signals/other", "").is(204)
	p.post("/chat/o/signals/other", "").problem(429, "inbox-full")
}

func TestAResultIsPostedToItsKey(t *testing.T) {
	accept := func(context.Context, struct{}) (string, error) { return "", nil }
	render := agent.Func("render", "", accept, agent.Later())
	model := agenttest.Script(agenttest.Call("render", "{}"), agenttest.Echo())
	studio := &agent.Agent{Name: "studio", Model: model, Tools: []agent.Tool{render}}
	p := start(t, setup{config: legion.Config{Agents: []*agent.Agent{studio}}})
	p.post("/calls/none", `{"result":1}`).problem(404, "not-found")

	for i, outcome := range []struct{ body, reply string }{
		{`{"result":{"url":"a.mp4"}}`, "a.mp4"},
		{`{"result":null}`, "null"},
		{`{"result":2,"error":null}`, "2"},
		{`{"result":null,"error":"out of ink"}`, "out of ink"},
	} {
		id := fmt.Sprint("c", i)
		path := "/calls/" + p.chat("studio", id, "Go.").reply(202, legion.Waiting).Pending[0].Key
		for _, bad := range []string{``, `{}`, `{"error":""}`, `{"result":1,"error":"e"}`, `{"url":1}`} {
			p.post(path, bad).problem(400, "invalid")
		}
		p.post(path, outcome.body).is(204)
		p.post(path, outcome.body).is(204)
		p.post(path, `{"result":"another"}`).problem(409, "already-settled")
		p.awaitTurnEnd(id, 1)
		contains(t, string(p.get("/chat/"+id+"/turns/1").reply(200, legion.Idle).Result), outcome.reply)
	}
}

// secretive has a secret in all that it does, and then ends as its input says.
var secretive = workflow.New("secretive", func(w *workflow.Context, end string) (string, error) {
	if !strings.HasPrefix(end, secret) {
		return "", workflow.Afresh(secret + end)
	}
	must(workflow.Step(w, secret, func(context.Context) (string, error) { return secret, nil }))
	switch strings.TrimPrefix(end, secret) {
	case "replied":
		return "Done.", nil
	case "failed":
		return "", errors.New(secret)
	case "held":
		panic(secret)
	}
	return workflow.Receive[string](w, secret, workflow.NoTimeout)
}, workflow.Expose(agent.DoorChat))

func TestTheChatTokenSeesOnlyHowAnExposedWorkflowStands(t *testing.T) {
	s := withWorkflows(parcels, secretive)
	s.options = server.Options{Token: "all", ChatToken: "chat"}
	p := start(t, s)
	p.post("/chat", startParcels, asChat...).problem(404, "undefined-agent")
	p.post("/chat", startParcels, asOperator...).is(202)
	p.get("/chat/o", asChat...).problem(404, "not-found")

	for id, shows := range map[string]string{
		"replied":   `"outcome":"replied"`,
		"failed":    `"last_error":"the turn failed"`,
		"held":      `"last_error":"the turn is delayed"`,
		"waiting":   `"kind":"signal"`,
		"cancelled": `"last_error":"the turn was cancelled"`,
	} {
		body := fmt.Sprintf(`{"agent":"secretive","agent_id":%q,"input":%[1]q}`, id)
		keepsSecrets(t, "the start of "+id, p.post("/chat", body, asChat...).body)
		p.post("/chat/"+id+"/signals/"+secret, "", asChat...).problem(403, "forbidden")
		p.post("/chat/"+id+"/signals/kept", `"`+secret+`"`, asOperator...)
		if id == "cancelled" {
			p.post("/chat/cancelled/cancel", `{"reason":"`+secret+`"}`, asOperator...).is(204)
			p.awaitTurnEnd(id, 1)
		}
		contains(t, p.get("/chat/"+id+"/journal", asOperator...).body, secret)
		for _, route := range []string{"", "/overview", "/journal", "/turns/1", "/story"} {
			keepsSecrets(t, id+route, p.get("/chat/"+id+route, asChat...).body)
		}
		contains(t, p.get("/chat/"+id, asChat...).body, shows)
	}
}

func TestAWorkflowStaysClosedWhenAnOpenAgentTakesItsName(t *testing.T) {
	before := start(t, withWorkflows(parcels))
	before.post("/chat", startParcels).is(202)
	after := start(t, setup{
		store:   before.store,
		config:  legion.Config{Agents: []*agent.Agent{{Name: "parcels", Model: agenttest.Echo()}}},
		options: server.Options{ChatToken: "chat"},
	})
	after.get("/chat/o", asChat...).problem(404, "not-found")
}
