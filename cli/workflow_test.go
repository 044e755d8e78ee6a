package cli_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/workflow"
)

type order struct {
	ID string `json:"id"`
}

type parcel struct {
	Weight int `json:"weight,omitempty"`
}

// returnsDesk is a rig whose app has the workflows returns, and batch, which runs that as its child.
type returnsDesk struct {
	*rig
	// isChanged renames a step, so that the code no longer fits a run that has passed it.
	isChanged     atomic.Bool
	carrierIsDown atomic.Bool
	labels, voids atomic.Int64
}

func newReturnsDesk(t *testing.T) *returnsDesk {
	d := &returnsDesk{rig: newRig(t)}
	d.serving("")
	returns := workflow.New("returns", d.takeBack)
	batch := workflow.New("batch", func(w *workflow.Context, o order) (string, error) {
		return workflow.Child(w, returns, o)
	})
	d.app.Workflows = []workflow.Definition{returns, batch}
	return d
}

var refundLater = agent.Func("refund", "", func(context.Context, order) (string, error) { return "", nil },
	agent.Later(), agent.AtLeastOnce())

func (d *returnsDesk) takeBack(w *workflow.Context, o order) (string, error) {
	step := "print label"
	if d.isChanged.Load() {
		step = "print sticker"
	}
	printLabel := func(context.Context) (int64, error) { return d.labels.Add(1), nil }
	if _, err := workflow.Step(w, step, printLabel); err != nil {
		return "", err
	}
	w.OnFailure("void label", d.voidLabel, agent.AtLeastOnce(), agent.Retry(agent.RetryPolicy{Attempts: 1}))
	if _, err := workflow.Receive[parcel](w, "parcel arrived", 14*24*time.Hour); err != nil {
		return "", err
	}
	return workflow.Call[string](w, refundLater, o)
}

func (d *returnsDesk) voidLabel(context.Context) error {
	if d.carrierIsDown.Load() {
		return errors.New("the carrier is down")
	}
	d.voids.Add(1)
	return nil
}

// awaitingParcel leaves a run of returns waiting for its signal.
func (d *returnsDesk) awaitingParcel(id string) *command {
	d.Helper()
	return d.run(6, "run", "returns", `{"id": "1017"}`, "--id", id)
}

// awaitingRefund leaves a run of returns waiting for a result, and returns that call's key.
func (d *returnsDesk) awaitingRefund(id string) string {
	d.Helper()
	d.awaitingParcel(id)
	return decode[outcome](d.run(6, "signal", id, "parcel arrived", "{}", "--json")).Pending[0].Key
}

// withoutWorkflows runs commands from a program that does not define them.
func (d *returnsDesk) withoutWorkflows(commands func()) {
	workflows := d.app.Workflows
	d.app.Workflows = nil
	commands()
	d.app.Workflows = workflows
}

func (c *command) neverMentions(part string) *command {
	c.Helper()
	if all := c.out.String() + c.err.String(); strings.Contains(all, part) {
		c.Errorf("%q mentions %q in:\n%s", c.args, part, all)
	}
	return c
}

