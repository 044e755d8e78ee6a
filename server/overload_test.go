package server_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

func TestWithNoMemoryFreeOnlyLargeRequestsAreRefused(t *testing.T) {
	p := start(t, setup{config: waitingAgents()})
	pending := p.chat("approval", "asks", "go").reply(202, legion.Waiting).Pending[0]
	p.chat("approval", "other", "go").reply(202, legion.Waiting)
	_, release, err := p.rt.Reserve(t.Context(), 40_000_000)
	equal(t, err, nil)
	large := strings.Repeat("x", 2_000_000)

	contains(t, p.chat("echo", "large", large).problem(503, "overloaded").Detail, "has stored nothing")
	_, err = p.rt.Lookup(t.Context(), "large")
	equal(t, errors.Is(err, legion.ErrNotFound), true)
	contains(t, p.get("/ready").is(200).body, "overloaded")
	p.get("/health").is(200)
	p.post("/chat/asks/requests/"+pending.ID, `{"approved":true}`).is(204)
	equal(t, p.post("/chat/other/cancel", "{}").status/100, 2)
	p.chat("echo", "small", large[:50_000]).reply(200, legion.Idle)

	release()
	p.chat("echo", "large", large).reply(200, legion.Idle)
}
