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

// script is the host's side of one run of a snippet.
type script struct {
	sandbox *Sandbox
	snippet agent.Snippet
	account account

	// calls and spent are what the code has used of its limits on calls and on time.
	calls wire.Spending
	spent time.Duration
	// memory is what the script holds in its worker.
	memory int
	// history holds the settlements so far, for a replay. Their values are the caller's, not copies.
	history []agent.Settlement
	// outcome is set once the code has ended.
	outcome *agent.Progress

	mu    sync.Mutex
	begun bool
	// worker is nil before the script begins, while it is dropped, and once it is closed.
	worker *process
	id     uint64
	closed chan struct{}
}

func newScript(sandbox *Sandbox, snippet agent.Snippet) *script {
	s := &script{sandbox: sandbox, snippet: snippet, closed: make(chan struct{})}
	s.account = account{limit: int64(max(snippet.Memory, 0)), drop: s.drop}
	return s
}

func (s *script) Advance(ctx context.Context, settlements []agent.Settlement) (agent.Progress, error) {
	if s.outcome != nil {
		return *s.outcome, nil
	}
	progress, err := s.run(ctx, settlements)
	switch {
	case err != nil:
		s.Close()
		return agent.Progress{}, fmt.Errorf("sandbox: %w", err)
	case progress.Done:
		outcome := progress
		outcome.Calls = nil
		s.outcome = &outcome
		s.history = nil
		s.release(false)
	default:
		s.history = append(s.history, settlements...)
		s.sandbox.budget.rest(&s.account, int64(s.memory))
	}
	return progress, nil
}

// run waits for room, replays the script if it was dropped, and then gives it the settlements.
func (s *script) run(ctx context.Context, settlements []agent.Settlement) (agent.Progress, error) {
	if err := s.awaitRoom(ctx); err != nil {
		return agent.Progress{}, err
	}
	if s.wasDropped() {
		if err := s.replay(ctx); err != nil {
			return agent.Progress{}, err
		}
	}
	return s.feed(ctx, settlements, s.snippet.Timeout)
}

func (s *script) awaitRoom(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case <-s.sandbox.budget.reserve(&s.account):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closed:
		return errScriptClosed
	case <-s.sandbox.ctx.Done():
		return context.Cause(s.sandbox.ctx)
	}
}

// feed gives the code the settlements in batches. It may run until it has spent timeout in all.
func (s *script) feed(
	ctx context.Context, settlements []agent.Settlement, timeout time.Duration,
) (agent.Progress, error) {
	var calls []agent.ScriptCall
	for {
		n := batchLength(settlements)
		progress, err := s.advance(ctx, wire.Request{Settlements: settlements[:n], TimeLeft: timeout - s.spent})
		if err != nil {
			return agent.Progress{}, err
		}
		calls = append(calls, progress.Calls...)
		settlements = settlements[n:]
		if progress.Done || len(settlements) == 0 {
			progress.Calls = calls
			progress.Unused += len(settlements)
			return progress, nil
		}
	}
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
func (s *script) advance(ctx context.Context, request wire.Request) (agent.Progress, error) {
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
		s.begun = true
		s.worker, s.id, err = s.sandbox.assignWorker(&s.snippet)
	}
	return s.worker, first, err
}

func (s *script) exchange(ctx context.Context, p *process, request wire.Request) (agent.Progress, error) {
	reply := s.ask(p, request.Frame(s.id))
	// The max guards against overflow, and against a time that has run out already.
	deadline := time.AfterFunc(max(request.TimeLeft, request.TimeLeft+replyGrace, replyGrace), func() {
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
	progress, usage, err := wire.Accept(payload, &s.snippet, &s.calls)
	if err != nil {
		p.fail(fmt.Errorf("it sent an invalid reply: %w", err))
		return agent.Progress{}, context.Cause(p.ctx)
	}
	s.spent += usage.Elapsed
	s.memory = usage.Memory
	return progress, nil
}

func (s *script) Close() { s.release(true) }

// release ends the script's use of its worker and of the budget.
func (s *script) release(unfinished bool) {
	// The budget takes a script's lock to drop it, so it is called only after that lock is released.
	defer s.sandbox.budget.close(&s.account)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return
	}
	close(s.closed)
	s.leaveWorker(unfinished)
}

// leaveWorker frees the script's VM, which a worker does unasked for a finished script. The caller holds mu.
func (s *script) leaveWorker(unfinished bool) {
	if s.worker == nil {
		return
	}
	if unfinished {
		s.worker.closeScript(s.id)
	}
	s.sandbox.leave(s.worker)
	s.worker = nil
}

func (s *script) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}
