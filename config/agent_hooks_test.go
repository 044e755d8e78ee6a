package config_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// answering returns the URL of an endpoint that gives one answer, and the requests that it gets.
func answering(t *testing.T, answer string) (url string, requests chan string) {
	requests = make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Header.Get("Authorization") + " " + string(body)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestPrepareNamesAProviderOfTheFileWhoseKeyIsReadOnlyThen(t *testing.T) {
	model := fakeopenai.Start(func(fakeopenai.Request) fakeopenai.Reply { return fakeopenai.Reply{Text: "Hello."} })
	defer model.Close()
	url, requests := answering(t, `{"instructions": "Serve Acme.", "model": "acme:large", "tools": ["look"]}`)
	t.Setenv("ACME_KEY", "key-of-acme")
	file := load(t, fmt.Sprintf(`store: "memory:"
providers:
  acme: {api: openai-chat, base_url: %q, api_key: "${ACME_KEY}"}
  other: {api: openai-chat, api_key: "${NOT_SET}"}
tools:
  look: {http: "http://127.0.0.1:1", guarantee: read_only}
  refund: {http: "http://127.0.0.1:1", guarantee: at_most_once}
agents:
  support:
    max_tokens: 77
    tools: [look, refund]
    prepare: {url: %q, headers: {Authorization: Bearer abc}, timeout: 5s}
`, model.URL, url), config.Options{})
	wantAll(t, call(t, file, "support").Text, "Hello.")
	wantAll(t, <-requests,
		`Bearer abc {"agent":"support","agent_id":"id","root_id":"id","turn":1,"tenant":"","user":"","metadata":{}}`)
	sent := model.Requests()[0]
	wantAll(t, sent.Header.Get("Authorization"), "key-of-acme")
	wantAll(t, string(sent.Body), "Serve Acme.", `"large"`, ":77", "look")
	if len(sent.Tools) != 1 {
		t.Errorf("the model was offered %v", sent.Tools)
	}
}

func TestAnAnswerOfPrepareThatIsNotUnderstoodIsAnError(t *testing.T) {
	for answer, want := range map[string]string{
		``:                            "must answer with a JSON object",
		`null`:                        "must answer with a JSON object",
		`{} {"tools": []}`:            "must answer with a JSON object",
		`{"tool": ["look"]}`:          `unknown field "tool"`,
		`{"tools": null}`:             "give [] for none",
		`{"tools": "look"}`:           "must be a list",
		`{"model": "large"}`:          "a provider of this file",
		`{"model": "nobody:large"}`:   "which this file lacks",
		`{"model": "keyless:large"}`:  "NOT_SET",
		`Bearer hunter2-hunter2-1234`: "[redacted]",
		strings.Repeat(" ", 2<<20):    "limit",
	} {
		url, _ := answering(t, answer)
		t.Setenv("TOKEN", "hunter2-hunter2-1234")
		built := build(t, fmt.Sprintf(`limits: {result_bytes: 1MiB}
providers: {keyless: {api: openai, api_key: "${NOT_SET}"}}
agents: {a: {prepare: {url: %q, headers: {Authorization: "Bearer ${TOKEN}"}}}}`, url))
		_, err := built.Agents[0].Prepare(t.Context(), agent.Turn{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("for %.50q, got the error %v, want one with %q", answer, err, want)
		}
	}
}

func TestEachHookIsPostedItsSubjectAndAnswersWithARuling(t *testing.T) {
	url, requests := answering(t, `{"action": "change", "value": "***", "reason": "a card"}`)
	const source = "agents: {a: {model: local:m, hooks: {message: %q, call: %[1]q, result: %[1]q, reply: %[1]q}}}"
	hooks := build(t, local+fmt.Sprintf(source, url)).Agents[0].Hooks
	turn := agent.Turn{Tenant: "acme"}
	pay := agent.Invocation{ID: "1.1", Tool: "pay", Arguments: json.RawMessage(`{"n":1}`)}

	_, messageErr := hooks.Message(t.Context(), turn, agent.Message{Role: agent.RoleUser, Content: "Hi."})
	wantAll(t, <-requests, `"hook":"message"`, `"tenant":"acme"`, `"message":{"role":"user","content":"Hi."}`)
	_, callErr := hooks.Call(t.Context(), turn, pay)
	wantAll(t, <-requests, `"hook":"call"`, `"call":{"id":"1.1","tool":"pay","arguments":{"n":1}}`)
	_, resultErr := hooks.Result(t.Context(), turn, agent.Result{Invocation: pay, Error: "declined"})
	wantAll(t, <-requests, `"hook":"result"`,
		`"result":{"id":"1.1","tool":"pay","arguments":{"n":1},"error":"declined"}`)
	ruling, replyErr := hooks.Reply(t.Context(), turn, agent.Reply{Text: "Done.", Final: true})
	wantAll(t, <-requests, `"hook":"reply"`, `"reply":{"text":"Done.","final":true}`)
	must(t, errors.Join(messageErr, callErr, resultErr, replyErr))
	wantAll(t, fmt.Sprintf("%s %s %s", ruling.Action, ruling.Value, ruling.Reason), `change "***" a card`)
}

func TestMistakesInHooksAndApproversAreReported(t *testing.T) {
	for _, test := range [][2]string{
		{`agents: {a: {prepare: {timeout: 1s}}}`, `agents.a.prepare: the key "url" is missing`},
		{`agents: {a: {prepare: "http://x", fallback: [local:m]}}`, "agents.a.fallback: it goes with"},
		{`agents: {a: {prepare: {url: "http://x", headers: {Legion-Tenant: me}}}}`, "agents.a.prepare.headers: header"},
		{`agents: {a: {model: local:m, hooks: {reply: "nowhere"}}}`, "agents.a.hooks.reply"},
		{`agents: {a: {model: local:m, hooks: {reply: null}}}`, "agents.a.hooks.reply"},
		{`tools: {t: {http: "http://x", approver: user}}`, "tools.t.approver: the tool needs no approval"},
	} {
		_, err := config.Load(write(t, local+test[0]), config.Options{})
		wantMistakes(t, err, "2: "+test[1])
	}
}
