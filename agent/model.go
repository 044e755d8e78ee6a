package agent

import (
	"context"
	"encoding/json"
	"time"
)

// Model produces the next assistant message. Generate is called from many
// goroutines at once and must not retry: the runtime does, and journals it.
//
// An error is taken as retryable unless it is a [ModelError] that says otherwise.
//
// A model may also have any of these methods:
//
//   - Validate() error is called when the runtime starts.
//   - Identity() (provider, model string) names the model in the journal, in telemetry and in prices.
//   - Price() (Price, bool) gives its price, unless the runtime is given another.
//   - MaxTools() (int, bool) gives the most tools that it takes. An agent that has more
//     is reported as a mistake when the runtime starts.
//   - RateLimitKey() string is the same for the models whose requests count against one rate limit.
//     Without it, those that have the same Identity do.
type Model interface {
	Generate(ctx context.Context, req Request) (Response, error)
}

// Request is one model request. Its slices are shared and must not be changed.
type Request struct {
	Instructions string
	Messages     []Message
	Tools        []ToolSpec
	// OutputSchema is the JSON Schema of the final reply, or nil. Instructions
	// already state it and the runtime checks the reply, so using it is optional.
	OutputSchema json.RawMessage
	// OnText, if not nil, takes each piece of the reply's text as it arrives.
	OnText func(text string)
}

// ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string
	Description string
	// Parameters is a JSON Schema of type object.
	Parameters json.RawMessage
	// Returns is the JSON Schema of the result, or nil. Only code mode shows it.
	Returns json.RawMessage
}

// Response is a complete reply. One without tool calls ends the turn. The runtime keeps its slices.
type Response struct {
	Text      string
	ToolCalls []ToolCall
	// Opaque comes back as [Message.Opaque] in later requests.
	Opaque json.RawMessage
	Usage  Usage
	// Truncated reports that the output limit cut the reply off.
	// The last tool call of such a reply is not run.
	Truncated bool
}

// ModelError is a model failure with its class. The message is journaled and
// logged, so it must hold no secret. It is never shown to the model.
type ModelError struct {
	Err error
	// Retryable reports that the same request may succeed later.
	Retryable bool
	// RetryAfter is the wait that the provider asked for, or zero.
	RetryAfter time.Duration
	// RateLimited reports that a retryable request was refused for a rate limit, as with status 429.
	// The runtime then sends the provider fewer requests at once.
	RateLimited bool
	// OutOfQuota reports that the account's quota or credit is used up.
	// The agent's next fallback model takes over.
	OutOfQuota bool

	// Refused reports that the provider will not take the request as it stands,
	// as with status 400, 413, 415 or 422. The runtime then tries one repair after
	// another, each of which simplifies the conversation, until the provider takes it.
	Refused bool
	// TooLong is a refusal with a known cause, which picks the first repair:
	// the request exceeds the model's context.
	TooLong bool
	// BadImage is also a refusal with a known cause: the request holds
	// an image or a file that the provider does not take.
	BadImage bool
	// Filtered reports that a content policy stopped the request or the reply.
	// That fails the turn, unless an earlier turn is the cause.
	Filtered bool

	// Usage is what the provider charges for the failed request, if it says.
	Usage Usage
}

func (e *ModelError) Error() string {
	if e.Err == nil {
		return "model request failed"
	}
	return e.Err.Error()
}

func (e *ModelError) Unwrap() error { return e.Err }
