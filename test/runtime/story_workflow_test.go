package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/story"
	"github.com/legion-go/legion/workflow"
)

// told gives each item of the story of "a" on one line.
func (w *world) told(p *process) (lines []string) {
	for _, item := range must(p.Story(w.ctx, "a")).Items {
		line := fmt.Sprint(item.Kind, " ", item.Title, " ", item.Text)
		switch step := item.Step; {
		case step != nil:
			var ends []story.End
			for _, attempt := range step.Attempts {
				ends = append(ends, attempt.End)
			}
			line = fmt.Sprint(item.Kind, " ", step.Kind, " ", step.Name, " ", step.State, " ", ends)
			if step.Compensation {
				line += " as a compensation"
			}
		case item.Signal != nil:
			line = fmt.Sprintf("%s of %s, taken by %q", line, item.Signal.Name, item.Signal.Call)
		case item.Takeover != nil:
			_, line, _ = strings.Cut(item.Text, "took over. ")
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// hangOnce is a step that waits for its context the first time.
func hangOnce() func(context.Context) (string, error) {
	var runs atomic.Int32
	return func(ctx context.Context) (string, error) { return hangFirst(ctx, int(runs.Add(1))) }
}

func TestAWorkflowsStoryHasEachKindOfCallAndNoModel(t *testing.T) {
	inWorld(t, func(w *world) {
		reviewer := testAgent(agenttest.Script(agenttest.Say("Fine.")))
		child := workflow.New("child", func(*workflow.Context, int) (int, error) { return 1, nil })
		look := hangOnce()
		f := newFlow(func(c *workflow.Context) (string, error) {
			c.NewID()
			c.Changed("ask first")
			must(workflow.Ask[string](c, reviewer, "Review it."))
			must(workflow.Child(c, child, 0))
			must(workflow.Step(c, "look", look, agent.ReadOnly()))
			hour := workflow.StartSleep(c, time.Hour)
			workflow.First(hour, workflow.StartReceive[int](c, "paid", workflow.NoTimeout))
			_, _ = workflow.Receive[int](c, "never", time.Second)
			return "shipped", workflow.Approval(c, "ship", nil, workflow.NoTimeout)
		})
		first := w.deploy(f, reviewer, child)
		w.begin(first, f)
		equal(w, "the last item", w.told(first)[4:], []string{"call step look running []"})
		w.lose(first)

		second := w.deploy(f, reviewer, child)
		w.pass(time.Minute)
		w.signal(second, "other", 1)
		w.signal(second, "paid", 2)
		w.pass(time.Minute)
		is(w, second.Approve(w.ctx, "a", w.wait(second).Pending[1].ID), nil)
		w.wait(second)
		equal(w, "the story", w.told(second), []string{
			"input 0",
			`note Takes the new side of the change "ask first"`,
			"sub_agent agent test done [succeeded]",
			"sub_agent workflow child done [succeeded]",
			"call step look done [interrupted succeeded]",
			"Started again, and so may have run twice: look.",
			"call sleep sleep cancelled []",
			"call signal paid done []",
			`signal 1 of other, taken by ""`,
			`signal 2 of paid, taken by "1.7"`,
			"call signal never timed_out []",
			"call approval ship done []",
			"result shipped",
		})
	})
}

func TestAStoryTellsOfACancelWhileItIsUnderWay(t *testing.T) {
	inWorld(t, func(w *world) {
		look := hangOnce()
		f := newFlow(func(c *workflow.Context) (string, error) {
			broken := func(context.Context) error { return errors.New("no such label") }
			c.OnFailure("void", broken, agent.Retry(agent.RetryPolicy{Attempts: 1}))
			return workflow.Step(c, "look", look, agent.ReadOnly())
		})
		p := w.deploy(f)
		w.begin(p, f)
		w.pass(time.Second)
		is(w, p.Cancel(w.ctx, "a", legion.By("Ada")), nil)
		synctest.Wait()
		equal(w, "the cancel", must(p.Story(w.ctx, "a")).Cancelling, &story.Cancel{Turn: 1, By: "Ada"})

		is(w, p.Resolve(w.ctx, "a", w.show(p, "a").Pending[0].ID, legion.Resolution{Fail: true}), nil)
		synctest.Wait()
		equal(w, "the cancel", must(p.Story(w.ctx, "a")).Cancelling, nil)
		equal(w, "the story", w.told(p)[1:], []string{
			"call step look cancelled [stopped]",
			"note A cancel has come from Ada, so only compensations begin from here on",
			"call step void failed [erred] as a compensation",
			"note The workflow was cancelled by Ada not undone: void",
		})
	})
}

func TestAStoryStartsNoStepOfAHeldWorkflow(t *testing.T) {
	inWorld(t, func(w *world) {
		look := hangOnce()
		named := func(step string) flow {
			return newFlow(func(c *workflow.Context) (string, error) {
				return workflow.Step(c, step, look, agent.ReadOnly())
			})
		}
		first := w.deploy(named("look"))
		w.begin(first, named("look"))
		w.lose(first)
		second := w.deploy(named("peek"))
		w.pass(2 * time.Minute)
		contains(w, must(second.Story(w.ctx, "a")).Held, "look", "peek")
		w.lose(second)

		third := w.deploy(named("look"))
		w.pass(2 * time.Minute)
		lines := w.told(third)
		equal(w, "the step", lines[1], "call step look done [interrupted succeeded]")
		contains(w, strings.Join(lines, "\n"), "note The workflow is held", "note The code fits")
		equal(w, "the hold", must(third.Story(w.ctx, "a")).Held, "")
	})
}

func TestTheStoryOfALongLoopBeginsAtARecentFreshStart(t *testing.T) {
	inWorld(t, func(w *world) {
		const rounds = 1500
		loop := workflow.New("flow", func(c *workflow.Context, n int) (string, error) {
			if n == 0 {
				must(workflow.Receive[int](c, "go", workflow.NoTimeout))
			}
			if n < rounds {
				c.NewID()
				return "", workflow.Afresh(n + 1)
			}
			return workflow.Receive[string](c, "early", workflow.NoTimeout)
		})
		p := w.deploy(loop)
		w.begin(p, loop)
		w.signal(p, "early", "kept")
		w.signal(p, "go", 0)
		w.pass(time.Minute)
		told := must(p.Story(w.ctx, "a"))
		if read := told.Seq - told.Skipped; told.Seq != w.show(p, "a").Seq || read < 1000 || read > 2010 {
			t.Errorf("the story tells of the entries %d to %d", told.Skipped, told.Seq)
		}
		lines := w.told(p)
		contains(w, lines[0], "Earlier rounds")
		contains(w, lines[1], `signal "kept" of early, taken by "1.`)
		equal(w, "the end", lines[len(lines)-3:],
			[]string{"input Started afresh 1500", "call signal early done []", "result kept"})
	})
}

func TestAStoryShowsALaterCallAsAcceptedUntilItsResultComes(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", nil, agent.Later())
		calls := agenttest.Together(agenttest.Call("render", "{}"), agenttest.Call("wait_for", `{"signal":"paid"}`))
		a := testAgent(agenttest.Script(calls, agenttest.Say("Done.")), render.Tool)
		a.Signals = []string{"paid"}
		first := w.start(a)
		w.cast(first, "Go.")
		w.lose(first)
		p := w.start(a)
		w.pass(time.Minute)
		equal(w, "the calls", w.told(p)[2:], []string{"call render waiting [accepted]", "call wait_for waiting []"})

		must(p.Complete(w.ctx, render.seen()[0].Key, legion.Completion{Error: "out of ink"}))
		w.signal(p, "paid", true)
		equal(w, "the story", w.told(p)[2:], []string{
			"call render failed [erred]", "call wait_for done []", `signal true of paid, taken by "1.2"`,
			"model done [succeeded]",
		})
	})
}
