package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
)

var (
	ann = legion.Identity{Tenant: "acme", User: "ann"}
	bob = legion.Identity{Tenant: "acme", User: "bob"}
)

// withUsers has both tokens, and takes the word of the headers that asUser returns.
func withUsers() server.Options {
	options := bothTokens
	options.Identify = func(r *http.Request) (legion.Identity, error) {
		return legion.Identity{Tenant: r.Header.Get("Tenant"), User: r.Header.Get("User")}, nil
	}
	return options
}

func asUser(who legion.Identity) []string { return []string{"Tenant", who.Tenant, "User", who.User} }

func (p *process) socketAs(headers []string) *socket {
	return p.socket(&websocket.DialOptions{HTTPHeader: p.request("GET", "/ws", "", headers...).Header})
}

func (p *process) assign(id string, who legion.Identity) {
	must(p.rt.Assign(p.Context(), id, who))
}

// stored returns the id under which a user's only conversation is stored.
func (p *process) stored(who legion.Identity) string {
	return must(p.rt.List(p.Context(), legion.Filter{Tenant: who.Tenant, User: who.User})).Items[0].AgentID
}

func (p *process) listed(query string, headers ...string) string {
	var ids []string
	for _, found := range as[legion.Page[legion.Summary]](p.get("/chat?"+query, headers...).is(200)).Items {
		given, _, _ := strings.Cut(found.AgentID, "~")
		ids = append(ids, given)
	}
	return strings.Join(ids, " ")
}

func TestOnlyAUserWhomIdentifyNamesIsServed(t *testing.T) {
	for name, c := range map[string]struct {
		who    legion.Identity
		err    error
		status int
	}{
		"nobody":                 {status: 401},
		"a name with an error":   {ann, errors.New("SECRET"), 401},
		"a name that cannot be":  {legion.Identity{User: "a\nb"}, nil, 401},
		"sessions are not there": {ann, fmt.Errorf("SECRET: %w", legion.ErrUnavailable), 503},
	} {
		t.Run(name, func(t *testing.T) {
			identify := func(*http.Request) (legion.Identity, error) { return c.who, c.err }
			p := start(t, setup{options: server.Options{Identify: identify}})
			p.eachOperation(func(op string, got response) {
				if !among(op, publicOperations) {
					keepsSecrets(t, op, got.is(c.status).body)
				}
			})
			equal(t, p.store.posts.Load(), 0)
		})
	}
}

func TestAUserLearnsNoSecretOfTheirOwnConversations(t *testing.T) {
	p := start(t, setup{config: legion.Config{Agents: secretiveAgents()}, options: withUsers()})
	for _, id := range []string{"done", "background", "cancelled", "failed", "deferred"} {
		reply, _ := p.rt.Agent(id, id).Call(t.Context(), "Please help.", legion.For(ann), // Two of them fail.
			legion.Metadata(map[string]string{"a": secret}), legion.Labels(map[string]string{"a": secret}))
		if id == "cancelled" {
			keepsSecrets(t, "an operator's approval", p.get("/chat/"+id, asUser(ann)...).is(200).body)
			must(0, p.rt.Cancel(t.Context(), reply.AgentID, legion.By(secret), legion.Because(secret)))
			p.awaitTurnEnd(reply.AgentID, 1)
		}
		for _, path := range []string{"", "/overview", "/journal", "/turns/1"} {
			got := p.get("/chat/"+id+path, asUser(ann)...)
			contains(t, got.body, `"agent_id":"`+id+`"`)
			keepsSecrets(t, id+path, got.body)
		}
		_, err := p.rt.As(ann).Wait(t.Context(), id, 1)
		keepsSecrets(t, "the error of "+id, fmt.Sprint(err))
	}
	keepsSecrets(t, "the list", p.get("/chat", asUser(ann)...).is(200).body)
}

