package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/workflow"
)

// ends checks that the workflow "a" has ended without a result.
func (w *world) ends(p *process, outcome event.Outcome, lastError string) {
	w.Helper()
	synctest.Wait()
	state := w.show(p, "a")
	if state.Status != legion.Idle || state.Outcome != outcome || state.LastError == nil {
		w.Fatalf("it is %s, with the outcome %q and the requests %+v", state.Status, state.Outcome, state.Pending)
	}
	equal(w, "the last error", *state.LastError, lastError)
}

func TestCompensationsRunInReverseAndSurviveACrash(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		slow := newProbe("release", hangFirst, agent.AtLeastOnce())
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "one")
			c.CallOnFailure(slow.Tool, nil)
			_ = d.do(c, "two")
			_, err := workflow.Receive[int](c, "parcel", time.Minute)
			return "", err
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(62 * time.Second)
		d.are(w, "one", "two", "undo two")
		w.lose(p)

		p = w.deploy(f)
		_, err := p.Wait(w.ctx, "a", 0)
		is(w, err, legion.ErrFailed)
		d.are(w, "one", "two", "undo two", "undo one")
		equal(w, "the key of the second attempt", slow.seen()[1].Key, slow.seen()[0].Key)
		w.ends(p, event.Failed, "failed: parcel: the signal did not come within 1m0s")
		is(w, p.Cancel(w.ctx, "a"), legion.ErrNotRecoverable)
		is(w, p.Signal(w.ctx, "a", "parcel", 1), legion.ErrSettled)
	})
}

func TestACompensationThatKeepsFailingWaitsForAPerson(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		attempts := 0
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "one")
			c.OnFailure("void", func(context.Context) error {
				attempts++
				return errors.New("card 4242 is locked")
			})
			return "", errors.New("no stock")
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(time.Minute)
		equal(w, "attempts", attempts, 5)
		d.are(w, "one")
		contains(w, w.wait(p).Pending[0].Reason, "card 4242 is locked")
		equal(w, "what is known", w.wait(p).Pending[0].Known, agent.KnownFailed)
		equal(w, "whether it is a compensation", w.wait(p).Pending[0].Compensation, true)
		contains(w, w.log.String(), "call in doubt", "agent_id=a")

		must(p.Resume(w.ctx, "a"))
		w.pass(time.Minute)
		equal(w, "attempts after a resume", attempts, 10)
		is(w, p.Resolve(w.ctx, "a", w.wait(p).Pending[0].ID, legion.Resolution{Fail: true}), nil)
		w.ends(p, event.Failed, "failed: no stock; not undone: void")
		d.are(w, "one", "undo one")
		lacks(w, w.log.String(), "4242", "no stock")
	})
}

func TestACancelLetsAStepFinishSoThatItCanBeUndone(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		attempts := 0
		f := newFlow(func(c *workflow.Context) (string, error) {
			err := workflow.Do(c, "print", func(ctx context.Context) error {
				attempts++
				_, err := hangFirst(ctx, attempts)
				return err
			}, agent.AtLeastOnce())
			if err != nil {
				return "", err
			}
			c.OnFailure("void", d.step("void"))
			return "", d.do(c, "refund")
		})
		p := w.deploy(f)
		w.begin(p, f)
		is(w, p.Cancel(w.ctx, "a", legion.By("ann"), legion.Because("a mistake")), nil)
		w.pass(30 * time.Second)
		d.are(w)
		w.lose(p)

		p = w.deploy(f)
		_, err := p.Wait(w.ctx, "a", 0)
		is(w, err, legion.ErrCancelled)
		d.are(w, "void")
		w.ends(p, event.Cancelled, "cancelled: a mistake")
	})
}

