package agent

import (
	"context"
	"time"
)

// Code turns on code mode: the model gets the single tool run_code, and calls
// the agent's tools from the snippets that it writes. Every such call is
// journaled with its own guarantee and approval.
type Code struct {
	// Sandbox runs the snippets. Required; see package sandbox.
	Sandbox Sandbox
	// BindingScope is how long a snippet's top-level variables last. Default [ScopeTurn].
	BindingScope BindingScope
	// Guard, if set, sees each snippet before it runs. If it returns an error, panics or
	// takes longer than Timeout, the snippet is refused and the model is told.
	Guard func(ctx context.Context, code string) error

	// Timeout bounds a snippet's own running time, not its waits. Default 60 seconds.
	Timeout time.Duration
	// Memory bounds a snippet's heap, in bytes. Default 64 MiB.
	Memory int
	// MaxCalls bounds the calls that one snippet makes. Default 10,000.
	MaxCalls int
	// MaxBindingBytes bounds the kept variables, as JSON. Default 10 MiB.
	MaxBindingBytes int
}

// BindingScope is how long a snippet's top-level variables last.
type BindingScope string

const (
	// ScopeIteration keeps no variables for later snippets.
	ScopeIteration BindingScope = "iteration"
	// ScopeTurn keeps the variables until the turn ends.
	ScopeTurn BindingScope = "turn"
	// ScopeConversation keeps the variables for later turns too.
	ScopeConversation BindingScope = "conversation"
)
