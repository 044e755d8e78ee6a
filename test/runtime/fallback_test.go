package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
)

func always(class agent.ModelError) func(agent.Request) *agent.ModelError {
	return refusing(class, func(agent.Request) bool { return true })
}

func chain(first agent.Model, fallback ...agent.Model) *agent.Agent {
	a := testAgent(first, newProbe("look", nil).Tool)
	a.Fallback = fallback
	return a
}

func TestAFallbackTakesTheRestOfTheTurnAndTheNextBeginsWithTheFirst(t *testing.T) {
	for name, c := range map[string]struct {
		failure  agent.ModelError
		requests int
		within   time.Duration
	}{
		"an outage":          {agent.ModelError{Retryable: true}, 4, 5 * time.Second},
		"no quota":           {agent.ModelError{OutOfQuota: true}, 1, 0},
		"a long Retry-After": {agent.ModelError{Retryable: true, RetryAfter: time.Hour}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				first := &picky{name: "first", rule: always(c.failure)}
				spare := &picky{name: "spare", reply: onRequest("look")}
				p, began := w.start(chain(first, spare)), time.Now()
				must(w.call(p, "call"))
				equal(w, "requests", []int{len(first.take()), len(spare.take())}, []int{c.requests, 2})
				equal(w, "in time", time.Since(began) <= c.within, true)
				contains(w, string(w.events(p, "a", "model_failed")[c.requests-1].Data), `"fallback":"test:spare"`)
				contains(w, string(w.events(p, "a", "model_replied")[1].Data), `"model":"test:spare"`)

				first.rule = nil
				must(w.call(p, "again"))
				equal(w, "requests of the next turn", []int{len(first.take()), len(spare.take())}, []int{1, 0})
			})
		})
	}
}

func TestAWrongKeyOfTheFirstModelIsNotHiddenByAFallback(t *testing.T) {
	inWorld(t, func(w *world) {
		spare := &picky{name: "spare"}
		_, err := w.call(w.start(chain(&picky{rule: always(agent.ModelError{})}, spare)), "go")
		is(w, err, legion.ErrFailed)
		equal(w, "requests to the fallback", len(spare.take()), 0)
	})
}

func TestABrokenFallbackDoesNotTurnAnOutageIntoAFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		first, _ := failing(4, errors.New("503"))
		wrongKey := &picky{name: "b", rule: always(agent.ModelError{})}
		noQuota := &picky{name: "c", rule: always(agent.ModelError{OutOfQuota: true})}
		p := w.start(chain(first, wrongKey, noQuota))
		_, err := w.call(p, "go")
		is(w, err, legion.ErrDeferred)
		w.pass(time.Minute)
		equal(w, "reply", w.wait(p).Text, "done")
		equal(w, "requests", []int{len(wrongKey.take()), len(noQuota.take())}, []int{1, 1})
	})
}

func TestWhenEveryQuotaIsUsedUpTheTurnFailsAndAResumeBeginsWithTheFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		first, _ := failing(1, &agent.ModelError{OutOfQuota: true})
		p := w.start(chain(first, at.Fail(&agent.ModelError{OutOfQuota: true})))
		_, err := w.call(p, "go")
		is(w, err, legion.ErrFailed)
		equal(w, "resumed", must(p.Resume(w.ctx, "a")).Text, "done")
	})
}

func TestFollowersAreToldToDiscardTheTextOfTheModelThatFailed(t *testing.T) {
	inWorld(t, func(w *world) {
		var seen []string
		a := chain(at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
			req.OnText("half a")
			return agent.Response{}, &agent.ModelError{OutOfQuota: true}
		}), at.Say("whole"))
		p := w.startWith(legion.Config{
			Agents:  []*agent.Agent{a},
			OnEvent: func(e legion.Event) { seen = append(seen, e.Type) },
		})
		must(w.call(p, "go"))
		w.pass(0)
		equal(w, "events", strings.Join(seen, " "),
			"turn_started text_delta model_failed text_delta model_replied turn_ended")
	})
}

func TestWhatASmallFallbackLeavesOutTheFirstModelStillSees(t *testing.T) {
	inWorld(t, func(w *world) {
		first := &picky{name: "first"}
		small := &picky{name: "small", rule: refusing(agent.ModelError{TooLong: true}, longerThan(4000))}
		p := w.start(chain(first, small))
		for i := range 5 {
			must(w.call(p, fmt.Sprint("turn ", i, strings.Repeat(".", 1000))))
		}
		first.rule = always(agent.ModelError{OutOfQuota: true})
		must(w.call(p, "during"))
		contains(w, small.takeLast(), "the summary")

		is(w, p.Close(), nil)
		p = w.start(chain(first, small))
		must(w.call(p, "still during"))
		equal(w, "requests to the fallback", len(small.take()), 1)
		first.rule = nil
		must(w.call(p, "after"))
		sent := first.takeLast()
		contains(w, sent, "turn 0", "still during")
		lacks(w, sent, "the summary")
	})
}
