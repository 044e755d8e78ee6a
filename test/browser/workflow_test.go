//go:build unix

package browser

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/workflow"
)

type order struct {
	Number int64 `json:"number"`
}

// shop is an app with the workflow "returns". That cannot void its label, and panics while isBroken is set.
type shop struct {
	*app
	isBroken atomic.Bool
}

func newShop(t testing.TB, options server.Options) *shop {
	s := &shop{}
	reviewer := &agent.Agent{Name: "reviewer", Model: agenttest.Echo()}
	nothing := func(context.Context) error { return nil }
	accept := func(context.Context, order) (string, error) { return "", nil }
	refund := agent.Func("pay_back", "", accept, agent.Later())
	returns := workflow.New("returns", func(w *workflow.Context, in order) (string, error) {
		must(workflow.Ask[string](w, reviewer, "Review this claim."))
		must(0, errors.Join(workflow.Do(w, "print label", nothing), workflow.Sleep(w, time.Millisecond)))
		void := func(context.Context) error { return errors.New("the carrier has no such label") }
		w.OnFailure("void label", void, agent.Retry(agent.RetryPolicy{Attempts: 1}))
		if s.isBroken.Load() {
			panic(hostile)
		}
		parcel, err := workflow.Receive[string](w, "parcel arrived", 14*24*time.Hour)
		if err != nil {
			return "", err
		}
		receipt, err := workflow.Call[string](w, refund, in)
		return fmt.Sprint(in.Number, " ", parcel, " ", receipt), err
	})
	s.app = newAppWith(t, options, legion.Config{
		Store:     memory.New(),
		Agents:    []*agent.Agent{reviewer},
		Workflows: []workflow.Definition{returns},
	})
	return s
}

func TestAnOperatorTakesAWorkflowFromItsStartToItsResult(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, open), newTab(t)
	b.open(s.url)
	b.click("Start a workflow")
	b.write("dialog [name=id]", "o")
	b.write("dialog [name=input]", `{"number": 9007199254740993`)
	b.click("Start it")
	b.sees("dialog", "The input must be JSON")
	b.write("dialog [name=input]", "}")
	b.click("Start it")

	b.sees(".outside", "The signal parcel arrived", "times out in")
	must(0, s.rt.Signal(t.Context(), "o", "<b>other</b>", hostile))
	b.sees(".outside", "<b>other</b>")
	b.sees(".call", "reviewer", "print label", "Kept")
	b.counts(".card, .composer, .talk img, main b", 0)
	b.lacks("main", "Fork", "Model")
	b.fits("workflow-waiting")

	b.click("Send the signal")
	b.write("dialog [name=value]", `"intact"`)
	b.click("Send it")
	b.click("Post a result")
	b.write("dialog [name=result]", `"R-7"`)
	b.click("Post it")
	b.sees(".title", "Done")
	b.sees(".message", "9007199254740993 intact R-7")
	b.counts(".title button:not([aria-disabled])", 0)
}

func TestASignalIsNotSentForAWaitThatIsOver(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, open), newTab(t)
	s.cast("returns", "o", `{"number": 1}`)
	b.open(s.url + "#/agents/o")
	b.click("Send the signal")
	b.write("dialog [name=value]", `"late"`)
	must(0, s.rt.Signal(t.Context(), "o", "parcel arrived", "first"))
	b.sees(".outside", "The result of pay_back")
	b.click("Send it")
	b.sees("dialog", "That wait is over")
	b.hasValue("dialog [name=value]", `"late"`)
	if kept := s.state("o").Signals; len(kept) > 0 {
		t.Errorf("the run keeps %v", kept)
	}
}

func TestAHeldWorkflowAndAFailingCompensationGetCards(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, open), newTab(t)
	s.isBroken.Store(true)
	s.call("returns", "o", `{"number": 1}`)
	b.open(s.url)
	b.sees(cardOf("o"), "Held workflow", hostile)
	b.sees("#agents tr", "Workflow", "Held")
	b.clickIn(cardOf("o"), "Resume")
	s.isBroken.Store(false)
	b.sees("#agents tr", `for the signal "parcel arrived"`)
	b.counts(openCards, 0)

	must(0, s.rt.Cancel(t.Context(), "o"))
	b.sees(openCards, "Compensation", "void label keeps failing", "the carrier has no such label")
	b.fits("workflow-cards")
	b.clickIn(openCards, "Try it again")
	b.sees(".card.settled", "Let run again")
	b.clickIn(openCards, "Give it up")
	b.sees(".card.settled", "Given up")
	b.sees("#agents tr", "Cancelled")
}

