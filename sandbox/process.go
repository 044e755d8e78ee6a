package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/sandbox/internal/wire"
)

var (
	// errCrashed marks the end of a worker for which any running script may be to blame.
	errCrashed = errors.New("the worker crashed")
	errStuck   = errors.New("the worker was killed to stop another snippet")
)

// process is the host's side of one worker. It believes nothing that the
// worker says: a worker runs transpiled C on code that a model wrote.
type process struct {
	// ctx ends, with the reason as its cause, when the worker has died or must.
	ctx   context.Context
	kill  context.CancelCauseFunc
	ready atomic.Bool

	// slot is set only for the quarantine's worker. A script holds it while it runs.
	slot chan struct{}
	// scripts counts those that live in the worker. The Sandbox's lock guards it.
	scripts int
	// idle ends a worker that has had no script for a while. The Sandbox's lock guards it.
	idle *time.Timer

	mu      sync.Mutex
	waiting map[uint64]expectation
	// unsent are the frames that write has yet to send.
	unsent [][]byte
	wake   chan struct{}
}

// expectation is a reply that a script waits for.
type expectation struct {
	limit   uint64
	payload chan []byte
}

func newProcess(ctx context.Context) *process {
	p := &process{waiting: map[uint64]expectation{}, wake: make(chan struct{}, 1)}
	p.ctx, p.kill = context.WithCancelCause(ctx)
	return p
}

func (p *process) dead() bool { return p.ctx.Err() != nil }

func (p *process) busy() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting)
}

// fail kills a worker that has misbehaved. Before it is ready, no script is to blame.
func (p *process) fail(err error) {
	if p.ready.Load() {
		p.kill(fmt.Errorf("%w: %w", errCrashed, err))
	} else {
		const hint = "it runs this program's init functions with an empty environment"
		p.kill(fmt.Errorf("the worker did not start (%s): %w", hint, err))
	}
}

// ask sends a frame, and returns where a reply of at most limit bytes will arrive.
func (p *process) ask(script uint64, frame []byte, limit uint64) <-chan []byte {
	expected := expectation{limit: limit, payload: make(chan []byte, 1)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting[script] = expected
	p.enqueue(frame)
	return expected.payload
}

// closeScript stops a script and discards any reply to come.
func (p *process) closeScript(script uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.waiting, script)
	p.enqueue(wire.Signal(wire.Close, script))
}

// enqueue hands a frame to write, and never blocks. At most two wait for each script. The caller holds mu.
func (p *process) enqueue(frame []byte) {
	p.unsent = append(p.unsent, frame)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// write sends frames until the worker dies.
func (p *process) write(w io.Writer) {
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-p.wake:
		}
		p.mu.Lock()
		frames := p.unsent
		p.unsent = nil
		p.mu.Unlock()
		for _, frame := range frames {
			if _, err := w.Write(frame); err != nil {
				return
			}
		}
	}
}

// read passes on replies until the worker dies. A broken pipe is left for run
// to report, since it has the exit status.
func (p *process) read(pipe io.Reader) {
	r := bufio.NewReaderSize(pipe, wire.ReadBuffer)
	for !p.dead() {
		header, err := wire.ReadHeader(r)
		if err != nil {
			return
		}
		switch {
		case header.Kind == wire.Ready && header.Size == 0:
			p.ready.Store(true)
		case header.Kind == wire.Reply || header.Kind == wire.Stuck:
			if err := p.readReply(header, r); err != nil {
				return
			}
		default:
			p.fail(errors.New("it sent an unknown message"))
		}
	}
}

// readReply reads the payload of a frame, and gives it to the script that waits for it, if one does.
func (p *process) readReply(header wire.Header, r io.Reader) (err error) {
	p.mu.Lock()
	expected, ok := p.waiting[header.Script]
	delete(p.waiting, header.Script)
	p.mu.Unlock()

	var payload []byte
	switch {
	case !ok:
		_, err = io.CopyN(io.Discard, r, int64(header.Size))
	case header.Size > expected.limit:
		err = errors.New("it sent too large a reply")
		p.fail(err)
	default:
		payload, err = header.ReadPayload(r)
	}
	if err != nil {
		return err
	}
	// Under the lock, a script that learns of either the reply or the kill learns of both.
	p.mu.Lock()
	defer p.mu.Unlock()
	if ok {
		expected.payload <- payload
	}
	if header.Kind == wire.Stuck {
		p.kill(errStuck)
	}
	return nil
}
