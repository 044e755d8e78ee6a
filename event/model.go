package event

import (
	"encoding/json"
	"time"

	"github.com/legion-go/legion/agent"
)

// ModelReplied is a finished model call.
type ModelReplied struct {
	// Model is "provider:model", here and in the entries below, if the model has a name.
	Model     string          `json:"model,omitempty"`
	Text      string          `json:"text,omitempty"`
	Calls     []ModelCall     `json:"calls,omitempty"`
	Opaque    json.RawMessage `json:"opaque,omitempty"`
	Usage     agent.Usage     `json:"usage,omitzero"`
	Truncated bool            `json:"truncated,omitempty"`
	// Repair is what the request had changed. For this model, the messages up to here stay so.
	Repair
}

// ModelCall is a tool call in a model's reply.
type ModelCall struct {
	// Call is the turn and the call's position in it, as in "3.1".
	Call string `json:"call"`
	agent.ToolCall
}

// ModelFailed is a model call that gave no reply, and says what the next one changes.
type ModelFailed struct {
	Model string `json:"model,omitempty"`
	Error string `json:"error"`
	// Cause is empty in format version 1.
	Cause   Cause       `json:"cause,omitempty"`
	Usage   agent.Usage `json:"usage,omitzero"`
	RetryAt time.Time   `json:"retry_at,omitzero"`
	// Deferred reports that the run is let go until RetryAt. It then starts from the first model.
	Deferred bool `json:"deferred,omitempty"`
	// Fallback is the model that takes over.
	Fallback string `json:"fallback,omitempty"`
	// Repair is tried next, in place of any that was tried before.
	Repair
	// Probe is sent before that.
	Probe Probe `json:"probe,omitempty"`
	// DropImages is only read. In format version 1 it left out, from then on,
	// the images of earlier turns that no reply had followed.
	DropImages bool `json:"drop_images,omitempty"`
}

// Cause is why a model call gave no reply.
type Cause string

// The causes.
const (
	// Unavailable is a failure that may pass.
	Unavailable Cause = "unavailable"
	OutOfQuota  Cause = "quota"
	// Refused, TooLong and Filtered are a provider's objections to what the request holds.
	Refused  Cause = "refused"
	TooLong  Cause = "too_long"
	Filtered Cause = "filtered"
	// Rejected is any other lasting failure, such as a wrong key.
	Rejected Cause = "rejected"
	// SummaryCut is a summary that came back cut off or empty.
	SummaryCut     Cause = "summary_cut"
	SummaryRefused Cause = "summary_refused"
)

// Probe is a request that is made only to learn whether the provider takes it.
type Probe string

// Each probe has the instructions, the tools and a harmless message.
const (
	// ProbeBare has nothing else.
	ProbeBare Probe = "bare"
	// ProbeEarlier has the turns before the open one too.
	ProbeEarlier Probe = "earlier_turns"
)

// ModelProbed is a probe that the provider took.
type ModelProbed struct {
	Model string      `json:"model,omitempty"`
	Probe Probe       `json:"probe"`
	Usage agent.Usage `json:"usage,omitzero"`
}

// ReplyRejected sends the model back to correct its final reply.
type ReplyRejected struct {
	Reason string `json:"reason"`
}

// Summarized replaces the turns up to Through, in what the models see, with Text.
type Summarized struct {
	Model   string      `json:"model,omitempty"`
	Text    string      `json:"text"`
	Through int64       `json:"through"`
	Usage   agent.Usage `json:"usage,omitzero"`
	// Calls are those in these turns that may have changed something. The model is
	// told of them beside Text, whose writer may have left them out.
	Calls []CallRecord `json:"calls,omitempty"`
	// Skip is how many leading entries a load no longer needs, given Bindings.
	Skip     int64                      `json:"skip"`
	Bindings map[string]json.RawMessage `json:"bindings,omitempty"`
	// Trial reports that the summary is part of a repair, and lasts only if that gets a reply.
	Trial bool `json:"trial,omitempty"`
	// ByFallback reports that a fallback model wrote the summary, and that no other sees it.
	ByFallback bool `json:"by_fallback,omitempty"`
}

func (*ModelReplied) Type() string  { return "model_replied" }
func (*ModelFailed) Type() string   { return "model_failed" }
func (*ModelProbed) Type() string   { return "model_probed" }
func (*ReplyRejected) Type() string { return "reply_rejected" }
func (*Summarized) Type() string    { return "summarized" }
