package openai

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// The types of item in a reply.
const (
	messageItem   = "message"
	callItem      = "function_call"
	reasoningItem = "reasoning"
)

// paragraphBreak stands between the texts of two messages in one reply.
const paragraphBreak = "\n\n"

// layout is a reply's items in order. It holds reasoning whole, and only marks
// the places of text and calls, which the message itself holds.
type layout struct {
	// Model is "provider:model". Another may be unable to decrypt the reasoning.
	Model string  `json:"model"`
	Items []place `json:"items"`
}

type place struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`
	// Bytes is how much of the message's text a message item took.
	Bytes int `json:"bytes,omitempty"`
	// Phase says whether that text is commentary or the final answer.
	Phase     string          `json:"phase,omitempty"`
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
}

// storedLayout is a message's Opaque. Other adapters pass over its key.
type storedLayout struct {
	Responses layout `json:"openai_responses"`
}

func (p place) isReasoning() bool { return p.Type == reasoningItem }

func (l layout) encode() json.RawMessage {
	if !slices.ContainsFunc(l.Items, func(p place) bool { return p.isReasoning() || p.Phase != "" }) {
		return nil
	}
	return encode(storedLayout{l})
}

func (m *model) fullName() string {
	provider, name := m.Identity()
	return provider + ":" + name
}

// places returns the layout of a reply, as far as this model can use it.
func (m *model) places(opaque json.RawMessage) []place {
	var stored storedLayout
	if json.Unmarshal(opaque, &stored) != nil {
		return nil
	}
	places := stored.Responses.Items
	if stored.Responses.Model == m.fullName() && slices.ContainsFunc(places, place.isReasoning) {
		return places
	}
	// The API refuses an item's id unless the reasoning that led to it comes too.
	for i := range places {
		places[i].ID = ""
	}
	return slices.DeleteFunc(places, place.isReasoning)
}

// replyItems puts a reply together again. Text and calls for which the layout
// has no place come last, so a message with no layout is whole too.
func (m *model) replyItems(message agent.Message) (items []json.RawMessage) {
	// Reasoning waits for the item that it led to, since the API refuses it alone.
	var reasoning []json.RawMessage
	add := func(item inputItem) {
		items = append(items, reasoning...)
		items = append(items, encode(item))
		reasoning = nil
	}
	text, calls := message.Content, message.ToolCalls
	for _, p := range m.places(message.Opaque) {
		switch {
		case p.isReasoning():
			reasoning = append(reasoning, p.Reasoning)
		case p.Type == callItem && len(calls) > 0:
			add(functionCall(calls[0], p))
			calls = calls[1:]
		case p.Type == messageItem && text != "":
			var said string
			said, text = provider.CutText(text, p.Bytes)
			text = strings.TrimPrefix(text, paragraphBreak)
			add(assistantItem(said, p))
		}
	}
	reasoning = nil
	if !provider.IsBlank(text) {
		add(assistantItem(text, place{}))
	}
	for _, call := range calls {
		add(functionCall(call, place{}))
	}
	return items
}

func functionCall(call agent.ToolCall, p place) inputItem {
	return inputItem{Type: callItem, ID: p.ID, CallID: call.ID, Name: call.Name, Arguments: call.Arguments}
}

func assistantItem(text string, p place) inputItem {
	item := inputItem{Type: messageItem, Role: "assistant", Phase: p.Phase, Content: encode(text)}
	if p.ID != "" {
		// With its id, a message must have the form in which it came.
		item.ID = p.ID
		item.Status = "completed"
		item.Content = provider.Splice(`[{"type":"output_text","annotations":[],"text":`, item.Content, `}]`)
	}
	return item
}
