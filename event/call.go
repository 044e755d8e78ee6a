package event

import (
	"encoding/json"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/outcome"
)

// CallMade is a call made by a snippet: of a tool, or of sleep when Sleep is set.
type CallMade struct {
	// Call is the snippet's id and the call's position in it, as in "3.1.7".
	Call      string          `json:"call"`
	Snippet   string          `json:"snippet"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Sleep     bool            `json:"sleep,omitempty"`
}

// CallStarted is the marker that is committed before each attempt at a call that
// is not read-only. Format version 1 wrote one only for at-most-once calls.
type CallStarted struct {
	Call     string    `json:"call"`
	Deadline time.Time `json:"deadline"`
	// Repeats is set if the call repeats an earlier one, whose idempotency key it then has.
	Repeats KeptKey `json:"repeats,omitzero"`
}

// KeptKey is the idempotency key of a call that may have acted although its model got no
// result. If a model makes the same call again, that gets the key, and a receiver
// that deduplicates acts once.
type KeptKey struct {
	// Signature is a digest of the call's tool and arguments.
	Signature string `json:"signature"`
	Key       string `json:"key"`
	// Unanswered reports that the call had no answer, so that a repeat is a resend.
	Unanswered bool `json:"unanswered,omitempty"`
	// Until is when it expires. If zero, it does so with the turn, unless that is given up.
	Until time.Time `json:"until,omitzero"`
}

// KeyTaken reports that a sub-agent's call has one of the keys that this agent kept.
type KeyTaken struct{ KeptKey }

// AttemptFailed ends an attempt at a call that is to be tried again.
type AttemptFailed struct {
	Call    string       `json:"call"`
	Error   string       `json:"error"`
	Outcome outcome.Kind `json:"outcome"`
	// Handover reports that a shutdown cut the attempt short, so that it does not count.
	Handover bool `json:"handover,omitempty"`
}

// CallReset lifts the marker of a call that was interrupted and is known to have had no effect.
type CallReset struct {
	Call string `json:"call"`
}

// CallEnded is a call's result: an error if Error is set, and otherwise its output.
type CallEnded struct {
	Call string `json:"call"`
	agent.Output
	Error string `json:"error,omitempty"`
	// Outcome says, of a tool's call with an error, what is known of its effect.
	Outcome outcome.Kind `json:"outcome,omitempty"`
	// Usage is what a sub-agent and its descendants spent, Calls what they did, and Keys what they kept.
	Usage agent.Usage  `json:"usage,omitzero"`
	Calls []CallRecord `json:"calls,omitempty"`
	Keys  []KeptKey    `json:"keys,omitempty"`
	// Set and Unset are the variables that a snippet changed.
	Set   map[string]json.RawMessage `json:"set,omitempty"`
	Unset []string                   `json:"unset,omitempty"`
	// Final is the turn's result, from a snippet that was to end the turn.
	Final json.RawMessage `json:"final,omitempty"`
}

// ChildStarted hands a call to a new sub-agent.
type ChildStarted struct {
	Call    string `json:"call"`
	AgentID string `json:"agent_id"`
}

// TaskStarted answers a call with its task id, and lets it go on in the background.
type TaskStarted struct {
	Call string `json:"call"`
	Tool string `json:"tool"`
}

// TaskLost clears a background task that will have no result.
type TaskLost struct {
	Call   string `json:"call"`
	Reason string `json:"reason"`
	// Repeatable reports that the tool is safe to repeat, so that the call is not left in doubt.
	Repeatable bool `json:"repeatable,omitempty"`
}

// WaitStarted stops a call until its request is settled.
type WaitStarted struct {
	Call    string         `json:"call"`
	Request string         `json:"request"`
	Kind    agent.WaitKind `json:"kind"`
	Tool    string         `json:"tool"`
	Reason  string         `json:"reason,omitempty"`
	// Arguments are those that the tool gets, if checking them mended what was written.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Until is when a timer fires, an approval is denied, or the reconciler is asked.
	Until time.Time `json:"until,omitzero"`
}

// Decision is how a request was settled.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Deny    Decision = "deny"
	Answer  Decision = "answer"
	// Done, Retry and Fail settle a call in doubt.
	Done  Decision = "done"
	Retry Decision = "retry"
	Fail  Decision = "fail"
	// Resend is the runtime's own: the call runs again because its tool is safe
	// to repeat. Unlike Retry, it does not say that the call had no effect.
	Resend Decision = "resend"
)

// Settles returns the kind of wait that d applies to.
func (d Decision) Settles() agent.WaitKind {
	switch d {
	case Approve, Deny:
		return agent.WaitApproval
	case Answer:
		return agent.WaitQuestion
	default:
		return agent.WaitInDoubt
	}
}

// WaitEnded records who settled a request, and why.
type WaitEnded struct {
	Call     string   `json:"call"`
	Request  string   `json:"request"`
	Decision Decision `json:"decision"`
	By       string   `json:"by,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// Reconciled is a reconciler's answer that left a call in doubt.
type Reconciled struct {
	Call   string              `json:"call"`
	Status agent.VerdictStatus `json:"status"`
	Error  string              `json:"error,omitempty"`
	// Until is when it is asked again, if ever.
	Until time.Time `json:"until,omitzero"`
}

func (*CallMade) Type() string      { return "call_made" }
func (*CallStarted) Type() string   { return "call_started" }
func (*AttemptFailed) Type() string { return "attempt_failed" }
func (*KeyTaken) Type() string      { return "key_taken" }
func (*CallReset) Type() string     { return "call_reset" }
func (*CallEnded) Type() string     { return "call_ended" }
func (*ChildStarted) Type() string  { return "child_started" }
func (*TaskStarted) Type() string   { return "task_started" }
func (*TaskLost) Type() string      { return "task_lost" }
func (*WaitStarted) Type() string   { return "wait_started" }
func (*WaitEnded) Type() string     { return "wait_ended" }
func (*Reconciled) Type() string    { return "reconciled" }
