package cli_test

import (
	"os"
	"os/user"
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

func TestApprove(t *testing.T) {
	r := newRig(t)
	request := r.waiting("c", `call pay {"note":"rent\u202e"}`)
	r.run(6, "run", "support", "never mind", "--id", "c").quietly().shows(
		"c is waiting", "never mind", "pay needs approval", `{"note":"rent\u202e"}`,
		"shop approve c --request "+request+"\n", "shop deny c --request "+request)
	r.run(5, "recover", "c").says("shop approve c --request " + request)

	r.run(2, "approve", "c").says("--request is required", request)
	r.run(2, "approve", "c", "--request", "nonsense").says(request)
	r.run(2, "answer", "c", "yes", "--request", request).says("approve or deny")
	r.run(5, "resolve", "c", "--retry")
	r.hasStatus("c", legion.Waiting)

	r.run(0, "approve", "c", "--request", request, "--reason", "looks right").prints("result: paid\n").
		says("never mind", "pay needs approval", `{"note":"rent\u202e"}`)
	if s := r.state("c"); s.Status != legion.Idle || s.Turn != 2 {
		t.Errorf("got %s after turn %d, want the queued turn over too", s.Status, s.Turn)
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	r.run(0, "tail", "c", "--no-follow").shows("pay: approve by " + me.Username + ": looks right")
	r.run(5, "approve", "c", "--request", request).says("already settled")
}

func TestEveryPrintedCommandWorks(t *testing.T) {
	for _, c := range []struct {
		name, id, message string
		choice            int
		reply             string
	}{
		{"approve", "c", "call pay {}", 0, "paid"},
		{"deny", "c", "call pay {}", 1, "denied"},
		{"in a sub-agent", "c", `call helper {"task":"call pay {}"}`, 0, "paid"},
		{"answer", "c", `call ask_human {"question":"Which?"}`, 0, "TEXT"},
		{"an id like a flag", "-c", `call ask_human {"question":"Which?"}`, 0, "TEXT"},
		{"result", "c", "call flaky {}", 0, "42"},
		{"retry", "-c", "call flaky {}", 1, "second time lucky"},
		{"fail", "c", "call flaky {}", 2, "did not take effect"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			if err := os.Rename("legion.yaml", "mine.yaml"); err != nil {
				t.Fatal(err)
			}
			waits := r.run(6, "run", "support", c.message, "--id="+c.id, "--json", "--config", "mine.yaml", "--store",
				"sqlite:mine.db").quietly()
			r.runLine(0, strings.Replace(decode[outcome](waits).Next[c.choice], "JSON", "42", 1)).shows(c.reply)
		})
	}
}

func TestOneOfTwoApprovalsLeavesTheRunWaiting(t *testing.T) {
	r := newRig(t)
	first := r.waiting("c", "call pay {} & pay {}")
	got := decode[outcome](r.run(6, "deny", "c", "--request", first, "--by", "ann", "--json"))
	if len(got.Pending) != 1 || got.Pending[0].ID == first {
		t.Fatalf("pending: %+v", got.Pending)
	}
	r.runLine(0, got.Next[0])
	r.run(0, "tail", "c", "--no-follow").shows("deny by ann")
}

func TestDecisionsWithoutTheAgent(t *testing.T) {
	r := newRig(t)
	request := r.waiting("a", "call pay {}")
	r.waiting("b", "call pay {}")
	r.write("legion.yaml", "")
	r.run(7, "approve", "a", "--request", request).says("legion/cli", "--detach")
	r.run(0, "approve", "a", "--request", request, "--detach").shows("Another process will carry the run on")
	r.run(0, "cancel", "b").shows("Another process will carry the run on")

	r.configure("")
	r.run(0, "resume", "a").prints("result: paid\n")
	r.run(1, "resume", "b").says("cancelled")
}

func TestCancel(t *testing.T) {
	r := newRig(t)
	r.interrupted("support", "hold", "stopped")
	r.run(1, "run", "support", "fail", "--id", "failed")
	r.waiting("waiting", "call pay {}")
	for _, id := range []string{"stopped", "failed", "waiting"} {
		r.run(0, "cancel", id, "--by", "ann").prints("Cancelled turn 1 of " + id + ".\n").quietly()
		r.hasStatus(id, legion.Idle)
		r.run(5, "cancel", id)
	}

	r.waiting("keyless", "call pay {}")
	r.write("legion.yaml", strings.ReplaceAll(baseConfig, "FAKE_URL", "UNSET_URL"))
	r.run(0, "cancel", "keyless", "--json").shows(`"detached":true`)
}

func TestDoubtOutlivesACancel(t *testing.T) {
	r := newRig(t)
	request := r.waiting("c", "call flaky {}")
	r.run(0, "cancel", "c").
		says("still waiting", "flaky is in doubt", "connection reset", "shop resolve c --request "+request)
	r.run(0, "resolve", "c", "--request", request, "--fail").prints("The decision on c is stored.\n")
	r.hasStatus("c", legion.Idle)
}

func TestRmKeepsACallInDoubtUnlessForced(t *testing.T) {
	r := newRig(t)
	r.waiting("c", "call flaky {}")
	r.run(6, "rm", "c").says("flaky", "shop rm c --force")
	r.run(0, "rm", "c", "--force").prints("Deleted c.\n")
}
