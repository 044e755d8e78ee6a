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

func TestABodyOfUnknownLengthNeedsMemoryOnlyForWhatItHolds(t *testing.T) {
	p := start(t, setup{})
	chunked := func(message string) response {
		r := p.request("POST", "/chat", `{"agent":"echo","message":"`+message+`"}`)
		r.ContentLength = -1
		return p.send(r)
	}
	_, release, err := p.rt.Reserve(t.Context(), 40_000_000)
	equal(t, err, nil)
	chunked(strings.Repeat("x", 20_000)).reply(200, legion.Idle)
	release()
	const envelope = len(`{"agent":"echo","message":""}`)
	for _, size := range []int{16 << 10, 16<<10 + 1, 64 << 10, 64<<10 + 1, 300_000} {
		message := strings.Repeat("x", size-envelope)
		equal(t, len(chunked(message).reply(200, legion.Idle).Result), len(message)+len(`""`))
	}
}