func TestAWorkflowSaysWhatItWaitsForUntilItIsDone(t *testing.T) {
	d := newReturnsDesk(t)
	d.run(2, "run", "returns", "{id: 1017}").says("not valid JSON", "single quotes")
	d.hasOnly("legion.yaml")

	const sendIt = "shop signal o-1 'parcel arrived' JSON\n"
	d.awaitingParcel("o-1").shows("o-1 is waiting.", `the signal "parcel arrived"`, "It times out at", sendIt).quietly()
	d.awaitingParcel("o-1").shows(sendIt)
	d.run(0, "ls").shows("o-1", "returns (workflow)", "waiting", `for the signal "parcel arrived"`)
	d.run(0, "show", "o-1").shows("workflow returns", "input", `{"id":"1017"}`, "✓ print label 1", sendIt)
	d.run(6, "rm", "o-1").says("compensations would never run", "shop cancel o-1", "shop rm o-1 --force")
	d.run(0, "__complete", "signal", "o-1", "").shows("parcel arrived\n")

	waiting := d.run(6, "signal", "o-1", "parcel arrived", `{"weight": 2}`, "--by", "ann")
	key := d.state("o-1").Pending[0].Key
	waiting.shows("refund waits for another system", "shop complete "+key+" --result JSON", "--error TEXT")
	d.run(0, "__complete", "complete", "").shows(key + "\trefund of o-1\n")

	tail := d.start("", "tail", "o-1")
	d.run(0, "complete", key, "--result", `"R-1"`).prints("R-1\n").quietly()
	tail.exits(0).shows("▶ started", "✓ print label", `signal "parcel arrived" sent by ann`, "■ done R-1")
	d.run(0, "ls", "--ended", "done").shows("o-1", "done")
	d.run(0, "ls", "--ended", "failed").prints("")
	d.run(0, "show", "o-1").shows("status   done", "✓ refund R-1", "result\n  R-1")
	d.run(0, "show", "o-1", "--steps").shows("STEP", "print label", `signal "parcel arrived"`).neverMentions("TURN")
	if n := d.labels.Load(); n != 1 {
		t.Errorf("%d labels were printed", n)
	}
}

func TestNothingOffersToResumeAWorkflowThatHasEnded(t *testing.T) {
	d := newReturnsDesk(t)
	d.run(1, "complete", d.awaitingRefund("o-1"), "--error", "no such card").
		says("workflow o-1 failed", "no such card", "final").neverMentions("resume")
	again := decode[outcome](d.run(1, "run", "returns", `{"id":"1017"}`, "--id", "o-1", "--json"))
	if again.Status != legion.Failed || len(again.Next) > 0 || d.voids.Load() != 1 {
		t.Errorf("after %d voids, the same start gives %+v", d.voids.Load(), again)
	}
	d.run(0, "show", "o-1").shows("status   failed", "no such card", "✓ undo: void label").neverMentions("resume")
	d.run(0, "ls", "--ended", "failed").shows("o-1", "failed", "no such card")
	for _, verb := range []string{"resume", "recover", "cancel"} {
		d.run(5, verb, "o-1").says("workflow o-1 failed", "final").neverMentions("Next")
	}
	d.run(5, "signal", "o-1", "parcel arrived").says("has ended")
	d.run(0, "rm", "o-1")
}

func TestRecoverAllFinishesWorkflows(t *testing.T) {
	d := newReturnsDesk(t)
	began := make(chan struct{}, 1)
	var hasCrashed atomic.Bool
	check := func(ctx context.Context) error {
		if hasCrashed.Swap(true) {
			return errors.New("out of stock")
		}
		began <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}
	d.app.Workflows = []workflow.Definition{workflow.New("stock", func(w *workflow.Context, _ order) (string, error) {
		return "", workflow.Do(w, "check", check, agent.ReadOnly(), agent.Retry(agent.RetryPolicy{Attempts: 1}))
	})}
	run := d.start("", "run", "stock", `{"id":"1"}`, "--id", "s-1")
	receive(t, began)
	run.interrupt()
	run.exits(1).says("shop recover s-1")
	d.run(1, "recover", "--all").shows("s-1", "failed", "out of stock").neverMentions("resume")
}

func TestAHeldWorkflowSaysWhyAndWhatToDo(t *testing.T) {
	d := newReturnsDesk(t)
	d.awaitingParcel("o-1")
	d.run(6, "run", "batch", `{"id":"1018"}`, "--id", "b-1")
	d.isChanged.Store(true)
	d.run(1, "signal", "o-1", "parcel arrived", "{}").
		says("o-1 is held", `"print sticker"`, "Fix the code", "Next: shop resume o-1").neverMentions("WARN")
	d.run(0, "ls", "--status", "held").shows("o-1", "held", `"print label"`).neverMentions("b-1")
	d.run(0, "show", "o-1").shows("status   held", `"print sticker"`, "Next: shop resume o-1").
		neverMentions("passes over")
	d.run(1, "cancel", "b-1").says("The cancel is stored", "b-1 cannot go on, since returns-", "shop resume b-1")

	d.isChanged.Store(false)
	d.run(6, "resume", "o-1").shows("refund waits")
	d.run(1, "resume", "b-1").says("workflow b-1 was cancelled")
}

