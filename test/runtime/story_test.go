package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/story"
)

// The simulation checks how often stories say that steps ran. These tests are of what else they say.

// steps gives each step of the conversation "a" on one line, as in "pay done (interrupted succeeded) ran_again".
func (w *world) steps(p *process) (lines []string) {
	for _, item := range must(p.Story(w.ctx, "a")).Items {
		if item.Takeover != nil {
			_, text, _ := strings.Cut(item.Text, "took over. ")
			lines = append(lines, item.Title+": "+text)
		}
		if step := item.Step; step != nil {
			var ends []story.End
			for _, attempt := range step.Attempts {
				ends = append(ends, attempt.End)
			}
			line := fmt.Sprint(item.Kind, " ", step.Name, " ", step.State, " ", ends, " ", step.Repeat)
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return lines
}

func TestAStoryTellsWhichCallsACrashInterrupted(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", hangFirst, agent.ReadOnly())
		ship := newProbe("ship", hangFirst, agent.AtLeastOnce())
		calls := agenttest.Together(
			agenttest.Call("look", "{}"), agenttest.Call("ship", "{}"),
			agenttest.Call("look", `{"n":2}`), agenttest.Call("ship", `{"n":2}`))
		a := testAgent(agenttest.Script(calls, agenttest.Say("Done.")), look.Tool, ship.Tool)
		a.MaxParallelCalls = 2
		first := w.start(a)
		w.cast(first, "Go.")
		equal(w, "the steps before the crash", w.steps(first), []string{
			"model done [succeeded]",
			"call look running []", "call ship running []", "call look queued []", "call ship queued []",
		})

		w.lose(first)
		watcher := w.startWith(legion.Config{})
		w.pass(time.Minute)
		equal(w, "the steps before the takeover", w.steps(watcher), []string{
			"model done [succeeded]",
			"call look suspended [interrupted]", "call ship suspended [interrupted]",
			"call look queued []", "call ship queued []",
		})

		second := w.start(a)
		w.wait(second)
		equal(w, "the steps", w.steps(second), []string{
			"model done [succeeded]",
			"call look done [interrupted succeeded] may_have_run_again",
			"call ship done [interrupted succeeded] may_have_run_again",
			"call look done [succeeded]",
			"call ship done [succeeded]",
			"Crash: Started again, and so may have run twice: look, ship.",
			"model done [succeeded]",
		})
		equal(w, "the counts", must(second.Story(w.ctx, "a")).Counts, story.Counts{Crashes: 1, MayHaveRunAgain: 2})
	})
}

func TestAStoryIsSureOfWhatAShutdownCutShort(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", hangFirst, agent.ReadOnly())
		replies := 0
		slowAtFirst := func(ctx context.Context, _ agent.Request) (agent.Response, error) {
			replies++
			text, err := hangFirst(ctx, replies)
			return agent.Response{Text: text}, err
		}
		a := testAgent(agenttest.Script(agenttest.Call("look", "{}"), slowAtFirst), look.Tool)
		p := w.start(a)
		w.cast(p, "Go.")
		for range 2 {
			must(0, p.Close())
			between := w.steps(w.startWith(legion.Config{OnDemand: true}))
			contains(w, between[len(between)-1], "[stopped]")
			equal(w, "whether it reads as not begun", strings.Contains(between[len(between)-1], "queued"), false)
			p = w.start(a)
			synctest.Wait()
		}
		equal(w, "the steps", w.steps(p), []string{
			"model done [succeeded]",
			"call look done [stopped succeeded] ran_again",
			"Handover: Ran again: look.",
			"model unanswered [stopped] ran_again",
			"Handover: Ran again: the model call.",
			"model done [succeeded]",
		})
	})
}

func TestOnlyAReconcilerProvesThatARetryWasNoRepeat(t *testing.T) {
	notDone := agent.Reconcile(func(context.Context, string) (agent.Verdict, error) {
		return agent.Verdict{Status: agent.VerdictNotDone}, nil
	})
	for name, c := range map[string]struct {
		option      agent.ToolOption
		call, crash string
	}{
		"a person": {
			option: agent.AtMostOnce(),
			call:   "call pay done [interrupted succeeded] may_have_run_again",
			crash:  "Crash: Started again, and so may have run twice: pay.",
		},
		"a reconciler": {
			option: notDone,
			call:   "call pay done [no_effect succeeded]",
			crash:  "Crash: Proved to have done nothing, and so started again: pay.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				a := testAgent(callThenEcho("pay"), newProbe("pay", hangFirst, c.option).Tool)
				first := w.start(a)
				w.cast(first, "Pay.")
				w.lose(first)
				second := w.start(a)
				w.pass(5 * time.Minute)
				for _, request := range w.show(second, "a").Pending {
					must(0, second.Resolve(w.ctx, "a", request.ID, legion.Resolution{Retry: true}))
				}
				w.wait(second)
				equal(w, "the steps", w.steps(second)[1:3], []string{c.call, c.crash})
			})
		})
	}
}

func TestAStoryHasAModelCallThatACrashInterruptedInItsRetry(t *testing.T) {
	inWorld(t, func(w *world) {
		calls := 0
		model := agenttest.Step(func(ctx context.Context, _ agent.Request) (agent.Response, error) {
			calls++
			if calls == 1 {
				return agent.Response{}, errors.New("overloaded")
			}
			text, err := hangFirst(ctx, calls-1)
			return agent.Response{Text: text}, err
		})
		first := w.start(testAgent(model))
		w.cast(first, "Go.")
		equal(w, "the steps while the retry is not due", w.steps(first), []string{"model failed [erred]"})
		w.pass(time.Second)
		w.lose(first)
		second := w.start(testAgent(model))
		w.wait(second)
		equal(w, "the steps", w.steps(second), []string{
			"model failed [erred]",
			"model unanswered [interrupted] may_have_run_again",
			"Crash: Started again, and so may have run twice: the model call.",
			"model done [succeeded]",
		})
	})
}
