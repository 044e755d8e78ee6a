package sandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

const (
	// batchBytes is roughly how much of a long replay is copied at a time.
	batchBytes = 4 << 20
	// replyGrace is how long past a snippet's time limit the host waits for the worker to report it.
	replyGrace = 15 * time.Second
)

var errScriptClosed = errors.New("the script is closed")

// script is the host's side of one run of a snippet. It keeps no settlement.
type script struct {
	sandbox *Sandbox
	snippet agent.Snippet
	budget  wire.Budget
	// outcome is set once the code has ended.
	outcome *agent.Progress

	mu     sync.Mutex
	worker *process
	id     uint64
	closed chan struct{}
}

func (s *script) Advance(ctx context.Context, settlements []agent.Settlement) (agent.Progress, error) {
	var calls []agent.ScriptCall
	for s.outcome == nil {
		n := batchLength(settlements)
		progress, err := s.advance(ctx, settlements[:n])
		if err != nil {
			s.Close()
			return agent.Progress{}, fmt.Errorf("sandbox: %w", err)
		}
		calls = append(calls, progress.Calls...)
		settlements = settlements[n:]
		if progress.Done {
			progress.Calls = nil
			progress.Unused += len(settlements)
			s.outcome = &progress
			s.release(false)
		} else if len(settlements) == 0 {
			return agent.Progress{Calls: calls}, nil
		}
	}
	progress := *s.outcome
	progress.Calls = calls
	return progress, nil
}

// batchLength returns how many of the settlements go in the next request.
func batchLength(settlements []agent.Settlement) int {
	size := 0
	for i, settlement := range settlements {
		size += len(settlement.Value) + len(settlement.Error)
		if size >= batchBytes {
			return i + 1
		}
	}
	return len(settlements)
}

// advance makes one round trip, and decides who is to blame if the worker crashes during it.
func (s *script) advance(ctx context.Context, settlements []agent.Settlement) (agent.Progress, error) {
	if err := ctx.Err(); err != nil {
		return agent.Progress{}, err
	}
	p, first, err := s.join()
	if err != nil {
		return agent.Progress{}, err
	}
	quarantined := p.slot != nil
	if quarantined {
		select {
		case p.slot <- struct{}{}:
			defer func() { <-p.slot }()
		case <-ctx.Done():
			return agent.Progress{}, ctx.Err()
		case <-s.closed:
			return agent.Progress{}, errScriptClosed
		}
	}
	if err := context.Cause(p.ctx); err != nil {
		return agent.Progress{}, err
	}

	request := wire.Request{Settlements: settlements}
	if first {
		request.Snippet = &s.snippet
	}
	progress, err := s.exchange(ctx, p, request)
	switch crashed := errors.Is(err, errCrashed); {
	case crashed && quarantined:
		return agent.Progress{Done: true, Error: "the code crashed the JavaScript engine, twice; try another way"}, nil
	case crashed:
		s.sandbox.addSuspect(&s.snippet)
	case quarantined && progress.Done:
		s.sandbox.removeSuspect(&s.snippet)
	}
	return progress, err
}

// join returns the script's worker, and whether the script is new to it.
func (s *script) join() (p *process, first bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil, false, errScriptClosed
	}
	first = s.worker == nil
	if first {
		s.worker, s.id, err = s.sandbox.assignWorker(&s.snippet)
	}
	return s.worker, first, err
}

func (s *script) exchange(ctx context.Context, p *process, request wire.Request) (agent.Progress, error) {
	reply := s.ask(p, request.Frame(s.id))
	// The max guards against overflow.
	deadline := time.AfterFunc(max(s.snippet.Timeout, s.snippet.Timeout+replyGrace), func() {
		p.fail(errors.New("it did not answer"))
	})
	defer deadline.Stop()

	select {
	case payload := <-reply:
		return s.accept(p, payload)
	case <-ctx.Done():
		return agent.Progress{}, ctx.Err()
	case <-s.closed:
		return agent.Progress{}, errScriptClosed
	case <-p.ctx.Done():
		if len(reply) > 0 {
			return s.accept(p, <-reply)
		}
		return agent.Progress{}, context.Cause(p.ctx)
	}
}

// ask sends nothing after Close, which would leave the worker with a script that nobody closes.
func (s *script) ask(p *process, frame []byte) <-chan []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil
	}
	return p.ask(s.id, frame, wire.MaxReply(&s.snippet))
}

func (s *script) accept(p *process, payload []byte) (agent.Progress, error) {
	progress, err := wire.Accept(payload, &s.snippet, &s.budget)
	if err != nil {
		p.fail(fmt.Errorf("it sent an invalid reply: %w", err))
		return agent.Progress{}, context.Cause(p.ctx)
	}
	return progress, nil
}

func (s *script) Close() { s.release(true) }

// release ends the script's use of its worker. A worker frees a finished script unasked.
func (s *script) release(unfinished bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return
	}
	close(s.closed)
	if s.worker == nil {
		return
	}
	if unfinished {
		s.worker.closeScript(s.id)
	}
	s.sandbox.leave(s.worker)
}

func (s *script) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}
