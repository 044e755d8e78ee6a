package event

import (
	"encoding/json"
	"time"
)

// SignalReceived says that a signal has come. It is in the root's journal, and is kept until a wait takes it.
type SignalReceived struct {
	// ID tells the signal from the root's others. It is the number of this entry.
	ID int64 `json:"id"`
	// Name is the name that a wait asks for.
	Name string `json:"name"`
	// Value is the JSON that came with it.
	Value json.RawMessage `json:"value"`
	// To is the id of the only descendant that may take it. If it is empty, any agent of the run may.
	To string `json:"to,omitempty"`
	// By is who sent it, if they gave a name.
	By string `json:"by,omitempty"`
	// At is when it was accepted.
	At time.Time `json:"at"`
}

// Type returns "signal_received".
func (*SignalReceived) Type() string { return "signal_received" }

// SignalTaken says that a wait has taken a signal, whose value is in that call's [CallEnded].
type SignalTaken struct {
	// ID is that of the [SignalReceived].
	ID int64 `json:"id"`
	// AgentID is the agent that waited: the root or a descendant.
	AgentID string `json:"agent_id"`
	// Call is the id of its call.
	Call string `json:"call"`
}

// Type returns "signal_taken".
func (*SignalTaken) Type() string { return "signal_taken" }
