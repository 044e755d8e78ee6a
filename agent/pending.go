package agent

import (
	"encoding/json"
	"time"
)

// Pending is a request that a run waits on.
type Pending struct {
	// ID names the request when it is settled. A call that waits twice has two.
	ID   string   `json:"id"`
	Kind WaitKind `json:"kind"`
	// AgentID is the agent that made the call: the root or a sub-agent.
	AgentID string `json:"agent_id"`
	Tool    string `json:"tool"`
	// Arguments are the call's. Those of a question are {"question": "…"}.
	Arguments json.RawMessage `json:"arguments"`
	// Key is the call's idempotency key, by which one in doubt can be looked up.
	Key string `json:"key"`
	// Reason says why a call is in doubt.
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	// Until is when a timer fires, an approval is denied, or the reconciler is asked again.
	Until time.Time `json:"until,omitzero"`
}

// WaitKind is what a call waits for.
type WaitKind string

// The kinds of wait.
const (
	WaitApproval WaitKind = "approval"
	WaitQuestion WaitKind = "question"
	WaitTimer    WaitKind = "timer"
	WaitInDoubt  WaitKind = "in_doubt"
)