func TestAScheduleIsAddedPausedRunAndRemoved(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, server.Options{Token: "t"}), newTab(t)
	// With a token and something that needs attention, the top bar is at its fullest.
	s.call("flaky", "c", "Hello")
	b.open(s.url + "#token=t/schedules")
	b.click("Add a schedule")
	b.write("dialog [name=name]", "digest")
	b.write("dialog [name=agent]", "echo")
	b.write("dialog [name=message]", "<b>Write it.</b>")
	b.write("dialog [name=cron]", "0 9 1 1")
	b.write("dialog [name=time_zone]", "Europe/Berlin")
	b.click("Add it")
	b.sees("dialog .failure", "Cron")
	b.write("dialog [name=cron]", " *")
	b.click("Add it")
	b.sees(".card", "Active", "-01-01 09:00:00 +01:00", "<b>Write it.</b>")

	s.loseAnswers()
	b.click("Run now")
	b.click("Run it")
	b.sees("dialog .failure", "safe to try again")
	s.clearFront()
	b.click("Run it")
	b.sees("body", "Stored: a message to")
	if fired := must(s.rt.Schedule(t.Context(), "digest")).Counts.Fired; fired != 1 {
		t.Errorf("it fired %d times", fired)
	}
	b.sees(".card", "by hand", "1 fired")
	b.fits("schedules")
	b.click("Pause")
	b.sees(".card", "Paused")

	b.click("Remove")
	must(0, s.rt.RemoveSchedule(t.Context(), "digest"))
	other := schedule.Schedule{Name: "digest", Cron: "@yearly", Agent: "echo", Message: "Another."}
	must(s.rt.AddSchedule(t.Context(), other))
	b.click("Remove it")
	b.sees("dialog", "has changed since you looked")
	b.click("Close")
	b.sees(".card", "Another.")
	b.click("Remove")
	b.click("Remove it")
	b.sees("main", "No schedules yet")
}

func TestAScheduleShowsTheRunThatHoldsItUp(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, open), newTab(t)
	sweep := schedule.Schedule{Name: "sweep", Every: time.Second, Agent: "returns", Message: `{"number": 1}`}
	must(s.rt.AddSchedule(t.Context(), sweep))
	b.open(s.url + "#/schedules")
	b.sees(".card", "1 fired", "Has held up")
}

func TestSchedulesAreShownAPageAtATime(t *testing.T) {
	t.Parallel()
	s, b := newShop(t, open), newTab(t)
	for i := range 26 {
		name := fmt.Sprintf("reminder-%02d", i)
		yearly := schedule.Schedule{Name: name, Cron: "@yearly", Agent: "echo", Message: "Hi"}
		must(s.rt.AddSchedule(t.Context(), yearly))
	}
	b.open(s.url + "#/schedules")
	b.counts(".card", 25)
	b.click("Older")
	b.counts(".card", 1)
	b.sees(".card", "reminder-00")
	b.write("input[type=search]", "DER-1")
	b.counts(".card", 10)
}

func TestAStepWhoseResultCannotBeStoredAsksForOne(t *testing.T) {
	t.Parallel()
	printing := workflow.New("printing", func(w *workflow.Context, _ order) (any, error) {
		return workflow.Step(w, "print label", func(context.Context) (any, error) { return make(chan int), nil })
	})
	config := legion.Config{Store: memory.New(), Workflows: []workflow.Definition{printing}}
	s, b := newAppWith(t, open, config), newTab(t)
	s.call("printing", "o", `{"number": 1}`)
	b.open(s.url)
	b.sees(openCards, "Result needed", "print label took effect")
	b.write("[name=result]", `"L-7"`)
	b.clickIn(openCards, "It took effect")
	b.sees("#agents tr", "Done")
}
