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
// A model with a method Validate() error has it called when the runtime starts.
// One with a method Identity() (provider, model string) is named by it in traces.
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
	// TooLong reports that the request exceeds the model's context.
	// The runtime shrinks the request and sends it again.
	TooLong bool
	// BadImage reports that the provider refused an image. That fails the turn,
	// and if it would fail later ones too, they leave the image out.
	BadImage bool
}

func (e *ModelError) Error() string {
	if e.Err == nil {
		return "model request failed"
	}
	return e.Err.Error()
}

func (e *ModelError) Unwrap() error { return e.Err }
