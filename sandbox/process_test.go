package sandbox

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

func TestAWorkerThatBreaksTheProtocolIsKilled(t *testing.T) {
	ready := wire.Signal(wire.Ready, 0)
	reply := wire.ProgressFrame(wire.Reply, 1, agent.Progress{Done: true, Log: "longer than ten bytes"}, wire.Usage{})
	for name, c := range map[string]struct {
		output  [][]byte
		crashed bool
	}{
		"too large":    {[][]byte{ready, reply}, true},
		"unknown kind": {[][]byte{ready, wire.Signal(wire.Advance, 1)}, true},
		"before ready": {[][]byte{[]byte("this is not a worker at all")}, false},
	} {
		p := newProcess(t.Context())
		payload := p.ask(1, nil, 10)
		p.read(bytes.NewReader(bytes.Join(c.output, nil)))
		if err := context.Cause(p.ctx); err == nil || errors.Is(err, errCrashed) != c.crashed || len(payload) > 0 {
			t.Errorf("%s: got %v and %d replies", name, err, len(payload))
		}
	}
}

func TestAReplyThatNobodyAwaitsIsSkipped(t *testing.T) {
	p := newProcess(t.Context())
	defer p.kill(nil)
	payload := p.ask(2, nil, 10)
	stray := wire.ProgressFrame(wire.Reply, 1, agent.Progress{Done: true, Log: "longer than ten bytes"}, wire.Usage{})
	p.read(bytes.NewReader(append(stray, wire.ProgressFrame(wire.Reply, 2, agent.Progress{}, wire.Usage{})...)))
	if p.dead() || len(payload) != 1 {
		t.Errorf("got %v and %d replies", context.Cause(p.ctx), len(payload))
	}
}