func TestAUserSeesAndSettlesOnlyWhatIsTheirs(t *testing.T) {
	run := func(context.Context, map[string]string) (string, error) { return "", errors.New("lost") }
	shop := &agent.Agent{
		Name: "shop", AskHuman: true,
		Model: at.Together(
			at.Call("ask_human", `{"question":"Which?"}`), at.Call("buy", `{"item":"hat"}`),
			at.Call("refund", `{"a":"SECRET"}`), at.Call("charge", `{"a":"SECRET"}`)),
		Tools: []agent.Tool{
			agent.Func("buy", "", run, agent.NeedsApproval(), agent.ApprovedBy(agent.ApproverUser)),
			agent.Func("refund", "", run, agent.NeedsApproval()),
			agent.Func("charge", "", run, agent.AtMostOnce()),
		},
	}
	p := start(t, setup{config: agents(shop), options: withUsers()})
	got := p.chat("shop", "c", "go", asUser(ann)...)
	equal(t, got.header.Get("Location"), "/chat/c/turns/1")
	keepsSecrets(t, "the reply", got.body)
	contains(t, got.body, `"tool":"ask_human","arguments":{"question":"Which?"}`)
	contains(t, got.body, `"tool":"buy","arguments":{"item":"hat"},"approver":"user","key":""`)

	path := map[string]string{}
	for _, request := range p.state(p.stored(ann)).Pending {
		path[request.Tool] = "/chat/c/requests/" + request.ID
	}
	for _, body := range []string{`{"approved":true}`, `{"approved":false}`, `{"answer":"x"}`, `{"retry":true}`} {
		p.post(path["refund"], body, asUser(ann)...).problem(403, "forbidden")
		p.post(path["charge"], body, asUser(ann)...).problem(403, "forbidden")
	}
	p.post(path["buy"], `{"answer":"yes"}`, asUser(ann)...).problem(400, "invalid")
	p.post(path["buy"], `{"approved":false,"by":"the boss"}`, asUser(ann)...).is(204)
	p.post(path["ask_human"], `{"answer":"That."}`, asUser(ann)...).is(204)
	again := p.post(path["ask_human"], `{"answer":"This."}`, asUser(ann)...).problem(409, "already-settled")
	contains(t, again.Detail, " of c is already settled")
	p.post("/chat/c/cancel", `{"turn":1}`, asUser(ann)...).is(204)
	p.awaitTurnEnd(p.stored(ann), 1)
	contains(t, p.journal(p.stored(ann)), `"by":"the boss (via user \"ann\" of tenant \"acme\")"`)
	contains(t, p.journal(p.stored(ann)), `"by":"user \"ann\" of tenant \"acme\""`)
}

func TestAUserListsAndSearchesByTheirOwnIDs(t *testing.T) {
	closed := &agent.Agent{Name: "closed", Model: at.Echo(), Expose: []agent.Door{}}
	p := start(t, setup{config: agents(closed), options: withUsers()})
	for _, id := range []string{"0-one", "1", "0-TWO"} {
		p.chat("echo", id, "hi", asUser(ann)...).is(200)
		p.chat("echo", id+"-bob", "hi", asUser(bob)...).is(200)
	}
	must(p.rt.Agent("closed", "0-notes").Call(t.Context(), "hi", legion.For(ann)))
	equal(t, p.listed("", asUser(ann)...), "0-TWO 1 0-one")
	equal(t, p.listed("agent=closed", asUser(ann)...), "")
	p.get("/chat/0-notes", asUser(ann)...).problem(404, "not-found")
	equal(t, p.listed("search=two", asUser(ann)...), "0-TWO")
	_, suffix, _ := strings.Cut(p.stored(ann), "~")
	equal(t, p.listed("search="+suffix[:8], asUser(ann)...), "")

	first := as[legion.Page[legion.Summary]](p.get("/chat?search=0-&limit=1", asUser(ann)...))
	last := as[legion.Page[legion.Summary]](p.get("/chat?search=0-&limit=1&cursor="+first.Next, asUser(ann)...))
	equal(t, first.Items[0].AgentID+" "+last.Items[0].AgentID+" "+last.Next, "0-TWO 0-one ")
}

