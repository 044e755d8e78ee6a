package event

import (
	"encoding/json"
	"time"

	"github.com/legion-go/legion/agent"
)

// TurnStarted opens a turn with the message that it answers.
type TurnStarted struct {
	Turn int64 `json:"turn"`
	Message
}

// Message is an item of an inbox's message lane, stored as JSON.
type Message struct {
	Content  string            `json:"content"`
	Images   []agent.Image     `json:"images,omitempty"`
	Files    []agent.File      `json:"files,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// Caller is whose quota the turn counts against.
	Caller string `json:"caller,omitempty"`
	// Trace is the W3C traceparent that the turn's spans hang from.
	Trace string `json:"trace,omitempty"`
	// Task is set when the message is the result of that background call.
	Task string `json:"task,omitempty"`
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes. Only a sub-agent's turn ends as failed: a root's stays open,
// for resume, until a new message abandons it.
const (
	Replied   Outcome = "replied"
	Cancelled Outcome = "cancelled"
	Abandoned Outcome = "abandoned"
	Failed    Outcome = "failed"
)

// TurnEnded closes a turn.
type TurnEnded struct {
	Turn    int64   `json:"turn"`
	Outcome Outcome `json:"outcome"`
	// Result is the reply: a JSON string, or the value that the output schema or a snippet gave.
	Result json.RawMessage `json:"result,omitempty"`
	// Truncated reports that the model's output limit cut Result off.
	Truncated    bool        `json:"truncated,omitempty"`
	Usage        agent.Usage `json:"usage,omitzero"`
	By           string      `json:"by,omitempty"`
	Reason       string      `json:"reason,omitempty"`
	KeepBindings bool        `json:"keep_bindings,omitempty"`
}

// TurnFailed stops a root until it is resumed, cancelled or sent a new message.
type TurnFailed struct {
	Turn  int64  `json:"turn"`
	Error string `json:"error"`
	// Refused reports that a provider will not take the turn's own content.
	// If the turn ends without a resume, later requests leave it out.
	Refused bool `json:"refused,omitempty"`
	// Fallback, if set, is the fallback model that refused it. The others still see the turn.
	Fallback string `json:"fallback,omitempty"`
}

// Resumed lifts a failure or a wait to retry, and renews the turn's allowances.
type Resumed struct{}

// Recovered marks where a process took up an interrupted run.
type Recovered struct {
	// Attempt counts takeovers from dead owners since the last result. It is 0 after a handover.
	Attempt int    `json:"attempt"`
	Process string `json:"process"`
	// Interrupted lists the steps that had no result: call ids, or "model".
	Interrupted []string `json:"interrupted,omitempty"`
}

// Forked follows the entries that a fork copied. Calls still open in them belong to the original.
type Forked struct {
	From string `json:"from"`
	Turn int64  `json:"turn"`
}

// Notice is news for the model, which sees it before its next request.
type Notice struct {
	Text string `json:"text"`
	// Settled and MadeAt are set in the news of a call that had been left in doubt.
	Settled []CallRecord `json:"settled,omitempty"`
	MadeAt  time.Time    `json:"made_at,omitzero"`
}

func (*TurnStarted) Type() string { return "turn_started" }
func (*TurnEnded) Type() string   { return "turn_ended" }
func (*TurnFailed) Type() string  { return "turn_failed" }
func (*Resumed) Type() string     { return "resumed" }
func (*Recovered) Type() string   { return "recovered" }
func (*Forked) Type() string      { return "forked" }
func (*Notice) Type() string      { return "notice" }
