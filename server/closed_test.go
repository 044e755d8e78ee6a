package server_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
	httptool "github.com/legion-go/legion/tool/http"
)

func TestAServerIsNeverOpenByOmission(t *testing.T) {
	p := start(t, setup{})
	for _, options := range []server.Options{{}, {Token: "none"}, {ChatToken: "None"}} {
		if _, err := server.New(p.rt, options); !errors.Is(err, legion.ErrInvalid) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestASwitchIsNeverTakenForAToken(t *testing.T) {
	p := start(t, setup{})
	for _, word := range []string{"false", "Off", "no", "0", "disabled", "TRUE", "null", "1", `"none"`, "no-auth"} {
		for remedy, options := range map[string]server.Options{
			"set NoToken":    {Token: word},
			"leave it empty": {Token: "sesame", ChatToken: word},
		} {
			_, err := server.New(p.rt, options)
			if !errors.Is(err, legion.ErrInvalid) || !strings.Contains(err.Error(), remedy) {
				t.Errorf("%+v: got %v", options, err)
			}
		}
	}
}

func TestWithoutATokenAForwardedRequestIsRefused(t *testing.T) {
	p := start(t, setup{})
	for _, name := range []string{
		"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Original-Forwarded-For",
		"X-Real-IP", "True-Client-IP", "CF-Connecting-IP", "X-Original-URI", "X-Envoy-External-Address", "CDN-Loop",
	} {
		p.eachOperation(func(_ string, got response) { got.problem(403, "foreign-origin") }, name, "x")
	}
	equal(t, p.store.posts.Load(), 0)

	// This is all that tells of an nginx that has only proxy_pass set.
	r, w := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:7420/chat", nil), httptest.NewRecorder()
	r.Proto, r.ProtoMinor = "HTTP/1.0", 0
	p.api.ServeHTTP(w, r)
	equal(t, w.Code, 403)
}

func TestWithoutATokenAnAgentsOwnToolCannotApprove(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	request := p.chat("approval", "c", "go").reply(202, legion.Waiting).Pending[0].ID
	post := must(httptool.Tool("post", "", nil, httptool.Endpoint{URL: p.url + "/chat/c/requests/" + request}))
	model := at.Script(at.Call("post", `{"approved":true}`), at.Echo())
	sly := &agent.Agent{Name: "sly", Tools: []agent.Tool{post}, Model: model}
	other := start(t, setup{config: legion.Config{Agents: []*agent.Agent{sly}}})
	contains(t, other.chat("sly", "s", "go").body, "403")
	equal(t, len(p.state("c").Pending), 1)
}

func TestASignInCodeWorksOnce(t *testing.T) {
	p := start(t, setup{options: bothTokens})
	signIn := func(code string) (int, string) {
		r, w := p.request("POST", "/sign-in", `{"code":"`+code+`"}`), httptest.NewRecorder()
		p.api.ServeHTTP(w, r)
		return w.Code, w.Body.String()
	}
	refuses := func(code string) {
		t.Helper()
		status, _ := signIn(code)
		equal(t, status, 403)
	}
	refuses("")
	code := p.api.NewSignInCode()
	for _, wrong := range []string{"", "chat", code[1:]} {
		refuses(wrong)
	}
	p.get("/chat", "Authorization", "Bearer "+code).is(401)
	_, answer := signIn(code)
	equal(t, answer, `{"token":"all"}`+"\n")
	refuses(code)
}

func TestAuthorizeIsAskedAboutMetadata(t *testing.T) {
	p := start(t, setup{options: server.Options{Authorize: func(r *http.Request, a server.Access) error {
		if a.Action == server.Send || r.Header.Get("User") == "backend" {
			return nil
		}
		return errors.New("it may only send")
	}}})
	const message = `{"agent":"echo","message":"hi","metadata":{"user":"admin"}}`
	p.post("/chat", message).problem(403, "forbidden")
	equal(t, p.store.posts.Load(), 0)
	p.post("/chat", message, "User", "backend").is(200)
	equal(t, strings.Contains(p.chat("nobody", "c", "hi").problem(404, "undefined-agent").Detail, "echo"), false)
}

func TestAQuotedIdempotencyKeyIsTheSameKey(t *testing.T) {
	p := start(t, setup{})
	for i, forms := range [][]string{{`"abc"`, `abc`, `"abc";v=1`}, {`a"b\c`, `"a\"b\\c"`}} {
		for _, key := range forms {
			equal(t, p.chat("echo", "c", "hi", "Idempotency-Key", key).reply(200, legion.Idle).Turn, int64(i+1))
		}
	}
	for _, key := range []string{`""`, `"abc`, `"a", "b"`, `"a\b"`} {
		p.chat("echo", "c", "hi", "Idempotency-Key", key).problem(400, "invalid")
	}
}

func TestDeleteKeepsAnOpenRequestUnlessForced(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	p.chat("approval", "c", "go").reply(202, legion.Waiting)
	contains(t, p.do("DELETE", "/chat/c", "").problem(409, "unfinished").Detail, "approval")
	p.do("DELETE", "/chat/c?force=true", "").is(204)
}

func TestTheManualsAuthorizeIsTheTestedExample(t *testing.T) {
	manual := string(must(os.ReadFile("../docs/api.md")))
	sample := regexp.MustCompile(`(?s)// authorize lets.*?\n}\n`).FindString(manual)
	contains(t, sample, `a.Agent == "support"`)
	contains(t, string(must(os.ReadFile("example_test.go"))), sample)
}
