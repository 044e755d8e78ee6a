//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion/internal/fakeopenai"
)

// effectTime is how long each effect takes to answer, so that a fault finds some in flight.
const effectTime = 15 * time.Millisecond

// ledger is the world outside a cluster: its model, tools and webhook. It counts each effect.
type ledger struct {
	url, modelURL string

	mu sync.Mutex
	// effects counts by idempotency key or webhook id, and modelCalls by message and reply number.
	effects, modelCalls map[string]int
	// charges counts by the message that caused them.
	charges map[string]int
	// delivered lists, for each conversation, the turns whose replies arrived.
	delivered map[string][]int64
}

func newLedger(t *testing.T) *ledger {
	l := &ledger{effects: map[string]int{}, modelCalls: map[string]int{}, charges: map[string]int{}, delivered: map[string][]int64{}}
	server := httptest.NewServer(l)
	t.Cleanup(server.Close)
	l.url, l.modelURL = server.URL, newModel(t, l.reply).URL
	return l
}

func (l *ledger) config() string {
	return fmt.Sprintf(`
agents:
  clerk: {model: "local:clerk", tools: [look, charge], deliver_to: out}
  coder: {model: "local:coder", mode: code, tools: [look, charge], agents: [helper], deliver_to: out}
  helper: {model: "local:helper"}
tools:
  look: {description: Look., http: {url: "%[1]s/look"}}
  charge: {description: Charge., http: {url: "%[1]s/charge"}, guarantee: at_most_once, reconcile: {url: "%[1]s/status"}, timeout: 2s}
channels:
  out: {webhook: {url: "%[1]s/hook"}, reconcile: {url: "%[1]s/status"}, timeout: 2s}
`, l.url)
}

func (l *ledger) reply(req fakeopenai.Request) fakeopenai.Reply {
	label, n := replies(req)
	l.mu.Lock()
	l.modelCalls[fmt.Sprint(label, "#", n)]++
	l.mu.Unlock()
	time.Sleep(effectTime)
	arguments := fmt.Sprintf(`{"label":%q}`, label)
	switch {
	case req.Model == "clerk" && n == 0:
		return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: "look", Arguments: arguments}, {Name: "charge", Arguments: arguments}}}
	case req.Model == "clerk" && n == 1:
		return calling("look", arguments)
	case req.Model == "coder" && n == 0:
		return runningCode(fmt.Sprintf(`await tools.look(); await Promise.all([tools.helper({task: "help %s"}), tools.charge(%s)]); await tools.look()`, label, arguments))
	default:
		return fakeopenai.Reply{Text: "done " + label}
	}
}

func (l *ledger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Label, Key, ID, Type string
		AgentID              string `json:"agent_id"`
		Turn                 int64
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		return
	}
	defer time.Sleep(effectTime)
	l.mu.Lock()
	defer l.mu.Unlock()
	// Refusing what comes too late is what lets /status say "and never will be".
	deadline, _ := time.Parse(time.RFC3339, r.Header.Get("Legion-Deadline"))
	switch path := strings.TrimPrefix(r.URL.Path, "/"); {
	case path == "status" && l.effects[body.Key] > 0:
		fmt.Fprint(w, `{"status":"done","result":"ok"}`)
	case path == "status":
		fmt.Fprint(w, `{"status":"not_done"}`)
	case time.Now().After(deadline):
		w.WriteHeader(http.StatusServiceUnavailable)
	case path == "hook":
		if l.effects[body.ID]++; body.Type == "reply" {
			l.delivered[body.AgentID] = append(l.delivered[body.AgentID], body.Turn)
		}
	default:
		if l.effects[r.Header.Get("Idempotency-Key")]++; path == "charge" {
			l.charges[body.Label]++
		}
		fmt.Fprint(w, "ok")
	}
}
