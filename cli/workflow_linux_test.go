package cli_test

import "testing"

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