func TestACancelThatComesInTheLastStepLeavesTheResult(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		refund := newProbe("refund", taking(time.Second))
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "label")
			return workflow.Call[string](c, refund.Tool, nil)
		})
		p := w.deploy(f)
		w.begin(p, f)
		is(w, p.Cancel(w.ctx, "a"), nil)
		equal(w, "the result", w.wait(p).Text, "ok")
		d.are(w, "label")
	})
}

func TestCodeCannotIgnoreACancel(t *testing.T) {
	for name, rest := range map[string]func(*workflow.Context) (string, error){
		"by succeeding": func(c *workflow.Context) (string, error) {
			_ = workflow.Sleep(c, time.Hour)
			return "fine", nil
		},
		"by starting afresh": func(c *workflow.Context) (string, error) {
			_ = workflow.Sleep(c, time.Hour)
			return "", workflow.Afresh(1)
		},
		"in a loop": func(c *workflow.Context) (string, error) {
			for {
				_ = workflow.Sleep(c, time.Hour)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var d deeds
				f := newFlow(func(c *workflow.Context) (string, error) {
					_ = d.do(c, "one")
					return rest(c)
				})
				p := w.deploy(f)
				w.begin(p, f)
				is(w, p.Cancel(w.ctx, "a"), nil)
				w.ends(p, event.Cancelled, "cancelled")
				d.are(w, "one", "undo one")
			})
		})
	}
}

func TestAFailureUndoesTheFuturesThatSucceedAfterIt(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		f := newFlow(func(c *workflow.Context) (string, error) {
			book := func(name string, takes time.Duration, err error) *workflow.Future[string] {
				booking := workflow.StartStep(c, name, func(context.Context) (string, error) {
					time.Sleep(takes)
					return name + " 17", err
				})
				booking.OnFailure("release", func(ctx context.Context, id string) error { return d.step(id)(ctx) })
				return booking
			}
			book("hotel", 20*time.Second, nil)
			_, err := book("flight", time.Second, errors.New("full")).Get()
			return "", err
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(time.Minute)
		w.ends(p, event.Failed, "failed: flight: full")
		d.are(w, "hotel 17")
	})
}

func TestACancelReachesChildrenBeforeTheirParentIsUndone(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		asker := &agent.Agent{Name: "asker", AskHuman: true, Model: agenttest.Call("ask_human", `{"question":"Why?"}`)}
		child := workflow.New("child", func(c *workflow.Context, _ struct{}) (string, error) {
			_ = d.do(c, "inner")
			return workflow.Ask[string](c, asker, "Find out.")
		})
		var seen error
		f := newFlow(func(c *workflow.Context) (result string, _ error) {
			_ = d.do(c, "outer")
			result, seen = workflow.Child(c, child, struct{}{})
			return result, seen
		})
		p := w.deploy(f, child, asker)
		w.begin(p, f)
		equal(w, "the kind of request", w.wait(p).Pending[0].Kind, agent.WaitQuestion)
		is(w, p.Delete(w.ctx, "a"), legion.ErrUnfinished)
		is(w, p.Cancel(w.ctx, "a"), nil)
		w.ends(p, event.Cancelled, "cancelled")
		d.are(w, "outer", "inner", "undo inner", "undo outer")
		is(w, seen, workflow.ErrCancelled)
	})
}

func TestAWorkflowCancelsOneOfItsCallsAndGoesOn(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		child := workflow.New("child", func(c *workflow.Context, _ int) (int, error) {
			return 0, errors.Join(d.do(c, "inner"), workflow.Sleep(c, time.Hour))
		})
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "outer")
			slow := workflow.StartChild(c, child, 0)
			workflow.First(slow, workflow.StartSleep(c, time.Minute))
			slow.Cancel()
			_, err := slow.Get()
			return fmt.Sprint(errors.Is(err, workflow.ErrCancelled)), nil
		})
		p := w.deploy(f, child)
		equal(w, "the result", must(legion.RunWorkflow(w.ctx, p.Runtime, f, "a", 0)), "true")
		d.are(w, "outer", "inner", "undo inner")
	})
}
