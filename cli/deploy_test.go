package cli_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/delivery"
)

// deploy rewrites legion.yaml. It takes old and new texts in turn.
func (r *rig) deploy(changes ...string) {
	r.write("legion.yaml", strings.NewReplacer(changes...).Replace(r.read("legion.yaml")))
}

func TestCheckOpenRunsFailsIfARunWouldBeStranded(t *testing.T) {
	r := newRig(t)
	r.serving("")
	r.waiting("a", "call pay {}")
	r.waiting("b", "call pay {}")
	r.run(0, "run", "support", "hi", "--id", "idle")
	r.run(0, "check", "--open-runs").shows("No open run would be stranded or changed.")

	r.deploy("pay, report", "report")
	r.run(0, "check")
	r.run(1, "check", "--open-runs").says("2 open runs would be stranded", "aliases").shows(
		"Would be stranded:\n", `a call of "pay" is open`, "\n    a, b\n")
	report := decode[struct {
		OpenRuns []legion.OpenRunCheck `json:"open_runs"`
	}](r.run(1, "check", "--open-runs", "--json"))
	const found = ` support [a call of "pay" is open, and there is no such tool or alias] [tool pay no longer offered]}`
	if got, want := fmt.Sprint(report.OpenRuns), "[{a"+found+" {b"+found+"]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCheckOpenRunsNamesASignalThatIsAwaitedAndNoLongerListed(t *testing.T) {
	r := newRig(t)
	r.serving("")
	r.deploy("ask_human: true", "signals: [paid]")
	r.waiting("a", `call wait_for {"signal":"paid"}`)
	r.deploy("[paid]", "[payment]")
	r.run(1, "check", "--open-runs").shows(`it waits for the signal "paid", which is no longer listed`)
	r.run(0, "signal", "a", "paid", "41").shows("41")
}

func TestCheckOpenRunsPassesChangesThatStrandNothing(t *testing.T) {
	r := newRig(t)
	r.serving("tools: {charge: {http: 'http://127.0.0.1:1', approval: true, guarantee: at_most_once}}")
	r.deploy("pay, report", "charge, report")
	r.waiting("c", "call charge {}")

	r.deploy("ask_human: true", "ask_human: true, instructions: Be kind.")
	r.run(0, "check", "--open-runs").shows("Would go on, with changes:\n  instructions changed\n    c\n")
	r.deploy("charge, report", "bill, report", "charge: {", "bill: {aliases: [charge], ")
	r.run(0, "check", "--open-runs").shows("Would go on, with changes:", "tool charge renamed to bill")
}

func TestAGateDoesNotPassOnAStoreThatDoesNotExist(t *testing.T) {
	r := newRig(t)
	r.serving("")
	for _, gate := range []string{"check --open-runs", "replay --open", "replay --latest 5"} {
		r.run(3, strings.Fields(gate)...).says("is not set up yet", "--store").neverMentions("No open run")
	}
	r.hasOnly("legion.yaml")
	r.run(0, "migrate")
	r.run(0, "check", "--open-runs", "--json").shows(`"open_runs":[]`)
}

func TestCancelWithATurnEndsNoOther(t *testing.T) {
	r := newRig(t)
	r.run(0, "run", "support", "hi", "--id", "c")
	r.waiting("c", "call pay {}")
	r.run(5, "cancel", "c", "--turn", "1")
	r.run(5, "cancel", "c", "--turn", "3", "--detach")
	r.run(2, "cancel", "c", "--turn", "0")
	r.hasStatus("c", legion.Waiting)
	r.run(0, "cancel", "c", "--turn", "2").prints("Cancelled turn 2 of c.\n")
	r.hasStatus("c", legion.Idle)
}

func TestShowPrintsEachDefinitionBeforeItsReplies(t *testing.T) {
	r := newRig(t)
	r.deploy("ask_human: true", "instructions: Be brief.")
	r.run(0, "run", "support", "one", "--id", "c")
	if shown := r.run(0, "show", "c").out.String(); strings.Contains(shown, "definition") {
		t.Errorf("a definition that never changed is shown:\n%s", shown)
	}
	r.run(0, "show", "c", "--full").shows("definition\n", "instructions\n    Be brief.\n", "echo: one")

	long := strings.Repeat("Be kind. ", 30) + "Sign off."
	r.deploy("Be brief.", long)
	r.run(0, "run", "support", "two", "--id", "c")
	short := r.run(0, "show", "c").shows(
		"definition\n", "model fake:m", "tools ", "whoami", "instructions Be brief.", "echo: one",
		"definition: instructions changed\n", "instructions Be kind.", "echo: two")
	if strings.Contains(short.out.String(), "Sign off.") {
		t.Errorf("long instructions are shown whole:\n%s", short.out)
	}
	r.run(0, "show", "c", "--full").shows("echo: one", "definition: instructions changed\n", long, "echo: two")
}

func TestLsAndShowSayWhyARunIsStalled(t *testing.T) {
	const why = "no live process defines the agent support, so what was sent to it waits"
	r := newRig(t)
	request := r.waiting("c", "call pay {}")
	r.run(0, "ls").shows("c", "waiting", "1 request")
	r.run(0, "approve", "c", "--request", request, "--detach")
	r.run(0, "ls").shows("c", "support", why)
	r.run(0, "show", "c").shows("stalled", why)
}

func TestLsNamesTheToolThatARunWaitsFor(t *testing.T) {
	r := newRig(t)
	r.serving("")
	server, _ := r.spawnServer()
	request := r.waiting("c", "call pay {}")
	server.interrupt()
	server.exits(0)

	r.deploy("pay, report", "report")
	r.start("", "approve", "c", "--request", request).err.Await(t, "run waits for another process")
	r.run(0, "ls", "--stalled").shows(`waiting for a process that has the tool "pay" of agent support`)
}

func TestDeliveriesListsTheStalledOnes(t *testing.T) {
	r := newRig(t)
	r.app.Channels = []delivery.Channel{{Name: "ops", Send: func(_ context.Context, m delivery.Message) error {
		if m.AgentID == "rejected" {
			return delivery.Reject(errors.New("mailbox full"))
		}
		return agent.TryLater(errors.New("too busy"), time.Hour)
	}}}
	r.deploy("ask_human: true", "deliver_to: ops", "1ms", "1m")
	r.run(0, "run", "support", "hi", "--id", "rejected")
	r.run(0, "run", "support", "hi", "--id", "postponed")
	r.run(0, "deliveries", "--stalled").shows("postponed", "pending", "no live process has the channel ops")
	if got := decode[[]legion.Delivery](r.run(0, "deliveries", "--stalled", "--json")); len(got) != 1 {
		t.Errorf("got %+v, want only the open one", got)
	}
}
