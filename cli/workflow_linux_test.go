package cli_test

import (
	"context"
	"testing"

	"github.com/legion-go/legion/workflow"
)

func TestAWorkflowIsNarratedAtATerminal(t *testing.T) {
	d := newReturnsDesk(t)
	t.Setenv("NO_COLOR", "1")
	start := []string{"run", "batch", `{"id":"1017"}`, "--id", "b-1"}
	contains(t, d.atTerminal(6, "", nil, start...), `→ workflow returns {"id":"1017"}`, "│ → print label\n",
		"│ ✓ print label 1\n", `│ … waits for the signal "parcel arrived" until 20`, "b-1 is waiting.")
	contains(t, d.atTerminal(6, "", nil, start...), "b-1 was started before", "b-1 is waiting.")

	d.isChanged.Store(true)
	contains(t, d.atTerminal(1, "", nil, "signal", "b-1", "parcel arrived", "{}"),
		`• signal "parcel arrived" sent`, "│ ! held: the code no longer fits")
	d.isChanged.Store(false)
	contains(t, d.atTerminal(6, "", nil, "resume", "b-1"),
		`│ ✓ signal "parcel arrived" {}`, "│ … refund waits for its result")
	contains(t, d.atTerminal(1, "", nil, "complete", d.state("b-1").Pending[0].Key, "--error", "no such card"),
		"│ ✗ refund no such card", "│ ← undo: void label", "│ ✓ undo: void label", "workflow b-1 failed")

	contains(t, d.atTerminal(0, "", nil, "complete", d.awaitingRefund("o-1"), "--result", `"R-1"`),
		"✓ refund R-1\n", "R-1\n", "o-1 · done\n")
}

func TestACommandSaysThatItWaitsForAnotherProcess(t *testing.T) {
	d := newReturnsDesk(t)
	pack := func(ctx context.Context) error {
		d.held <- struct{}{}
		select {
		case <-d.healed:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	d.app.Workflows = []workflow.Definition{workflow.New("pack", func(w *workflow.Context, _ order) (string, error) {
		return "packed", workflow.Do(w, "pack", pack)
	})}
	owner := d.start("", "run", "pack", `{"id":"1"}`, "--id", "p-1")
	receive(t, d.held)
	follower := d.startAtTerminal("", nil, "signal", "p-1", "hurry")
	follower.err.Await(t, "Waiting for the process that runs p-1")
	d.heal()
	owner.exits(0).prints("packed\n")
	follower.exits(0).says("packed")
}
