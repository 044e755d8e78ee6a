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
	"sync/atomic"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store/sqlite"
)

// WorkOptions are what a child process gives to [Work].
type WorkOptions struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NewModel returns the model that [Options.Model] names. A program that never sets that leaves it nil.
	NewModel func(name string) agent.Model
}

// worker is what runs inside a child process: an ordinary program that embeds Legion.
type worker struct {
	job
	scenario scenario
	// realModel is nil if the model is scripted.
	realModel agent.Model
	recorder  *recorder
	sandbox   *sandbox.Sandbox
	approvals *bufio.Scanner
	// changed is rung when the run may have ended or begun to wait.
	changed pace.Bell
	// lastReport is set once the turn cannot go on. The worker sends it and exits.
	lastReport atomic.Pointer[report]

	stdoutMu sync.Mutex
	stdout   io.Writer
}

// Work is the body of a child process of the demo.
func Work(ctx context.Context, encodedJob string, o WorkOptions) error {
	job, ok := decodeJob(encodedJob)
	if !ok {
		return fmt.Errorf("%w: only the demo starts its workers", legion.ErrInvalid)
	}
	w := &worker{
		job:       job,
		scenario:  scenarios[job.Act],
		sandbox:   sandbox.New(),
		approvals: bufio.NewScanner(o.Stdin),
		changed:   pace.NewBell(),
		stdout:    o.Stdout,
	}
	defer w.sandbox.Close()
	if o.NewModel != nil && job.Model != "" {
		w.realModel = o.NewModel(job.Model)
	}
	w.send(report{Kind: booted, PID: os.Getpid()})

	var err error
	sendRecord := func(r record) { w.send(report{Kind: recorded, Record: r}) }
	if w.recorder, err = openRecorder(filepath.Join(w.Dir, Records), w.scenario.agentID, sendRecord); err != nil {
		return err
	}
	defer w.recorder.close()
	return w.run(ctx, slog.New(slog.NewTextHandler(o.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
}

func decodeJob(encoded string) (j job, ok bool) {
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return j, false
	}
	return j, j.Dir != "" && j.Act >= 0 && j.Act < len(scenarios)
}

func (w *worker) run(ctx context.Context, log *slog.Logger) error {
	root := w.scenario.define(w)
	rt, err := legion.Start(ctx, legion.Config{
		Store:    sqlite.New(filepath.Join(w.Dir, Database)),
		Agents:   []*agent.Agent{root},
		Recovery: &recovery.Config{},
		OnEvent:  w.observe,
		Logger:   log,
	})
	if err != nil {
		return err
	}
	if w.First {
		_, err = rt.Agent(root.Name, w.scenario.agentID).Cast(ctx, w.scenario.message)
	}
	if err == nil {
		err = w.follow(ctx, rt)
	}
	return errors.Join(err, rt.Close())
}

func (w *worker) send(r report) {
	w.stdoutMu.Lock()
	defer w.stdoutMu.Unlock()
	_, _ = w.stdout.Write(append(text.Marshal(r), '\n')) // Without a demo to read it, the worker is being killed.
}

// follow reports each request of the run, until the turn cannot go on. It reads the run
// and never resumes it, so that recovery alone is what carries it on after a crash.
func (w *worker) follow(ctx context.Context, rt *legion.Runtime) error {
	var reportedID string
	for {
		if last := w.lastReport.Load(); last != nil {
			w.send(*last)
			return nil
		}
		state, err := rt.Show(ctx, w.scenario.agentID)
		if err != nil {
			return err
		}
		if len(state.Pending) > 0 && state.Pending[0].ID != reportedID {
			reportedID = state.Pending[0].ID
			if err := w.settle(ctx, rt, state.Pending[0]); err != nil {
				return err
			}
			continue
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settle reports a request, and approves it when the demo says so. A person who watches does that in the dashboard.
func (w *worker) settle(ctx context.Context, rt *legion.Runtime, p agent.Pending) error {
	if p.Kind != agent.WaitApproval {
		w.giveUp(fmt.Sprintf("the run waits on a request of kind %s (%s %s), which the demo does not settle",
			p.Kind, p.Tool, p.Arguments))
		return nil
	}
	refund := request{ID: p.ID}
	if err := json.Unmarshal(p.Arguments, &refund.payment); err != nil {
		return err
	}
	w.send(report{Kind: needsApproval, Request: refund})
	if w.Watched {
		return nil
	}
	if !w.approvals.Scan() {
		return errors.New("the demo has gone")
	}
	return rt.Approve(ctx, w.scenario.agentID, w.approvals.Text(), legion.By("demo"))
}

func (w *worker) endWith(last report) {
	w.lastReport.Store(&last)
	w.changed.Ring()
}

func (w *worker) giveUp(reason string) { w.endWith(report{Kind: stuck, Text: reason}) }

func (w *worker) observe(ev legion.Event) {
	data, _ := ev.Decode() // An event that cannot be read matches no case.
	switch e := data.(type) {
	case *event.ModelReplied:
		w.reportSnippets(e)
	case *event.TurnEnded:
		if ev.AgentID != w.scenario.agentID {
			return
		}
		if e.Outcome == event.Replied {
			w.endWith(report{Kind: replied, Text: text.Plain(e.Result)})
		} else {
			w.giveUp("the turn was " + string(e.Outcome))
		}
	case *event.TurnFailed:
		w.giveUp("the turn failed: " + e.Error)
	case *event.ModelFailed:
		if e.Deferred {
			w.giveUp("the model keeps failing: " + e.Error)
		}
	case *event.WaitStarted:
		w.changed.Ring()
	case *event.WaitEnded:
		if w.Watched {
			w.recordDecision(e)
		}
		w.changed.Ring()
	}
}

func (w *worker) reportSnippets(reply *event.ModelReplied) {
	for _, call := range reply.Calls {
		if call.Name != "run_code" {
			continue
		}
		var arguments struct{ Code string }
		if err := json.Unmarshal([]byte(call.Arguments), &arguments); err == nil {
			w.send(report{Kind: wroteSnippet, Text: arguments.Code})
		}
	}
}

// recordDecision writes down what a person decided in the dashboard, before the run acts on it.
func (w *worker) recordDecision(e *event.WaitEnded) {
	r := record{Name: approval, Subject: orders[largeOrder].ID, Finished: true}
	if e.Decision != event.Approve {
		r.Name = denial
	}
	if err := w.recorder.write(r); err != nil {
		w.giveUp(err.Error())
	}
}
