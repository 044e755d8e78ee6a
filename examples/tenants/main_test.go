package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

var (
	annOfAcme = legion.Identity{Tenant: "acme", User: "ann"}
	bobOfAcme = legion.Identity{Tenant: "acme", User: "bob"}
	annOfZeta = legion.Identity{Tenant: "zeta", User: "ann"}
	// operator stands for the holder of the full token.
	operator = legion.Identity{}
)

func TestTwoShopsHaveTheirOwnPromptsToolsAndBudgets(t *testing.T) {
	settings, err := os.ReadFile("legion.yaml")
	check(t, err)
	d := startDesk(t, 1, string(settings))
	ctx := t.Context()
	say := func(who legion.Identity, message string) answer {
		a, err := d.send(ctx, who, "POST", "/chat", chat{ID: "chat-1", Message: message})
		check(t, err)
		return a
	}

	say(annOfAcme, "Where is it? My card is 4111 1111 1111 1111.").
		has(t, "Acme's concierge", "ann at acme is on its way")
	check(t, d.approve(ctx, annOfAcme, say(annOfAcme, "Refund it.")))
	done, err := d.send(ctx, annOfAcme, "GET", "/chat/chat-1/turns/2", nil)
	check(t, err)
	done.has(t, "ann at acme is refunded")
	shown, err := d.send(ctx, annOfAcme, "GET", "/chat/chat-1", nil)
	check(t, err)
	shown.has(t, "My card is [card].")

	say(annOfZeta, "Refund it.").has(t, "Zeta's help desk", `"turn":1`)
	if paid := d.refunds(); len(paid) != 1 || paid["tenant=acme&user=ann"] != 1 {
		t.Errorf("the refunds are %v", paid)
	}
	for i := range 4 {
		say(annOfZeta, fmt.Sprint("Where is it? ", i)).has(t, "ann at zeta is on its way")
	}
	say(annOfZeta, "And now?").isOverBudget(t)
	say(bobOfAcme, "Where is mine?").has(t, "bob at acme is on its way", `"turn":1`)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desk is some processes of the example on one store.
type desk struct {
	t       *testing.T
	dir     string
	servers *exampletest.Servers
	// modelCalls gets the number of a process each time that it has begun a model call.
	modelCalls chan int
	// noKills is held while a process is replaced, and while none may be.
	noKills sync.Mutex

	mu    sync.Mutex
	lines []string
}

const fullToken = "helpdesk-operator"

func startDesk(t *testing.T, processes int, settings string) *desk {
	t.Setenv("LEGION_TOKEN", fullToken)
	t.Setenv("JWT_SECRET", strings.Repeat("secret", 6))
	d := &desk{t: t, dir: t.TempDir(), modelCalls: make(chan int, 10_000)}
	check(t, os.WriteFile(filepath.Join(d.dir, "legion.yaml"), []byte(settings), 0o600))
	t.Cleanup(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if t.Failed() {
			t.Log(strings.Join(d.lines, "\n"))
		}
	})
	d.servers = exampletest.Serve(t, d.dir, processes, d.hear)
	return d
}

// hear takes a line that a process has printed.
func (d *desk) hear(process int, line string) {
	if strings.HasPrefix(line, "support: ") {
		d.modelCalls <- process
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = append(d.lines, line)
}

// refunds counts the payments to each customer.
func (d *desk) refunds() map[string]int {
	files, err := filepath.Glob(filepath.Join(d.dir, refunds, "*"))
	check(d.t, err)
	paid := map[string]int{}
	for _, file := range files {
		payee, err := os.ReadFile(file)
		check(d.t, err)
		paid[string(payee)]++
	}
	return paid
}

// chat is a message to the agent support.
type chat struct {
	ID, Message string
	// Async has it answered once it is stored.
	Async bool
}

func (c chat) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{"agent": "support", "agent_id": c.ID, "message": c.Message})
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func (a answer) has(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains(a.body, []byte(part)) {
			t.Errorf("want %q in the answer %d %s", part, a.status, a.body)
		}
	}
}

func (a answer) isOverBudget(t *testing.T) {
	t.Helper()
	a.has(t, "has spent its budget")
	if a.status != http.StatusTooManyRequests || a.header.Get("Retry-After") == "" {
		t.Errorf("got %d with the headers %v, want 429 with Retry-After", a.status, a.header)
	}
}

// approve has a user approve the call that a reply waits for. A conflict says that an earlier try has done so.
func (d *desk) approve(ctx context.Context, who legion.Identity, waiting answer) error {
	var reply legion.Reply
	if err := json.Unmarshal(waiting.body, &reply); err != nil || len(reply.Pending) != 1 {
		return fmt.Errorf("want one request, got %d %s", waiting.status, waiting.body)
	}
	path := "/chat/" + reply.AgentID + "/requests/" + reply.Pending[0].ID
	a, err := d.send(ctx, who, "POST", path, map[string]bool{"approved": true})
	if err == nil && a.status != http.StatusNoContent && a.status != http.StatusConflict {
		err = fmt.Errorf("approving got %d %s", a.status, a.body)
	}
	return err
}

// pause is between two tries at a process that is down, and between two looks at the store.
const pause = 50 * time.Millisecond

// send makes a request of any process, again and again until it has an answer.
func (d *desk) send(ctx context.Context, who legion.Identity, method, path string, body any) (answer, error) {
	for {
		a, err := d.try(ctx, who, method, path, body)
		switch {
		case ctx.Err() != nil:
			return a, fmt.Errorf("%s %s: %w", method, path, ctx.Err())
		case err == nil && a.status != http.StatusServiceUnavailable:
			return a, nil
		}
		time.Sleep(pause)
	}
}

func (d *desk) try(ctx context.Context, who legion.Identity, method, path string, body any) (a answer, err error) {
	token := fullToken
	if who != operator {
		token, _ = signIn(who) // With a key of the right type it cannot fail.
	}
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // It has only strings and booleans.
	}
	req, err := http.NewRequestWithContext(ctx, method, d.servers.URL()+path, bytes.NewReader(encoded))
	if err != nil {
		return a, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	if message, isMessage := body.(chat); isMessage {
		req.Header.Set("Idempotency-Key", fmt.Sprintf("%x", message.Message))
		if message.Async {
			req.Header.Set("Prefer", "respond-async")
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return a, err
	}
	defer resp.Body.Close()
	a = answer{status: resp.StatusCode, header: resp.Header}
	a.body, err = io.ReadAll(resp.Body)
	return a, err
}
