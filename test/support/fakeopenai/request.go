package fakeopenai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// Request is a decoded request.
type Request struct {
	Model         string    `json:"model"`
	Messages      []Message `json:"messages"`
	Tools         []Tool    `json:"tools"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// Context ends when the client hangs up or dies.
	Context context.Context `json:"-"`
	Header  http.Header     `json:"-"`
	Body    []byte          `json:"-"`
	// Rejection is why the request got a 400 without a reply being asked for, or "".
	Rejection string `json:"-"`
}

// Last returns the request's last message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Message is one message of a request. Instructions are the first, with role "system".
type Message struct {
	Role string
	// Content is the text, of all parts if there are several.
	Content string
	// Images are the URLs of the image parts.
	Images     []string
	ToolCalls  []ToolCall
	ToolCallID string
}

// ToolCall is a call in a request's history, or in a [Reply], where the ID may be left out.
type ToolCall struct{ ID, Name, Arguments string }

// Tool is a tool that a request offers.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// UnmarshalJSON decodes the wire form.
func (t *Tool) UnmarshalJSON(data []byte) error {
	type function Tool
	return json.Unmarshal(data, &struct{ Function *function }{(*function)(t)})
}

// UnmarshalJSON decodes the wire form.
func (m *Message) UnmarshalJSON(data []byte) error {
	var wire struct {
		Role       string
		Content    json.RawMessage
		ToolCalls  []wireCall `json:"tool_calls"`
		ToolCallID string     `json:"tool_call_id"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*m = Message{Role: wire.Role, ToolCallID: wire.ToolCallID}
	for _, c := range wire.ToolCalls {
		m.ToolCalls = append(m.ToolCalls, ToolCall{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
	}
	if (wire.Content == nil || string(wire.Content) == "null") && len(m.ToolCalls) == 0 {
		return fmt.Errorf("a %s message has no content", m.Role)
	}
	if wire.Content == nil || json.Unmarshal(wire.Content, &m.Content) == nil {
		return nil
	}
	return m.decodeParts(wire.Content)
}

func (m *Message) decodeParts(data []byte) error {
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		m.Content += part.Text
		if part.Type == "image_url" {
			m.Images = append(m.Images, part.Image.URL)
		}
	}
	return nil
}

var validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r Request) check() error {
	if r.Model == "" || len(r.Messages) == 0 || !r.Stream {
		return errors.New("a request needs a model, messages and stream: true")
	}
	for _, tool := range r.Tools {
		if !validName.MatchString(tool.Name) {
			return fmt.Errorf("invalid tool name %q", tool.Name)
		}
	}
	var open []string
	for i, m := range r.Messages {
		var err error
		if open, err = m.check(open); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	return unanswered(open)
}

// check takes the ids of the calls that await a result before m, and returns those after it.
func (m Message) check(open []string) ([]string, error) {
	if !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, m.Role) {
		return nil, fmt.Errorf("invalid role %q", m.Role)
	}
	if len(m.Images) > 0 && m.Role != "user" {
		return nil, errors.New("only a user message can hold images")
	}
	if m.Role == "tool" {
		i := slices.Index(open, m.ToolCallID)
		if i < 0 {
			return nil, fmt.Errorf("tool message %q answers no open tool call", m.ToolCallID)
		}
		return slices.Delete(open, i, i+1), nil
	}
	if err := unanswered(open); err != nil {
		return nil, err
	}
	for _, call := range m.ToolCalls {
		const longestID = 40
		validID := call.ID != "" && len(call.ID) <= longestID && !slices.Contains(open, call.ID)
		if !validID || !validName.MatchString(call.Name) {
			return nil, fmt.Errorf("invalid tool call id %q or name %q", call.ID, call.Name)
		}
		open = append(open, call.ID)
	}
	return open, nil
}

func unanswered(open []string) error {
	if len(open) == 0 {
		return nil
	}
	return fmt.Errorf("tool calls %q have no tool message with their result", open)
}
