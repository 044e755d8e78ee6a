package server_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
)

// next returns the data of the next event, which may follow a gap.
func (s *eventStream) next() string {
	s.t.Helper()
	for {
		line, err := s.lines.ReadString('\n')
		equal(s.t, err, nil)
		if data, isData := strings.CutPrefix(line, "data: "); isData {
			return data
		}
	}
}

func TestASubscriberWaitsForTheirOwnConversationInAnotherProcess(t *testing.T) {
	written := newGate()
	defer written.open()
	writing := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		req.OnText("from ann's model")
		return agent.Response{Text: "done"}, written.pass(ctx)
	})
	config := agents(&agent.Agent{Name: "writing", Model: writing})
	here := start(t, setup{config: config, options: withUsers()})
	stream := here.follow("/chat/c/events?wait=true", 0, asUser(ann)...)
	socket := here.socketAs(asUser(ann))
	socket.send(`{"type":"subscribe","agent_id":"c","wait":true}`)
	socket.until("c", "subscribed")
	socket.seqs["c"] = 0

	// The other process starts later, so it has not heard who wants which text.
	there := start(t, setup{config: config, options: withUsers(), store: here.store})
	there.chat("echo", "c", "from bob", asUser(bob)...).is(200)
	there.chat("echo", "c", "from nobody", asChat...).is(200)
	there.chat("writing", "c", "from ann", append(asUser(ann), "Prefer", "respond-async")...).is(202)
	for _, kind := range []string{"turn_started", "text_delta"} {
		contains(t, string(stream.until(kind).Data), "from ann")
		contains(t, string(socket.until("c", kind).Data), "from ann")
	}
	written.open()
	equal(t, stream.until("turn_ended").AgentID, "c")
}

func TestAStreamEndsWithItsConversationThoughTheIDIsUsedAgain(t *testing.T) {
	p := start(t, setup{options: withUsers()})
	p.chat("echo", "c", "hi").is(401)
	p.chat("echo", "c", "hi", asOperator...).is(200)
	p.assign("c", ann)
	stream := p.follow("/chat/c/events?wait=true", 0, asUser(ann)...)
	stream.until("turn_ended")
	p.do("DELETE", "/chat/c", "", asOperator...).is(204)
	p.chat("echo", "c", secret, asOperator...).is(200)
	contains(t, stream.next(), "urn:legion:problem:not-found")
	p.get("/chat/c/events?wait=true", append(asUser(ann), "Last-Event-ID", "3")...).problem(404, "not-found")
}

func TestTheChatTokenLosesAConversationThatIsAssigned(t *testing.T) {
	p := start(t, setup{options: withUsers()})
	p.chat("echo", "c", "hi", asChat...).is(200)
	open := p.follow("/chat/c/events", 0, asChat...)
	open.until("turn_ended")
	p.assign("c", ann)
	waiting := p.follow("/chat/c/events?wait=true", 0, asChat...)
	equal(t, p.chat("echo", "c", secret, asUser(ann)...).reply(200, legion.Idle).Turn, 2)
	contains(t, open.next(), "urn:legion:problem:not-found")
	p.chat("echo", "c", "hi", asChat...).problem(409, "id-taken")

	// One that waits gets nothing of hers, but does get the conversation that has the id after it.
	p.do("DELETE", "/chat/c", "", asOperator...).is(204)
	p.chat("echo", "c", "mine", asChat...).is(200)
	for event := ""; !strings.Contains(event, "turn_ended"); {
		event = waiting.next()
		contains(t, event, "mine")
	}
}

func TestAuthorizeIsAskedAgainOnceAnAwaitedAgentExists(t *testing.T) {
	p := start(t, setup{options: server.Options{Authorize: func(_ *http.Request, a server.Access) error {
		if a.Action == server.Read && a.Agent == "echo" {
			return errors.New("not this agent")
		}
		return nil
	}}})
	stream := p.follow("/chat/c/events?wait=true", 0)
	p.chat("echo", "c", secret).is(200)
	contains(t, stream.next(), "urn:legion:problem:forbidden")
}

func TestAWaitingStreamOutlastsAnOutageAndEndsAtAShutdown(t *testing.T) {
	p := start(t, setup{})
	served, never := p.follow("/chat/c/events?wait=true", 0), p.follow("/chat/d/events?wait=true", 0)
	p.get("/chat/no%20id/events?wait=true").problem(400, "invalid")
	p.store.down.Store(true)
	p.get("/chat/c").problem(503, "unavailable")
	p.store.down.Store(false)
	p.chat("echo", "c", "hi").is(200)
	served.until("turn_ended")
	must(0, p.rt.Close())
	never.ends("shutting-down")
}
