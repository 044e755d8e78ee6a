package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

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
