package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// lenience is how long past its deadline an effect may take to answer its
// context before the run goes on without it.
const lenience = time.Second

// TextRecord returns a piece of a model's text in the form of an entry.
func TextRecord(piece string, at time.Time) journal.Record {
	delta := &event.TextDelta{Text: piece}
	return journal.Record{Type: delta.Type(), At: at.UTC(), Data: text.Marshal(delta)}
}

// fly performs the effect, on a goroutine of its own. However that ends, there is a result.
func (f *flight) fly(script agent.Script) {
	result := step.Result{Err: outcome.Unanswered("it ended its goroutine without returning")}
	defer func() {
		if recovered := recover(); recovered != nil {
			p := panics.AsPanic(recovered)
			f.host.Log.Error("a step panicked", "agent_id", f.rootID, "call", f.effect.EffectKey().Call, "error", p.Value, "stack", p.Stack)
			result.Err = outcome.Mark(outcome.NoAnswer, p)
		}
		f.report(result)
		f.cancel()
	}()
	var r step.Result
	switch e := f.effect.(type) {
	case *step.Generate:
		r.Response, r.Err = f.generate(e)
	case *step.RunTool:
		r = f.runTool(e)
	case *step.AskReconciler:
		r.Err = f.within(agent.WithCall(f.ctx, e.Call), e.Tool.Timeout, e.Tool.Timeout, func(ctx context.Context) (err error) {
			r.Verdict, err = e.Tool.Reconcile(ctx, e.Call.Key)
			return err
		})
	case *step.RunScript:
		r.Progress, r.Err = f.runScript(e, script)
	case *step.PostReport:
		r.Err = f.postReport(e)
	}
	if r.Err != nil {
		// Error is the user's code too, and must not panic in the actor.
		_ = r.Err.Error()
	}
	result = r
}

// within calls fn with what is left of a timeout. If fn ignores that, the run is told of the timeout without it.
func (f *flight) within(ctx context.Context, timeout, left time.Duration, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	watchdog := time.AfterFunc(left+lenience, func() { f.report(step.Result{Err: timedOut(timeout, nil)}) })
	defer watchdog.Stop()
	err := fn(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return timedOut(timeout, err)
	}
	return err
}

// timedOut returns the error of an effect that ran out of time. Whatever a tool then
// says is no answer, unless it has proof either way. Its error may be nil.
func timedOut(timeout time.Duration, err error) error {
	headline := fmt.Sprintf("timed out after %v", timeout)
	if err == nil {
		return outcome.Unanswered(headline)
	}
	err = fmt.Errorf("%w: %w", outcome.Quoting(headline, ""), err)
	if outcome.Of(err) == outcome.Failed {
		return outcome.Mark(outcome.NoAnswer, err)
	}
	return err
}

func (f *flight) generate(e *step.Generate) (resp agent.Response, err error) {
	h, request := f.host, e.Request
	measure := h.Telemetry.BeginModelCall(e)
	if e.Purpose == step.ForReply {
		request.OnText = func(piece string) {
			measure.Text()
			piece = text.Valid(piece)
			h.hub.text(e.AgentID, e.Seq, piece)
			if h.OnEvent != nil {
				h.OnEvent(Event{AgentID: e.AgentID, Record: TextRecord(piece, h.Now())})
			}
		}
	}
	err = f.within(f.ctx, e.Timeout, e.Timeout, func(ctx context.Context) (err error) {
		resp, err = e.Model.Generate(ctx, request)
		return err
	})
	if err == nil || f.ctx.Err() == nil {
		measure.End(resp.Usage, err)
	}
	return resp, err
}

func (f *flight) runTool(e *step.RunTool) (r step.Result) {
	timeout, left := e.Tool.Timeout, e.Tool.Timeout
	if !e.Deadline.IsZero() {
		// Past the marker's deadline a reconciler may say "not done", so nothing may start.
		left = e.Deadline.Sub(f.host.Now())
		if delay := timeout - left; left <= 0 || (delay > lenience && delay > left) {
			// A marker that an outage held up is made again. A timeout shorter than a commit never would do.
			return step.Result{Err: agent.NotDone(errors.New("not run: its timeout had passed before it could begin")), Interrupted: delay > lenience}
		}
	}
	if err := f.ctx.Err(); err != nil {
		return step.Result{Err: agent.NotDone(err)}
	}
	ctx := agent.WithCall(f.ctx, e.Call)
	if e.Tool.Reconcile == nil {
		ctx = process.AllowLingering(ctx)
	}
	r.Err = f.within(ctx, timeout, left, func(ctx context.Context) (err error) {
		r.Output, err = e.Tool.Run(ctx, slices.Clone(e.Arguments))
		return err
	})
	return r
}

func (f *flight) runScript(e *step.RunScript, script agent.Script) (agent.Progress, error) {
	if e.Guard != nil {
		if err := f.guard(e); err != nil {
			return agent.Progress{Done: true, Error: "the snippet was refused: " + err.Error()}, f.ctx.Err()
		}
	}
	return script.Advance(f.ctx, e.Settlements)
}

// guard fails closed: only a guard that returns nil in time passes the code.
func (f *flight) guard(e *step.RunScript) error {
	ctx, cancel := context.WithTimeout(agent.WithCall(f.ctx, e.Call), e.Open.Timeout)
	defer cancel()
	verdict := make(chan error, 1)
	go func() { verdict <- panics.Try(func() error { return e.Guard(ctx, e.Open.Code) }) }()
	select {
	case err := <-verdict:
		return err
	case <-ctx.Done():
		return errors.New("its guard did not answer in time")
	}
}

func (f *flight) postReport(e *step.PostReport) error {
	key := uuid.NewSHA1(f.root, []byte(e.IdempotencyKey))
	return f.host.postOwn(f.ctx, store.Post{UID: f.root, ID: f.rootID, Name: e.Name, Lane: store.Message, Key: key, Body: text.Marshal(e.Message)})
}
