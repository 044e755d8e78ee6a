package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/server"
)

type overview struct {
	Pending []agent.Pending
	Queued  []struct {
		Content string
		Cut     bool
	}
	QueuedCount int `json:"queued_count"`
}

func TestWhoIsAskingAndForWhat(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	p.chat("approval", "a", "the first message").is(202)
	p.chat("question", "b", "go").is(202)
	p.chat("echo", "c", "go").is(200)
	for range 21 {
		p.chat("approval", "a", strings.Repeat("x", 5000), "Prefer", "respond-async").is(202)
	}
	p.chat("slow", "busy", "go", "Prefer", "respond-async").is(202)
	receive(t, p.model.reached)
	first := as[legion.Page[legion.Summary]](p.get("/chat?asking=true&limit=1").is(200))
	equal(t, fmt.Sprint(first.Items[0].AgentID, first.Items[0].Requests), "b1")
	equal(t, first.Next != "", true)

	got := p.get("/chat/a/overview").is(200)
	equal(t, strings.Contains(got.body, "the first message"), false)
	a := as[overview](got)
	equal(t, len(a.Pending), 1)
	equal(t, a.QueuedCount, 21)
	equal(t, len(a.Queued), 20)
	equal(t, len(a.Queued[0].Content), 4000)
	equal(t, a.Queued[0].Cut, true)
	p.get("/chat/nobody/overview").problem(404, "not-found")
}

func TestAuthorizeLearnsTheDefinitionOfAnID(t *testing.T) {
	authorize := func(_ *http.Request, a server.Access) error {
		open := a.Action == server.Send || a.Action == server.List || a.Action == server.Connect
		if open || a.Agent == "question" || a.Agent == "echo" {
			return nil
		}
		return errors.New("another team's")
	}
	p := start(t, setup{config: waitingAgents(), options: server.Options{Authorize: authorize}})
	p.chat("question", "ours", "go").is(202)
	p.chat("approval", "theirs", "go").is(202)
	p.chat("echo", "ended", "go").is(200)
	p.get("/chat/ours").is(200)
	p.post("/chat/ended/fork", `{"agent_id":"copy"}`).is(201)
	for _, id := range []string{"theirs", "nobody", "not%20an%20id"} {
		p.get("/chat/"+id).problem(403, "forbidden")
	}

	s := p.socket(nil)
	s.refused(`{"type":"subscribe","agent_id":"theirs"}`, "theirs", "forbidden")
	s.subscribe("ours", 0)
	p.store.down.Store(true)
	p.get("/chat/ours").problem(503, "unavailable")
}

func TestClusterAndDefinitions(t *testing.T) {
	p := start(t, setup{})
	p.chat("echo", "c", "hi").is(200)
	got := p.get("/cluster").is(200)
	equal(t, as[legion.Inspection](got).Processes[0].Self, true)
	contains(t, got.body, `"agent_id":"c"`)
	contains(t, p.get("/definitions").is(200).body, `[{"name":"echo"},{"name":"slow"}]`)
}

func TestAnIdleSocketEndsWithTheRuntime(t *testing.T) {
	p := start(t, setup{})
	s := p.socket(nil)
	equal(t, p.rt.Close(), nil)
	equal(t, s.closed(), websocket.StatusGoingAway)
}

func TestThePageFindsItsFilesUnderAnyPrefix(t *testing.T) {
	p := start(t, setup{options: server.Options{Token: "t"}})
	for _, c := range []struct{ strip, path string }{
		{"", "/"},
		{"/a/b", "/a/b/"},
		{"/a/b", "/a/b?from=mail"},
		{"/a/b/", "/a/b/"},
		{"/a:b", "/a:b"},
	} {
		get := func(target string, status int) *httptest.ResponseRecorder {
			w := httptest.NewRecorder()
			r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)
			http.StripPrefix(c.strip, p.api).ServeHTTP(w, r)
			equal(t, w.Code, status)
			return w
		}
		page := get(c.path, 200)
		contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
		src := regexp.MustCompile(`src="(.*?)"`).FindStringSubmatch(page.Body.String())[1]
		script := must(must(url.Parse(c.path)).Parse(src))
		contains(t, get(script.Path, 200).Header().Get("Content-Type"), "text/javascript")
		get(strings.Replace(script.Path, "app.js", "..%2Findex.html", 1), 404)
	}
}
