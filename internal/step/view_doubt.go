package step

// DoubtfulCall is a call that may have taken effect, and has no outcome.
type DoubtfulCall struct {
	AgentID, Tool, Key string
}

// DoubtfulCalls returns those that wait for a person, and those that would if the run stopped now.
func (r *Run) DoubtfulCalls() (calls []DoubtfulCall) {
	for _, n := range r.nodes {
		for _, c := range inOrder(n.calls) {
			if c.inDoubt() || c.mayHaveRun() || c.mayHaveRunUnmarked() {
				calls = append(calls, DoubtfulCall{AgentID: n.id, Tool: c.tool, Key: c.idempotencyKey()})
			}
		}
	}
	return calls
}
