package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store/sqlite"
)

// shop is a worker from the inside: an ordinary program that embeds Legion.
type shop struct {
	job
	id      string
	pace    time.Duration
	book    *book
	sandbox *sandbox.Sandbox
	// changed rings when the run may have come to rest.
	changed chan struct{}

	mu     sync.Mutex
	stdout io.Writer
	// last is the signal that ends the worker, once the turn cannot go on.
	last *signal
}

// Work is the body of a child process of the demo.
func Work(ctx context.Context, encodedJob string, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	s := &shop{stdout: stdout, sandbox: sandbox.New(), changed: make(chan struct{}, 1)}
	defer s.sandbox.Close()
	if json.Unmarshal([]byte(encodedJob), &s.job) != nil || s.Dir == "" || s.Act < 0 || s.Act >= len(plays) {
		return fmt.Errorf("%w: only the demo starts its workers", legion.ErrInvalid)
	}
	play := plays[s.Act]
	s.id, s.pace = play.id, play.pace
	s.send(signal{Kind: booted, PID: os.Getpid()})
	if s.book, err = openBook(filepath.Join(s.Dir, Records), s.id, func(r record) { s.send(signal{Kind: recorded, Record: r}) }); err != nil {
		return err
	}
	defer s.book.close()
	root := play.agent(s)
	rt, err := legion.Start(ctx, legion.Config{
		Store:    sqlite.New(filepath.Join(s.Dir, Database)),
		Agents:   []*agent.Agent{root},
		Recovery: &recovery.Config{},
		OnEvent:  s.observe,
		Logger:   slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	if s.First {
		_, err = rt.Agent(root.Name, s.id).Cast(ctx, play.message)
	}
	if err == nil {
		err = s.watch(ctx, rt, bufio.NewScanner(stdin))
	}
	return errors.Join(err, rt.Close())
}

func (s *shop) send(m signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.stdout.Write(append(text.Marshal(m), '\n')) // Without a demo to read it, the worker is being killed.
}

// watch only reads the run, so that what carries it on after a crash is recovery alone.
func (s *shop) watch(ctx context.Context, rt *legion.Runtime, approvals *bufio.Scanner) error {
	for asked := ""; ; {
		s.mu.Lock()
		last := s.last
		s.mu.Unlock()
		if last != nil {
			s.send(*last)
			return nil
		}
		state, err := rt.Show(ctx, s.id)
		if err != nil {
			return err
		}
		if len(state.Pending) > 0 && state.Pending[0].ID != asked {
			asked = state.Pending[0].ID
			if err := s.settle(ctx, rt, state.Pending[0], approvals); err != nil {
				return err
			}
			continue
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *shop) settle(ctx context.Context, rt *legion.Runtime, p agent.Pending, approvals *bufio.Scanner) error {
	r := request{ID: p.ID}
	if p.Kind != agent.WaitApproval {
		s.end(signal{Kind: stuck, Text: fmt.Sprintf("the run waits on a request of kind %s (%s %s), which the demo does not settle", p.Kind, p.Tool, p.Arguments)})
		return nil
	}
	if err := json.Unmarshal(p.Arguments, &r.payment); err != nil {
		return err
	}
	if s.send(signal{Kind: asking, Request: r}); s.Watched {
		return nil
	}
	if !approvals.Scan() {
		return errors.New("the demo has gone")
	}
	return rt.Approve(ctx, s.id, approvals.Text(), legion.By("demo"))
}

func (s *shop) end(last signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = &last
}

func (s *shop) observe(ev legion.Event) {
	entry, _ := ev.Decode()
	switch e := entry.(type) {
	case *event.ModelReplied:
		for _, call := range e.Calls {
			var arguments struct{ Code string }
			if call.Name == "run_code" && json.Unmarshal([]byte(call.Arguments), &arguments) == nil {
				s.send(signal{Kind: snippet, Text: arguments.Code})
			}
		}
		return
	case *event.TurnEnded:
		if ev.AgentID != s.id {
			return
		}
		if e.Outcome == event.Replied {
			s.end(signal{Kind: replied, Text: text.Plain(e.Result)})
		} else {
			s.end(signal{Kind: stuck, Text: "the turn was " + string(e.Outcome)})
		}
	case *event.TurnFailed:
		s.end(signal{Kind: stuck, Text: "the turn failed: " + e.Error})
	case *event.ModelFailed:
		if e.Deferred {
			s.end(signal{Kind: stuck, Text: "the model keeps failing: " + e.Error})
		}
	case *event.WaitEnded:
		s.noteDecision(e)
	case *event.WaitStarted:
	default:
		return
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// noteDecision writes down what a person decided in the dashboard, before the run acts on it.
func (s *shop) noteDecision(e *event.WaitEnded) {
	if !s.Watched {
		return
	}
	r := record{Name: approval, Subject: orders[largeOrder].ID, Finished: true}
	if e.Decision != event.Approve {
		r.Name = denial
	}
	if err := s.book.write(r); err != nil {
		s.end(signal{Kind: stuck, Text: err.Error()})
	}
}

// tool makes a tool that writes down when each call begins and finishes. The
// subject is the order that a call is about.
func tool[In interface{ subject() string }, Out any](s *shop, name, description string, do func(In) (Out, error), options ...agent.ToolOption) agent.Tool {
	return agent.Func(name, description, func(ctx context.Context, in In) (Out, error) {
		out, err := do(in)
		if err != nil {
			return out, agent.NotDone(err)
		}
		r := record{Name: name, Subject: in.subject(), Key: agent.CallFrom(ctx).Key}
		if err := s.book.write(r); err != nil {
			return out, agent.NotDone(err)
		}
		if s.Watched && !pace.Sleep(ctx, s.pace) {
			return out, ctx.Err()
		}
		if s.Hold == (place{name, r.Subject}) {
			s.send(signal{Kind: holding})
			<-ctx.Done()
			return out, ctx.Err()
		}
		r.Finished = true
		return out, s.book.write(r)
	}, options...)
}
