package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
)

func agents(list ...*agent.Agent) legion.Config { return legion.Config{Agents: list} }

func TestChatAndRead(t *testing.T) {
	p := start(t, setup{})
	first := p.post("/chat", `{"agent":"echo","agent_id":null,"message":"<b>\u0000é"}`).reply(200, legion.Idle)
	equal(t, string(first.Result), `"<b>\u0000é"`)
	equal(t, p.chat("echo", first.AgentID, "again").reply(200, legion.Idle).Turn, 2)

	turns := "/chat/" + first.AgentID + "/turns/"
	equal(t, string(p.get(turns+"1").reply(200, legion.Idle).Result), string(first.Result))
	equal(t, string(p.get(turns+"latest").reply(200, legion.Idle).Result), `"again"`)
	for _, bad := range []string{"0", "3", "-1", "x"} {
		p.get(turns+bad).problem(400, "invalid")
	}

	var want strings.Builder
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(p.state(first.AgentID)))
	equal(t, p.get("/chat/"+first.AgentID).is(200).body, want.String())
}

func TestMetadataImagesAndFilesReachTheTurn(t *testing.T) {
	whoami := agent.Func("whoami", "", func(ctx context.Context, _ struct{}) (string, error) {
		return agent.CallFrom(ctx).Metadata["user"], nil
	})
	model := agenttest.Script(agenttest.Call("whoami", "{}"), agenttest.Echo())
	p := start(t, setup{config: agents(&agent.Agent{Name: "a", Model: model, Tools: []agent.Tool{whoami}})})
	const body = `{"agent":"a","agent_id":"c","metadata":{"user":"u-7"},
		"images":[{"media_type":"image/png","data":"aGk="}],
		"files":[{"name":"a.txt","media_type":"text/plain; charset=latin1","data":"Y2Fm6Q=="}]}`
	equal(t, validate("#/components/schemas/ChatRequest", body), nil)
	contains(t, string(p.post("/chat", body).reply(200, legion.Idle).Result), "u-7")
	equal(t, string(model.Requests()[0].Messages[0].Images[0].Data), "hi")
	equal(t, string(model.Requests()[0].Messages[0].Files[0].Data), "café")
	contains(t, p.get("/chat/c").is(200).body, `"data":"aGk="`)
	p.post("/chat", `{"agent":"a","files":[{"media_type":"text/plain","data":"Y2Fm6Q=="}]}`).problem(400, "invalid")
}

func TestAsyncAndBoundedWaits(t *testing.T) {
	t.Parallel()
	p := start(t, setup{})
	accepted := p.chat("slow", "a:b@c", "hi", "Prefer", "handling=lenient, Respond-Async")
	equal(t, accepted.reply(202, "accepted").Turn, 1)
	equal(t, accepted.header.Get("Preference-Applied"), "respond-async")
	location := accepted.header.Get("Location")
	equal(t, location, "/chat/a:b@c/turns/1")

	second := later(func() response { return p.chat("slow", "a:b@c", "more", "Prefer", "wait=1") })
	equal(t, p.get(location, "Prefer", "wait=1").reply(202, legion.Running).Turn, 1)
	equal(t, receive(t, second).reply(202, legion.Running).Turn, 2)
	p.model.open()
	equal(t, string(p.get(location).reply(200, legion.Idle).Result), `"hi"`)
	p.chat("slow", "a:b@c", "last", "Prefer", "respond-async, wait=60").reply(200, legion.Idle)
}

func TestTwentyIdenticalPostsToTwoProcesses(t *testing.T) {
	for name, id := range map[string]string{"given id": `"agent_id":"c",`, "generated id": ""} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int64
			posted := newGate()
			count := agenttest.Step(func(ctx context.Context, _ agent.Request) (agent.Response, error) {
				return agent.Response{Text: fmt.Sprint("call ", calls.Add(1))}, posted.pass(ctx)
			})
			config := agents(&agent.Agent{Name: "count", Model: count})
			a := start(t, setup{config: config})
			b := start(t, setup{config: config, store: a.store})
			body := `{"agent":"count",` + id + `"message":"hi"}`
			var answers []<-chan response
			for i := range 20 {
				p := []*process{a, b}[i%2]
				answers = append(
					answers,
					later(func() response { return p.post("/chat", body, "Idempotency-Key", "k") }),
				)
			}
			receive(t, posted.reached)
			posted.open()
			first := receive(t, answers[0])
			reply := first.reply(200, legion.Idle)
			for _, answer := range answers[1:] {
				equal(t, receive(t, answer).is(200).body, first.body)
			}
			b.post("/chat", strings.Replace(body, "hi", "bye", 1), "Idempotency-Key", "k").problem(422, "key-reused")
			equal(t, calls.Load(), 1)
			equal(t, a.state(reply.AgentID).Turn, 1)
			equal(t, len(must(a.rt.List(t.Context(), legion.Filter{})).Items), 1)
		})
	}
}

