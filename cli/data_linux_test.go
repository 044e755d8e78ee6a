package cli_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/processtest"
)

func TestEraseAsksAtATerminal(t *testing.T) {
	r := newRig(t)
	id := decode[outcome](r.run(6, asAnn("run", "support", "call flaky {}", "--json")...)).AgentID
	contains(t, r.atTerminal(2, "\n", nil, asAnn("erase")...), id, "may have taken effect", "flaky", "[y/N]")
	r.hasStatus(id, legion.Waiting)
	contains(t, r.atTerminal(0, "y\n", nil, asAnn("erase")...), "[y/N]", "Erased")
	r.run(3, "show", id)
}

func TestAnErasureThatIsKilledIsFinishedByTheNext(t *testing.T) {
	r := newRig(t)
	r.configure("lease: 1h") // No renewal holds the file when the process is stopped.
	running, owner := r.spawn(asAnn("run", "support", "hold private words", "--id", "running")...)
	receive(t, r.held)
	r.run(6, asAnn("run", "support", `call flaky {"note":"private words"}`, "--id", "in-doubt")...)
	// While its process is stopped, the first conversation keeps the erasure from ending.
	processtest.Freeze(t, owner)
	killed, process := r.spawn(asAnn("erase", "--yes")...)
	killed.err.Await(t, "erasing the record of a call")
	r.must(process.Kill())
	killed.exits(bySignal)

	r.must(owner.Signal(syscall.SIGCONT))
	r.run(0, asAnn("erase", "--yes")...).shows("running~")
	receive(t, running.code)
	r.run(0, "ls", "--json").prints("[]\n")
	if strings.Contains(r.read("legion.db"), "private words") {
		t.Error("the file still has the text")
	}
}
