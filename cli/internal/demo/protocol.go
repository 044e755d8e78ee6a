package demo

// job is what the demo tells a worker, as JSON in its last argument.
type job struct {
	Dir   string
	Model string
	// Act is an index of [scenarios].
	Act int
	// First makes the worker send the scenario's message. The other workers only boot.
	First bool
	// Watched slows each call down, and leaves approvals to a person.
	Watched bool
	// BlockIn is the call inside which the worker blocks, so that it can be killed there.
	BlockIn toolCall
}

// toolCall names a call by its tool and the order that it is about.
type toolCall struct{ Tool, Order string }

// report is what a worker tells the demo, as a line of JSON on its stdout.
// In the other direction, its stdin carries the id of each request to approve.
type report struct {
	Kind    reportKind
	PID     int     `json:",omitzero"`
	Text    string  `json:",omitzero"`
	Record  record  `json:",omitzero"`
	Request request `json:",omitzero"`
}

type reportKind string

const (
	// booted is the first report, and has the PID.
	booted reportKind = "booted"
	// recorded has a Record that is on disk.
	recorded reportKind = "recorded"
	// wroteSnippet has the model's code as its Text.
	wroteSnippet reportKind = "snippet"
	// blocked says that the worker is inside the call that its job names.
	blocked reportKind = "blocked"
	// needsApproval has a Request that is stored and waits.
	needsApproval reportKind = "approval"
	// replied has the turn's reply as its Text.
	replied reportKind = "replied"
	// stuck says in its Text why there will be no reply.
	stuck reportKind = "stuck"
)

// request is a refund that needs approval.
type request struct {
	ID string
	payment
}
