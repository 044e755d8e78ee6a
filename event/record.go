package event

// CallRecord is what a model is told of a call whose own messages it does not see, so that it does not make the call
// again. A record with no Tool stands for a request of the user's that was cancelled or abandoned.
type CallRecord struct {
	// Agent names the sub-agent that made the call, if one did.
	Agent string `json:"agent,omitempty"`
	// Tool is the name of the tool.
	Tool string `json:"tool,omitempty"`
	// Arguments holds the call's arguments, or the user's request, shortened. It is empty in a record that only counts.
	Arguments string `json:"arguments,omitempty"`
	// Fate is what became of the call.
	Fate Fate `json:"fate"`
	// Times is how many calls the record stands for.
	Times int `json:"times"`
	// ReadOnly reports that the call itself changes nothing.
	ReadOnly bool `json:"read_only,omitempty"`
}

// Fate is what became of a call, or of a request.
type Fate string

// The fates.
const (
	// FateDone is a call that was carried out.
	FateDone Fate = "done"
	// FateFailed is a call that answered with an error.
	FateFailed Fate = "failed"
	// FateNotDone is a call that is proved to have done nothing.
	FateNotDone Fate = "not_done"
	// FateUnknown is a call that may have taken effect.
	FateUnknown Fate = "unknown"
	// FateStarted is a call that became a background task.
	FateStarted Fate = "started"
	// FateUndone is a workflow that was cancelled, and whose compensations have run.
	FateUndone Fate = "undone"
	// FateCancelled is a request whose turn was cancelled.
	FateCancelled Fate = "cancelled"
	// FateAbandoned is a request whose turn failed, and was then abandoned.
	FateAbandoned Fate = "abandoned"
)