func TestCancellingAWorkflowRunsItsCompensations(t *testing.T) {
	d := newReturnsDesk(t)
	d.awaitingParcel("o-1")
	d.run(0, "cancel", "o-1", "--reason", "kept it").shows("Cancelled workflow o-1", "compensations", "kept it")
	d.run(0, "ls", "--ended", "cancelled").shows("o-1", "cancelled", "kept it")

	d.awaitingParcel("o-2")
	d.withoutWorkflows(func() {
		d.run(0, "cancel", "o-2").shows("once its compensations have run", "defines the workflow")
		d.run(7, "resume", "o-2").says(`a run of workflow "returns"`)
	})
	d.carrierIsDown.Store(true)
	d.run(6, "cancel", "o-2").says("ends only once").
		shows("The compensation void label keeps failing", "Cause: the carrier is down", "undone it by hand").
		neverMentions("idempotency key")
	d.run(0, "show", "o-2").shows("cancel   under way", "undo: void label")
	d.carrierIsDown.Store(false)
	d.run(1, "resolve", "o-2", "--request", d.state("o-2").Pending[0].ID, "--retry").says("workflow o-2 was cancelled")
	if n := d.voids.Load(); n != 2 {
		t.Errorf("%d labels were voided", n)
	}
}

func TestAnAppRunsItsWorkflowsWhereverItsConfigurationComesFrom(t *testing.T) {
	for _, from := range []string{"a file", "no file", "Config"} {
		t.Run(from, func(t *testing.T) {
			r := newRig(t)
			r.serving("")
			reviewer := &agent.Agent{Name: "reviewer", Model: agenttest.Script(agenttest.Say("Looks fine."))}
			review := workflow.New("review", func(w *workflow.Context, claim string) (string, error) {
				return workflow.Ask[string](w, reviewer, claim)
			})
			agents, workflows := []*agent.Agent{reviewer}, []workflow.Definition{review}
			r.app.Agents, r.app.Workflows = agents, workflows
			switch from {
			case "no file":
				r.must(os.Remove("legion.yaml"))
			case "Config":
				r.app = cli.App{Name: "shop", Config: func(context.Context) (legion.Config, error) {
					return legion.Config{Store: sqlite.New("own.db"), Agents: agents, Workflows: workflows}, nil
				}}
			}
			r.run(0, "check").shows("Workflows: review")
			r.run(0, "__complete", "run", "revie").shows("reviewer\n", "review\n")
			// The script has one reply, so the second run can only have attached to the first.
			r.run(0, "run", "review", "It broke.", "--id", "claim-1").prints("Looks fine.\n")
			r.run(0, "run", "review", "It broke.", "--id", "claim-1").prints("Looks fine.\n")
			r.run(2, "run", "review", "It is late.", "--id", "claim-1").says("claim-1")
		})
	}
}

func TestAStepThatTookEffectIsNotCalledDoubtful(t *testing.T) {
	r := newRig(t)
	r.serving("")
	printing := workflow.New("printing", func(w *workflow.Context, _ order) (any, error) {
		return workflow.Step(w, "print label", func(context.Context) (any, error) { return make(chan int), nil })
	})
	r.app.Workflows = []workflow.Definition{printing}
	r.run(6, "run", "printing", `{"id": "1017"}`, "--id", "o").
		shows("print label took effect, but its result cannot be used", "Undo it by hand before").
		neverMentions("may or may not")
	r.run(0, "resolve", "o", "--request", r.state("o").Pending[0].ID, "--result", `"L-7"`).prints("L-7\n")
}
