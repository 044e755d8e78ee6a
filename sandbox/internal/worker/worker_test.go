package worker

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

func TestCloseStopsARunningScriptAndEndOfInputStopsServing(t *testing.T) {
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(in, out) }()
	expect := func(kind wire.Kind) {
		t.Helper()
		header, err := wire.ReadHeader(replies)
		if err != nil || header.Kind != kind {
			t.Fatalf("got %v, %v; want kind %v", header, err, kind)
		}
		_, _ = header.ReadPayload(replies)
	}
	expect(wire.Ready)

	snippet := &agent.Snippet{Code: `await sleep(0); for (;;) {}`, Memory: 1 << 20, MaxCalls: 1}
	_, _ = requests.Write(wire.Request{Snippet: snippet, TimeLeft: time.Hour}.Frame(1))
	expect(wire.Reply)
	_, _ = requests.Write(wire.Request{Settlements: []agent.Settlement{{}}, TimeLeft: time.Hour}.Frame(1))
	_, _ = requests.Write(wire.Signal(wire.Close, 1))
	expect(wire.Reply)

	requests.Close()
	if err := <-served; !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
