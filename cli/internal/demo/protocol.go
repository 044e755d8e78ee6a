package demo

// job is what the demo tells a worker, as JSON in its last argument.
type job struct {
	Dir, Model string
	Act        int
	// First sends the act's message. The other workers only boot.
	First bool
	// Watched slows each call down, and leaves approvals to a person.
	Watched bool
	// Hold is the call inside which the worker stops, to be killed.
	Hold place
}

// place is a call of a tool about an order.
type place struct{ Tool, Order string }

// signal is what a worker tells the demo, as a line of JSON on its stdout.
// On its stdin it is sent the id of each request to approve.
type signal struct {
	Kind    signalKind
	PID     int     `json:",omitzero"`
	Text    string  `json:",omitzero"`
	Record  record  `json:",omitzero"`
	Request request `json:",omitzero"`
}

type signalKind string

const (
	// booted has the PID.
	booted signalKind = "booted"
	// recorded has a Record that is on disk.
	recorded signalKind = "recorded"
	// snippet has code that the model wrote.
	snippet signalKind = "snippet"
	// holding says that the worker is inside the call that it was to hold.
	holding signalKind = "holding"
	// asking has a Request that is stored and waits for approval.
	asking signalKind = "asking"
	// replied has the reply, and stuck says why there will be none.
	replied signalKind = "replied"
	stuck   signalKind = "stuck"
)

// request is a refund that needs approval.
type request struct {
	ID string
	payment
}
