package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

func TestAStoryGivesAPostedResultToTheAttemptThatMayHaveActed(t *testing.T) {
	inWorld(t, func(w *world) {
		attempts := 0
		render := newProbe("render", func(context.Context, int) (string, error) {
			attempts++
			if attempts == 1 {
				return "", agent.NoAnswer(errors.New("502"))
			}
			return "", agent.NotDone(errors.New("409"))
		}, agent.Later(), agent.AtLeastOnce())
		p := w.start(testAgent(callThenEcho("render"), render.Tool))
		w.cast(p, "Go.")
		w.pass(2 * time.Second)
		is(w, w.complete(p, render.seen()[0].Key, `"done"`), nil)
		w.wait(p)
		equal(w, "the call", w.told(p)[2], "call render done [succeeded no_effect]")
	})
}

func TestAPostedResultDoesNotProveThatAnInterruptedRepeatBegan(t *testing.T) {
	inWorld(t, func(w *world) {
		attempts := 0
		render := newProbe("render", func(ctx context.Context, _ int) (string, error) {
			attempts++
			if attempts == 1 {
				return "", agent.NoAnswer(errors.New("502"))
			}
			<-ctx.Done()
			return "", ctx.Err()
		}, agent.Later(), agent.AtLeastOnce())
		a := testAgent(callThenEcho("render"), render.Tool)
		p := w.start(a)
		w.cast(p, "Go.")
		w.pass(2 * time.Second)
		w.lose(p)

		p = w.startWith(legion.Config{Agents: []*agent.Agent{a}, OnDemand: true})
		is(w, w.complete(p, render.seen()[0].Key, `"done"`), nil)
		w.wait(p)
		contains(w, strings.Join(w.told(p), "\n"), "call render done [succeeded interrupted]")
	})
}
