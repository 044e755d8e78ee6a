package event

// CallRecord is what a model is told of a call whose own messages it does not
// see, so that it does not make the call again. One with no Tool stands for a
// request of the user's that was given up.
type CallRecord struct {
	// Agent names the sub-agent that made the call, if one did.
	Agent string `json:"agent,omitempty"`
	Tool  string `json:"tool,omitempty"`
	// Arguments is shortened. It is empty in a record that only counts calls.
	Arguments string `json:"arguments,omitempty"`
	Fate      Fate   `json:"fate"`
	Times     int    `json:"times"`
	ReadOnly  bool   `json:"read_only,omitempty"`
}

// Fate is what became of a call, or of a request.
type Fate string

// The fates.
const (
	FateDone    Fate = "done"
	FateFailed  Fate = "failed"
	FateNotDone Fate = "not_done"
	FateUnknown Fate = "unknown"
	// FateStarted is a call that became a background task.
	FateStarted Fate = "started"
	// FateCancelled and FateAbandoned are those of a request.
	FateCancelled Fate = "cancelled"
	FateAbandoned Fate = "abandoned"
)