func TestAPageOfAUsersJournalIsFullThoughEntriesAreHidden(t *testing.T) {
	p := start(t, setup{config: legion.Config{Agents: secretiveAgents()}, options: withUsers()})
	p.chat("done", "c", "hi", asUser(ann)...).is(200)
	type page struct {
		Items []legion.Event
		Next  string `json:"next_cursor"`
	}
	var paged []legion.Event
	for next := "0"; next != ""; {
		got := as[page](p.get("/chat/c/journal?limit=1&after="+next, asUser(ann)...).is(200))
		equal(t, len(got.Items), 1)
		paged, next = append(paged, got.Items...), got.Next
	}
	equal(t, fmt.Sprint(paged), fmt.Sprint(as[page](p.get("/chat/c/journal", asUser(ann)...)).Items))
	equal(t, paged[len(paged)-1].Seq > int64(len(paged)), true)
}

func TestAnOperatorSendsForAUserAndFindsByIdentityAndLabel(t *testing.T) {
	p := start(t, setup{options: withUsers()})
	send := func(fields string, headers []string) response {
		return p.post("/chat", `{"agent":"echo","message":"hi",`+fields+`}`, headers...)
	}
	for _, fields := range []string{`"tenant":"acme"`, `"user":"ann"`, `"labels":{"a":"b"}`, `"metadata":{"a":"b"}`} {
		send(fields, asUser(ann)).problem(403, "forbidden")
		send(fields, asChat).problem(403, "forbidden")
	}
	for _, fields := range []string{`"tenant":""`, `"tenant":"","user":"ann"`, `"user":" "`, `"labels":{"a b":""}`} {
		send(fields, asOperator).problem(400, "invalid")
	}
	equal(t, p.store.posts.Load(), 0)
	sent := send(`"agent_id":"a","tenant":"acme","user":"ann","labels":{"plan":"gold","q":"x=y"}`, asOperator)
	equal(t, sent.reply(200, legion.Idle).AgentID, p.stored(ann))
	send(`"agent_id":"b","tenant":"acme","user":"bob","labels":{"plan":"gold"}`, asOperator).is(200)
	send(`"agent_id":"c","tenant":"globex","user":"ann"`, asOperator).is(200)
	equal(t, p.chat("echo", "a", "more", asUser(ann)...).reply(200, legion.Idle).Turn, 2)
	for query, want := range map[string]string{
		"tenant=acme": "b a", "user=ann": "c a", "tenant=acme&user=ann": "a",
		"label=plan=gold": "b a", "label=plan=gold&label=q=x=y": "a", "label=plan=": "",
	} {
		equal(t, query+": "+p.listed(query, asOperator...), query+": "+want)
	}
	for _, query := range []string{"tenant=", "user=", "label=plan", "label=a=1&label=a=2", "tennant=acme"} {
		p.get("/chat?"+query, asOperator...).problem(400, "invalid")
	}
}

func TestAuthorizeNarrowsEveryRoleAndIsToldWhoCalls(t *testing.T) {
	asked := make(chan server.Access, 10)
	options := withUsers()
	options.Authorize = func(r *http.Request, a server.Access) error {
		asked <- a
		if r.Header.Get("Refuse") != "" {
			return errors.New("no")
		}
		return nil
	}
	p := start(t, setup{options: options})
	p.chat("echo", "c", "hi", asUser(ann)...).is(200)
	want := server.Access{Action: server.Send, Agent: "echo", AgentID: "c", Role: server.RoleUser, Identity: ann}
	equal(t, receive(t, asked), want)
	p.get("/chat/c", asUser(bob)...).problem(404, "not-found")
	equal(t, receive(t, asked), server.Access{Action: server.Read, AgentID: "c", Role: server.RoleUser, Identity: bob})
	p.get("/totals", asUser(ann)...).problem(403, "forbidden")
	p.get("/totals").problem(401, "unauthenticated")
	equal(t, len(asked), 0)
	for role, headers := range map[server.Role][]string{
		server.RoleUser: asUser(ann), server.RoleChat: asChat, server.RoleOperator: asOperator,
	} {
		p.get("/chat/c", append([]string{"Refuse", "yes"}, headers...)...).problem(403, "forbidden")
		equal(t, receive(t, asked).Role, role)
	}
}

