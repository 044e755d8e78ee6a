package agent

import "encoding/json"

// Role says who a [Message] is from.
type Role string

// The roles. A system message is the runtime speaking inside the conversation:
// a summary of earlier turns, a correction, news of a background task.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
	RoleSystem    Role = "system"
)

// Message is one item of a conversation.
type Message struct {
	Role    Role    `json:"role"`
	Content string  `json:"content"`
	Images  []Image `json:"images,omitempty"`

	// ToolCalls are the calls that an assistant message makes. In a [Request],
	// one tool message for each follows it directly, in the same order.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Opaque is what the provider wants back unchanged with an assistant
	// message, such as signed thinking blocks. Only its adapter reads it.
	Opaque json.RawMessage `json:"opaque,omitempty"`

	// ToolCallID and IsError belong to tool messages.
	ToolCallID string `json:"tool_call_id,omitempty"`
	IsError    bool   `json:"is_error,omitempty"`
}

// Image is a picture, given either as Data with its MediaType or as a URL that
// the provider fetches.
type Image struct {
	MediaType string `json:"media_type,omitempty"`
	Data      []byte `json:"data,omitempty"`
	URL       string `json:"url,omitempty"`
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

// Usage counts tokens. InputTokens includes those read from or written to a
// prompt cache; CachedTokens is the part that was read from one.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	CachedTokens int64 `json:"cached_tokens,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.CachedTokens + v.CachedTokens}
}

// Total returns input plus output tokens.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }
