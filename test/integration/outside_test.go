//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// request is a call that a tool's endpoint received.
type request struct{ tool, key, body string }

// shop is the system behind the HTTP tools. It records each request, and answers "TOOL done".
type shop struct {
	URL string
	// held receives the requests that hold picked. Each hangs until its sender is gone, or release.
	held    chan request
	release func()

	mu       sync.Mutex
	requests []request
}

// newShop starts a shop that holds the requests for which hold, given how many of that tool came before, says so.
func newShop(t testing.TB, hold func(r request, earlier int) bool) *shop {
	released := make(chan struct{})
	s := &shop{held: make(chan request, 1000), release: sync.OnceFunc(func() { close(released) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r := request{strings.TrimPrefix(req.URL.Path, "/"), req.Header.Get("Idempotency-Key"), string(body)}
		s.mu.Lock()
		holds := hold(r, len(s.of(r.tool)))
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		if holds {
			s.held <- r
			select {
			case <-req.Context().Done():
			case <-released:
			}
		}
		fmt.Fprint(w, r.tool, " done")
	}))
	t.Cleanup(func() {
		s.release()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func holdFirst(tool string) func(request, int) bool {
	return func(r request, earlier int) bool { return r.tool == tool && earlier == 0 }
}

func (s *shop) of(tool string) []request {
	return slices.DeleteFunc(slices.Clone(s.requests), func(r request) bool { return r.tool != tool })
}

func (s *shop) calls(tool string) []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.of(tool)
}

// replies counts the assistant's messages since the user's last, which it also returns.
func replies(req fakeopenai.Request) (message string, n int) {
	for _, m := range slices.Backward(req.Messages) {
		switch m.Role {
		case "user":
			return m.Content, n
		case "assistant":
			n++
		}
	}
	return "", n
}

func calling(tool, arguments string) fakeopenai.Reply {
	return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: tool, Arguments: arguments}}}
}

func runningCode(code string) fakeopenai.Reply {
	arguments, _ := json.Marshal(map[string]string{"code": code})
	return calling("run_code", string(arguments))
}

func newModel(t testing.TB, reply func(fakeopenai.Request) fakeopenai.Reply) *fakeopenai.Server {
	model := fakeopenai.Start(reply)
	t.Cleanup(func() {
		model.Close()
		for _, r := range model.Requests() {
			if r.Rejection != "" {
				t.Errorf("the model refused a request: %s", r.Rejection)
			}
		}
	})
	return model
}

// orderDesk is a project whose agent "order" charges a card, ships, and replies with what shipping said.
type orderDesk struct {
	project
	model *fakeopenai.Server
	shop  *shop
}

const atLeastOnce, atMostOnce, statesNothing = "guarantee: at_least_once", "guarantee: at_most_once", ""

// newOrderDesk takes the keys of the tool ship, and more of the config, as YAML.
func newOrderDesk(t testing.TB, store, shipping string, hold func(request, int) bool, settings string) orderDesk {
	d := orderDesk{shop: newShop(t, hold)}
	d.model = newModel(t, func(req fakeopenai.Request) fakeopenai.Reply {
		message, n := replies(req)
		if n < 2 {
			return calling([]string{"charge", "ship"}[n], fmt.Sprintf(`{"order":%q}`, message))
		}
		return fakeopenai.Reply{Text: req.Last().Content}
	})
	d.project = newProject(t, store, d.model.URL, fmt.Sprintf(`
agents:
  order: {model: "local:test", tools: [charge, ship]}
tools:
  charge: {description: Charge., http: {url: "%[1]s/charge"}, guarantee: at_most_once, timeout: 10m}
  ship: {description: Ship., http: {url: "%[1]s/ship"}, timeout: 10m, %[2]s}
%[3]s`, d.shop.URL, shipping, settings))
	return d
}

// counts returns how often the model, charge and ship were called.
func (d orderDesk) counts() []int {
	return []int{len(d.model.Requests()), len(d.shop.calls("charge")), len(d.shop.calls("ship"))}
}

// post sends a message to a server, which must accept it.
func (c *process) post(name, id, message string) {
	c.t.Helper()
	req, _ := http.NewRequest(http.MethodPost, c.url+"/chat",
		strings.NewReader(fmt.Sprintf(`{"agent":%q,"agent_id":%q,"message":%q}`, name, id, message)))
	req.Header = http.Header{
		"Content-Type":  {"application/json"},
		"Prefer":        {"respond-async"},
		"Authorization": {"Bearer " + token},
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	equal(c.t, "status of POST /chat", resp.StatusCode, http.StatusAccepted)
}

// get decodes a server's answer, and returns its status.
func (c *process) get(path string, into any) int {
	c.t.Helper()
	req, _ := http.NewRequest(http.MethodGet, c.url+path, nil)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(into); err != nil {
		c.t.Fatal(err)
	}
	return resp.StatusCode
}

func roles(s legion.State) (list string) {
	for _, m := range s.Conversation.Messages {
		list += string(m.Role[0])
	}
	return list
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(request{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// httpReply returns the URL of a server that always answers with this JSON.
func httpReply(t testing.TB, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
	t.Cleanup(server.Close)
	return server.URL
}