func TestAnAuthorizeThatKnowsNoIdentityLetsNoneThrough(t *testing.T) {
	for _, authorize := range []func(server.Action) bool{
		func(a server.Action) bool { return a != server.SetMetadata },
		func(a server.Action) bool { return among(string(a), "send set_metadata schedules") },
	} {
		p := start(t, setup{options: server.Options{Authorize: func(_ *http.Request, a server.Access) error {
			if authorize(a.Action) {
				return nil
			}
			return errors.New("no")
		}}})
		for _, fields := range []string{`"tenant":"acme"`, `"user":"ann"`, `"labels":{"a":"b"}`} {
			p.post("/chat", `{"agent":"echo","message":"hi",`+fields+`}`).problem(403, "forbidden")
			p.post("/schedules", `{"name":"s","every":"1h","agent":"echo","message":"hi",`+fields+`}`).
				problem(403, "forbidden")
		}
		p.post("/chat/c/assign", `{"user":"ann"}`).problem(403, "forbidden")
		p.chat("echo", "c", "hi").is(200)
	}
}

func TestAUsersRateLimitIsTheirOwnWhateverTheirHeadersSay(t *testing.T) {
	options := withUsers()
	options.Caller = func(r *http.Request) string { return r.Header.Get("Caller") }
	p := start(t, setup{config: legion.Config{RateLimit: legion.RateLimit{Turns: 1}}, options: options})
	p.chat("echo", "c", "hi", append(asUser(ann), "Caller", "one")...).is(200)
	p.chat("echo", "d", "hi", append(asUser(ann), "Caller", "two")...).problem(429, "rate-limited")
	p.chat("echo", "c", "hi", append(asUser(bob), "Caller", "one")...).is(200)
}

type twoDollarsACall struct{}

func (twoDollarsACall) Price() (agent.Price, bool) { return agent.Price{Input: 2}, true }

func (twoDollarsACall) Generate(context.Context, agent.Request) (agent.Response, error) {
	return agent.Response{Text: "ok", Usage: agent.Usage{InputTokens: 1e6}}, nil
}

func TestASpentBudgetIsA429AndShowsInUsage(t *testing.T) {
	p := start(t, setup{options: withUsers(), config: legion.Config{
		Agents: []*agent.Agent{{Name: "dear", Model: twoDollarsACall{}}},
		Tenants: legion.Tenants{Own: func(string) legion.TenantLimits {
			return legion.TenantLimits{Spend: legion.Spend{USD: 1, Window: time.Hour}}
		}},
	}})
	equal(t, strings.Contains(p.chat("dear", "c", "hi", asUser(ann)...).is(200).body, "cost"), false)
	got := p.chat("dear", "c", "hi", asUser(bob)...)
	equal(t, got.problem(429, "rate-limited").Limit, "spend")
	equal(t, must(time.ParseDuration(got.header.Get("Retry-After")+"s")) > 50*time.Minute, true)
	p.chat("dear", "c", "hi", asUser(legion.Identity{Tenant: "globex"})...).is(200)

	report := as[legion.UsageReport](p.get("/usage?by=agent&since=7d&tenant=acme", asOperator...).is(200))
	equal(t, fmt.Sprint(len(report.Items), report.Items[0].Name, report.Total.KnownCostUSD), "1dear2")
	equal(t, as[legion.UsageReport](p.get("/usage", asOperator...).is(200)).Items[0].Budget.SpentUntil.IsZero(), false)
	for _, query := range []string{"by=user", "since=soon", "since=0s", "since=401d", "tenant="} {
		p.get("/usage?"+query, asOperator...).problem(400, "invalid")
	}
}