func TestFailedTurnIsAnsweredAndResumed(t *testing.T) {
	var fixed atomic.Bool
	model := agenttest.Step(func(context.Context, agent.Request) (agent.Response, error) {
		if !fixed.Load() {
			return agent.Response{}, &agent.ModelError{Err: errors.New("bad key")}
		}
		return agent.Response{Text: "done"}, nil
	})
	p := start(t, setup{config: agents(&agent.Agent{Name: "a", Model: model})})
	contains(t, p.chat("a", "c", "hi").reply(200, legion.Failed).Error, "bad key")
	p.get("/chat/c").is(200)
	p.post("/chat/c/recover", "").problem(409, "not-recoverable")
	fixed.Store(true)
	equal(t, string(p.post("/chat/c/resume", "{}").reply(200, legion.Idle).Result), `"done"`)
	p.post("/chat/c/resume", "").problem(409, "not-recoverable")
}

func TestDeferredTurnIsAccepted(t *testing.T) {
	model := agenttest.Fail(&agent.ModelError{Err: errors.New("quota"), Retryable: true, RetryAfter: time.Hour})
	p := start(t, setup{config: agents(&agent.Agent{Name: "a", Model: model})})
	equal(t, p.chat("a", "c", "hi").reply(202, legion.Running).RetryAt.IsZero(), false)
}

func TestCancelAnswersTheWaitingRequest(t *testing.T) {
	p := start(t, setup{})
	waiting := later(func() response { return p.chat("slow", "c", "hi") })
	receive(t, p.model.reached)
	p.do("DELETE", "/chat/c", "").problem(409, "already-running")
	p.post("/chat/c/recover", "").problem(409, "already-running")
	p.post("/chat/c/cancel", `{"reason":"never mind"}`).is(204)
	contains(t, receive(t, waiting).reply(200, "cancelled").Error, "never mind")
	contains(t, p.journal("c"), `"by":"127.0.0.1"`)
	p.post("/chat/c/cancel", "").problem(409, "not-recoverable")
}

func TestClientThatLeavesDoesNotEndItsTurn(t *testing.T) {
	p := start(t, setup{})
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		<-p.model.reached
		leave()
	}()
	request := p.request("POST", "/chat", `{"agent":"slow","agent_id":"c","message":"hi"}`)
	_, err := p.client.Do(request.WithContext(ctx)) //nolint:bodyclose // It fails.
	equal(t, errors.Is(err, context.Canceled), true)
	p.model.open()
	equal(t, string(p.get("/chat/c/turns/1").reply(200, legion.Idle).Result), `"hi"`)
}

func TestLimitsAnswer429(t *testing.T) {
	p := start(t, setup{
		config: legion.Config{
			RateLimit: legion.RateLimit{Turns: 2, Window: time.Hour},
			Limits:    legion.Limits{UnreadMessages: 1},
		},
		options: server.Options{Caller: func(r *http.Request) string { return r.Header.Get("User") }},
	})
	// A caller that the application cannot name is still limited, by its address.
	for _, user := range []string{"ann", ""} {
		p.chat("echo", "e", "1", "User", user).is(200)
		p.chat("echo", "e", "2", "User", user).is(200)
		equal(t, p.chat("echo", "e", "3", "User", user).problem(429, "rate-limited").Limit, "turns")
	}
	p.chat("slow", "s", "1", "User", "bob", "Prefer", "respond-async").is(202)
	receive(t, p.model.reached)
	p.chat("slow", "s", "2", "User", "bob", "Prefer", "respond-async").is(202)
	p.chat("slow", "s", "3", "User", "cy").problem(429, "inbox-full")
	contains(t, p.get("/chat/s").is(200).body, `"queued":[{"turn":2,"content":"2"}]`)
}
