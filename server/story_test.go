package server_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/story"
)

func TestAStoryIsReadInPages(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	p.chat("approval", "a", "go").is(202)
	type page struct {
		story.Story
		Next string `json:"next_cursor"`
	}
	first := as[page](p.get("/chat/a/story?limit=2").is(200))
	equal(t, fmt.Sprint(first.Items[0].Kind, " ", first.Items[1].Kind, " ", first.Next), "message model 2")
	last := as[page](p.get("/chat/a/story?cursor=" + first.Next).is(200))
	equal(t, fmt.Sprint(len(last.Items), " ", last.Items[0].Step.State, last.Next), "1 waiting")
	equal(t, len(as[page](p.get("/chat/a/story?cursor=99").is(200)).Items), 0)
	p.get("/chat/a/story?cursor=x").problem(400, "invalid")
	p.get("/chat/a/story?limit=1001").problem(400, "invalid")
	p.get("/chat/nobody/story").problem(404, "not-found")
	equal(t, as[legion.Totals](p.get("/totals").is(200)).Requests, 1)
}

// viewStatus asks for one of the dashboard's own routes, which the OpenAPI document does not have.
func (p *process) viewStatus(route string, headers ...string) int {
	method, path, _ := strings.Cut(route, " ")
	body := ""
	if method == http.MethodPost {
		body = `{"text":"# Hello"}`
	}
	answer, err := p.client.Do(p.request(method, "/dashboard/agents/a"+path, body, headers...))
	if err != nil {
		p.Fatal(err)
	}
	defer answer.Body.Close()
	_, _ = io.Copy(io.Discard, answer.Body)
	return answer.StatusCode
}

var viewRoutes = []string{"GET ", "GET /items/0", "GET /requests/req_0", "POST /markdown"}

func TestTheDashboardsViewsAreClosedToTheChatToken(t *testing.T) {
	p := start(t, setup{options: server.Options{Token: "all", ChatToken: "chat"}})
	p.chat("echo", "a", "go", "Authorization", "Bearer chat").is(200)
	p.get("/chat/a/story", "Authorization", "Bearer chat").problem(403, "forbidden")
	for _, route := range viewRoutes {
		equal(t, p.viewStatus(route), 401)
		equal(t, p.viewStatus(route, "Authorization", "Bearer chat"), 403)
	}
	equal(t, p.viewStatus("GET /items/1", "Authorization", "Bearer all"), 200)
	equal(t, p.viewStatus("GET /items/2", "Authorization", "Bearer all"), 404)
}

func TestTheDashboardsViewsAreReadsOfTheirAgent(t *testing.T) {
	p := start(t, setup{options: server.Options{Authorize: ownAgents}})
	must(p.rt.Agent("echo", "a").Call(t.Context(), "go"))
	for _, route := range append(viewRoutes, "GET /live") {
		equal(t, p.viewStatus(route, "User", "bob"), 403)
	}

	// Another site's page must not open the socket with a user's cookies.
	p = start(t, setup{options: server.Options{Authorize: func(*http.Request, server.Access) error { return nil }}})
	handshake := []string{"Connection", "Upgrade", "Upgrade", "websocket", "Origin", "https://evil.example"}
	equal(t, p.viewStatus("GET /live", handshake...), 403)
}
