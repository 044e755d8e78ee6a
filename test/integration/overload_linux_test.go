package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// underLimit has the project's commands run under an option of the shell's ulimit.
func (p project) underLimit(option string) project {
	script := fmt.Sprintf("#!/bin/sh\nulimit %s\nexec %q \"$@\"\n", option, p.binary)
	p.binary = filepath.Join(p.dir, "limited")
	if err := os.WriteFile(p.binary, []byte(script), 0o700); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// postPatiently posts a body without waiting for a turn, and again after each 503. It returns the last status.
func (c *process) postPatiently(path, body string) int {
	for {
		req, _ := http.NewRequest(http.MethodPost, c.url+path, strings.NewReader(body))
		req.Header = http.Header{
			"Content-Type":  {"application/json"},
			"Prefer":        {"respond-async"},
			"Authorization": {"Bearer " + token},
		}
		resp, err := (&http.Client{Timeout: patience}).Do(req)
		if err != nil {
			c.t.Errorf("%v\n%.1000s", err, &c.stderr)
			return 0
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
		if resp.StatusCode != http.StatusServiceUnavailable || resp.Header.Get("Retry-After") == "" {
			return resp.StatusCode
		}
	}
}

func (c *process) firstReply(id string) (reply legion.Reply) {
	c.t.Helper()
	c.get("/chat/"+id+"/turns/1", &reply)
	return reply
}

func TestAServerUnderAMemoryCapOutlastsTenTimesItsLoad(t *testing.T) {
	t.Parallel()
	const messages, messageBytes = 40, 2_000_000
	underWay := make(chan string, messages)
	released := make(chan struct{})
	model := fakeopenai.Start(func(req fakeopenai.Request) fakeopenai.Reply {
		switch last := req.Last().Content; {
		case last == "pay":
			return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: "pay", Arguments: "{}"}}}
		case len(last) > messageBytes:
			underWay <- last[messageBytes:]
			select {
			case <-released:
			case <-req.Context.Done():
			}
		}
		return fakeopenai.Reply{Text: "done"}
	})
	t.Cleanup(model.Close)
	// The memory is enough for four of these turns.
	p := newProject(t, "sqlite:legion.db", model.URL, `limits: {memory_bytes: 70MB}
agents: {clerk: {model: "local:m", tools: [pay]}}
tools: {pay: {description: Pay., command: [echo, paid], guarantee: at_most_once, approval: true}}`)
	// The race detector's own memory would pass any cap.
	p.binary = filepath.Join(p.dir, "legion")
	if err := build(p.binary, false); err != nil {
		t.Fatal(err)
	}
	server := p.underLimit("-d 300000").serve()
	server.post("clerk", "asks", "pay")
	request := server.firstReply("asks").Pending[0].ID

	var clients sync.WaitGroup
	for i := range messages {
		clients.Go(func() {
			const format = `{"agent":"clerk","agent_id":"large-%d","message":"%slarge-%[1]d"}`
			body := fmt.Sprintf(format, i, strings.Repeat("x", messageBytes))
			if status := server.postPatiently("/chat", body); status != http.StatusAccepted {
				t.Errorf("a message got %d", status)
			}
		})
	}
	clients.Wait()
	running := await(t, underWay, "a request to the model")
	equal(t, "health", server.get("/health", new(struct{})), http.StatusOK)
	approval := server.postPatiently("/chat/asks/requests/"+request, `{"approved":true}`)
	equal(t, "approval", approval, http.StatusNoContent)
	equal(t, "cancel", server.postPatiently("/chat/"+running+"/cancel", "{}")/100, 2)

	close(released)
	equal(t, "reply after the approval", string(server.firstReply("asks").Result), `"done"`)
	for i := range messages {
		if id := fmt.Sprint("large-", i); id != running {
			equal(t, "reply", string(server.firstReply(id).Result), `"done"`)
		}
	}
	equal(t, "model requests", len(underWay), messages-1)
}

func TestAHundredCommandsWaitForOpenFiles(t *testing.T) {
	t.Parallel()
	const commands = 100
	model := fakeopenai.Start(func(req fakeopenai.Request) fakeopenai.Reply {
		if req.Last().Role == "tool" {
			succeeded := slices.DeleteFunc(req.Messages, func(m fakeopenai.Message) bool { return m.Content != "ok" })
			return fakeopenai.Reply{Text: fmt.Sprint(len(succeeded), " succeeded")}
		}
		calls := slices.Repeat([]fakeopenai.ToolCall{{Name: "work", Arguments: "{}"}}, commands)
		return fakeopenai.Reply{ToolCalls: calls}
	})
	t.Cleanup(model.Close)
	p := newProject(t, "sqlite:legion.db", model.URL, `
agents: {clerk: {model: "local:m", tools: [work], max_parallel_calls: 100}}
tools: {work: {description: Work., command: [sh, -c, "sleep 0.2; printf ok"], guarantee: read_only}}`)
	equal(t, "reply", p.underLimit("-n 256").run(0, "run", "clerk", "go"), "100 succeeded")
}

func TestAServerReportsTheLimitsOfItsFile(t *testing.T) {
	t.Parallel()
	server := newProject(t, "sqlite:legion.db", "http://127.0.0.1:1", `agents: {clerk: {model: "local:m"}}
limits: {memory_bytes: 50MB, running_turns: 4, sub_agent_steps: 3, running_tasks: 2, running_commands: 1}`).serve()
	var cluster legion.Inspection
	server.get("/cluster", &cluster)
	equal(t, "load", cluster.Load, []legion.LimitUse{
		{Limit: "memory_bytes", Most: 50_000_000},
		{Limit: "running_turns", Most: 4},
		{Limit: "sub_agent_steps", Most: 3},
		{Limit: "running_tasks", Most: 2},
		{Limit: "running_commands", Most: 1},
	})
}
