package journal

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
	Result       json.RawMessage `json:"result,omitempty"`
	Usage        agent.Usage     `json:"usage,omitzero"`
	By           string          `json:"by,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	KeepBindings bool            `json:"keep_bindings,omitempty"`
}

// TurnFailed stops a root until it is resumed, cancelled or sent a new message.
type TurnFailed struct {
	Turn  int64  `json:"turn"`
	Error string `json:"error"`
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
}

// ModelReplied is a finished model call.
type ModelReplied struct {
	Text      string          `json:"text,omitempty"`
	Calls     []ModelCall     `json:"calls,omitempty"`
	Opaque    json.RawMessage `json:"opaque,omitempty"`
	Usage     agent.Usage     `json:"usage,omitzero"`
	Truncated bool            `json:"truncated,omitempty"`
}

// ModelCall is a tool call in a model's reply.
type ModelCall struct {
	// Call is the turn and the call's position in it, as in "3.1".
	Call string `json:"call"`
	agent.ToolCall
}

// ModelFailed is a model call that will be made again.
type ModelFailed struct {
	Error   string    `json:"error"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Deferred reports that the run is let go until RetryAt.
	Deferred bool `json:"deferred,omitempty"`
	// Budget is set when the request was too long: the size in bytes that the turn's next ones must fit.
	Budget int `json:"budget,omitempty"`
	// DropImages leaves out, from now on, the images of earlier turns that no reply has followed.
	DropImages bool `json:"drop_images,omitempty"`
}

// ReplyRejected sends the model back to correct its final reply.
type ReplyRejected struct {
	Reason string `json:"reason"`
}

// Summarized replaces the turns up to Through, in what the model sees, with Text.
type Summarized struct {
	Text    string      `json:"text"`
	Through int64       `json:"through"`
	Usage   agent.Usage `json:"usage,omitzero"`
	// Skip is how many leading entries a load no longer needs, given Bindings.
	Skip     int64                      `json:"skip"`
	Bindings map[string]json.RawMessage `json:"bindings,omitempty"`
}

func (*TurnStarted) Type() string   { return "turn_started" }
func (*TurnEnded) Type() string     { return "turn_ended" }
func (*TurnFailed) Type() string    { return "turn_failed" }
func (*Resumed) Type() string       { return "resumed" }
func (*Recovered) Type() string     { return "recovered" }
func (*Forked) Type() string        { return "forked" }
func (*Notice) Type() string        { return "notice" }
func (*ModelReplied) Type() string  { return "model_replied" }
func (*ModelFailed) Type() string   { return "model_failed" }
func (*ReplyRejected) Type() string { return "reply_rejected" }
func (*Summarized) Type() string    { return "summarized" }
