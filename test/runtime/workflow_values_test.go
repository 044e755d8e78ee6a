package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/workflow"
)

// These tests are of the values and errors that enter and leave a workflow's code.

type payout struct {
	Cents int `json:"cents"`
}

// payingLater returns a workflow that reads a late result as a T, and then waits for a signal.
func payingLater[T any](d *deeds) flow {
	handOver := func(ctx context.Context) (none T, err error) { return none, d.step("pay")(ctx) }
	return newFlow(func(c *workflow.Context) (string, error) {
		paid, err := workflow.Step(c, "pay", handOver, agent.Later(), agent.AtLeastOnce())
		if err != nil {
			return "", err
		}
		c.OnFailure("take back", d.step("take back"))
		return fmt.Sprint(paid), workflow.Sleep(c, time.Millisecond)
	})
}

// asksForResult returns the request of a workflow that could not read a result.
func (w *world) asksForResult(p *process, reason string) agent.Pending {
	w.Helper()
	synctest.Wait()
	request := w.wait(p).Pending[0]
	equal(w, "what is known", request.Known, agent.KnownDone)
	contains(w, request.Reason, reason)
	return request
}

func TestAResultThatDoesNotFitCanBeGivenAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		f := payingLater[payout](&d)
		p := w.deploy(f)
		w.begin(p, f)
		key := w.wait(p).Pending[0].Key

		is(w, w.complete(p, key, `{"cents": "1900"}`), nil)
		request := w.asksForResult(p, "cannot unmarshal string")
		is(w, p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Result: json.RawMessage(`"done"`)}), nil)
		w.asksForResult(p, "cannot unmarshal string")
		is(w, w.complete(p, key, `{"status": "failed"}`), nil)
		request = w.asksForResult(p, `the field "cents" is missing`)
		equal(w, "the request after a resume", must(p.Resume(w.ctx, "a")).Pending[0].ID, request.ID)

		w.lose(p)
		p = w.deploy(f)
		is(w, w.complete(p, key, `{"cents": 1900, "bank": "any"}`), nil)
		equal(w, "the result", w.wait(p).Text, "{1900}")
		is(w, w.complete(p, key, `{"cents": 1900, "bank": "any"}`), nil)
		d.are(w, "pay")
	})
}

func TestAResultThatDoesNotFitIsKeptForCodeThatCanReadIt(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		mistaken := payingLater[payout](&d)
		p := w.deploy(mistaken)
		w.begin(p, mistaken)
		is(w, w.complete(p, w.wait(p).Pending[0].Key, `"R-7"`), nil)
		w.asksForResult(p, "does not fit")

		w.stop(p)
		p = w.deploy(payingLater[string](&d))
		equal(w, "the result", must(p.Resume(w.ctx, "a")).Text, "R-7")
		d.are(w, "pay")
	})
}

func TestACancelUndoesACallWhoseResultDidNotFitAtFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		f := payingLater[payout](&d)
		p := w.deploy(f)
		w.begin(p, f)
		is(w, w.complete(p, w.wait(p).Pending[0].Key, `null`), nil)
		is(w, p.Cancel(w.ctx, "a"), nil)
		request := w.asksForResult(p, "is missing")
		is(w, p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Result: json.RawMessage(`{"cents": 1}`)}), nil)
		w.ends(p, event.Cancelled, "cancelled")
		d.are(w, "pay", "take back")
	})
}

func TestAnyResultSettlesAStepThatHasNone(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			mail := func(context.Context) error { return agent.NoAnswer(errors.New("lost")) }
			return "ok", workflow.Do(c, "mail", mail)
		})
		p := w.deploy(f)
		w.begin(p, f)
		done := legion.Resolution{Result: json.RawMessage(`"done"`)}
		is(w, p.Resolve(w.ctx, "a", w.wait(p).Pending[0].ID, done), nil)
		equal(w, "the result", w.wait(p).Text, "ok")
	})
}

func TestASignalIsNotFilledInWithZeros(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			paid, err := workflow.Receive[payout](c, "paid", workflow.NoTimeout)
			return fmt.Sprint(paid), err
		})
		p := w.deploy(f)
		w.begin(p, f)
		is(w, p.Signal(w.ctx, "a", "paid", []struct{ cents int }{{cents: 5}}), legion.ErrInvalid)
		for _, value := range []string{`null`, `{}`, `{"amount": 5}`, `{"cents": null}`, `{"cents": 7, "a": 1}`} {
			w.signal(p, "paid", json.RawMessage(value))
		}
		equal(w, "the result", w.wait(p).Text, "{7}")
	})
}

func TestAStepWhoseResultWouldLoseItsFieldsIsNotRun(t *testing.T) {
	inWorld(t, func(w *world) {
		type line struct{ id string }
		var d deeds
		f := newFlow(func(c *workflow.Context) (string, error) {
			charge := func(ctx context.Context) ([]line, error) { return []line{{id: "c1"}}, d.step("charge")(ctx) }
			_, err := workflow.Step(c, "charge", charge)
			return "", err
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.isHeld(p, `the result of the step "charge" could not be stored`, "begin their names with a capital")
		d.are(w)
	})
}

func TestADeadlineThatHasComeEndsAWait(t *testing.T) {
	inWorld(t, func(w *world) {
		f := newFlow(func(c *workflow.Context) (string, error) {
			_, signalErr := workflow.Receive[int](c, "paid", 0)
			approvalErr := workflow.Approval(c, "go on", nil, -time.Hour)
			timedOut := func(err error) bool { return errors.Is(err, workflow.ErrTimeout) }
			return fmt.Sprint(timedOut(signalErr), timedOut(approvalErr)), nil
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(time.Minute)
		equal(w, "which timed out", w.wait(p).Text, "true true")
	})
}

func TestAnErrorKeepsItsKindThroughAChildAndToTheCaller(t *testing.T) {
	inWorld(t, func(w *world) {
		errStock := errors.New("out of stock")
		child := workflow.New("child", func(c *workflow.Context, _ int) (int, error) {
			reserve := func(context.Context) error { return fmt.Errorf("%w: sku 7", errStock) }
			_, waitErr := workflow.Receive[int](c, "restocked", time.Second)
			return 0, errors.Join(workflow.Do(c, "reserve", reserve), waitErr)
		})
		f := newFlow(func(c *workflow.Context) (string, error) {
			_, err := workflow.Child(c, child, 0)
			return "", fmt.Errorf("order 1017: %w", err)
		})
		p := w.deploy(f, child)
		_, err := legion.RunWorkflow(w.ctx, p.Runtime, f, "a", 0)
		for _, kind := range []error{legion.ErrFailed, errStock, workflow.ErrTimeout} {
			is(w, err, kind)
		}
		for _, other := range []error{workflow.ErrDenied, workflow.ErrCancelled, errors.New("stock")} {
			equal(w, "whether it is "+other.Error(), errors.Is(err, other), false)
		}
	})
}

func TestAProgramWithWorkflowsRecoversByDefault(t *testing.T) {
	inWorld(t, func(w *world) {
		attempts := 0
		f := newFlow(func(c *workflow.Context) (string, error) {
			return "ok", workflow.Do(c, "ship", func(ctx context.Context) error {
				attempts++
				if attempts == 1 {
					<-ctx.Done()
				}
				return ctx.Err()
			}, agent.AtLeastOnce())
		})
		config := legion.Config{Workflows: []workflow.Definition{f}}
		p := w.startWith(config)
		w.begin(p, f)
		w.lose(p)
		p = w.startWith(config)
		w.pass(time.Minute)
		equal(w, "its outcome", w.show(p, "a").Outcome, event.Replied)
	})
}
