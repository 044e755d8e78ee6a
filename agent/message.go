package agent

import "encoding/json"

// Role says who a [Message] is from.
type Role string

const (
	// RoleUser marks a message that was sent to the agent.
	RoleUser Role = "user"
	// RoleAssistant marks a reply of the model.
	RoleAssistant Role = "assistant"
	// RoleTool marks the result of a tool call.
	RoleTool Role = "tool"
	// RoleSystem marks what the runtime itself says inside the conversation, such
	// as a summary of earlier turns, a correction, or news of a background task.
	RoleSystem Role = "system"
)

// Message is one item of a conversation.
type Message struct {
	Role    Role    `json:"role"`
	Content string  `json:"content"`
	Images  []Image `json:"images,omitempty"`
	Files   []File  `json:"files,omitempty"`

	// ToolCalls are the calls that an assistant message makes. In a [Request],
	// one tool message for each follows it directly, in the same order.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Opaque is what the provider wants back unchanged with an assistant
	// message, such as signed thinking blocks. Only its adapter reads it.
	Opaque json.RawMessage `json:"opaque,omitempty"`
	// Truncated marks an assistant message that the output limit cut off.
	Truncated bool `json:"truncated,omitempty"`

	// ToolCallID is the ID of the call that a tool message answers.
	ToolCallID string `json:"tool_call_id,omitempty"`
	// IsError marks a tool message whose call failed.
	IsError bool `json:"is_error,omitempty"`
}

// Image is a picture, given either as Data with its MediaType or as a URL that
// the provider fetches.
type Image struct {
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
	URL       string `json:"url,omitempty"`
}

// File is a document. Models read PDFs and text, and get a note in place of any other kind.
type File struct {
	Name string `json:"name,omitempty"`
	// MediaType is, for example, "application/pdf" or "text/csv". Text is UTF-8
	// unless it has a byte-order mark or the type has a charset. The runtime
	// converts it, so that a model always gets UTF-8 and a type with no parameters.
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID pairs the call with its result. The runtime replaces one that is
	// empty or repeated within a reply. It is not the idempotency key.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which may not be valid JSON.
	Arguments string `json:"arguments"`
}
