package gemini

import (
	"encoding/json"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// unsigned is the signature that Google documents for a call that the model did not make.
const unsigned = "skip_thought_signature_validator"

// layout is a reply's parts in order, with their thought signatures. It only marks
// the places of text and calls, which the message itself holds.
type layout struct {
	// Model made the signatures. Another model may reject them.
	Model string  `json:"model"`
	Parts []place `json:"parts"`
}

type place struct {
	Kind placeKind `json:"kind"`
	// Bytes is how much of the message's text a text part took.
	Bytes     int    `json:"bytes,omitempty"`
	Thought   string `json:"thought,omitempty"`
	Signature string `json:"signature,omitempty"`
}

type placeKind string

const (
	textPlace    placeKind = "text"
	callPlace    placeKind = "call"
	thoughtPlace placeKind = "thought"
)

// storedLayout is a message's Opaque. Other adapters pass over its key.
type storedLayout struct {
	Gemini layout `json:"gemini"`
}

func (p place) isSigned() bool { return p.Signature != "" }

// add joins the pieces of a text, but never a signed part with another.
func (l *layout) add(p place) {
	if !p.isSigned() && p.Kind == textPlace {
		last := len(l.Parts) - 1
		if last >= 0 && l.Parts[last].Kind == textPlace && !l.Parts[last].isSigned() {
			l.Parts[last].Bytes += p.Bytes
			return
		}
		if p.Bytes == 0 {
			return
		}
	}
	l.Parts = append(l.Parts, p)
}

func (l *layout) encode() json.RawMessage {
	if !slices.ContainsFunc(l.Parts, place.isSigned) {
		return nil
	}
	data, _ := json.Marshal(storedLayout{*l}) // strings and numbers always encode
	return data
}

// places returns a message's layout, or nothing unless this model made it.
func (m *model) places(opaque json.RawMessage) []place {
	var stored storedLayout
	if json.Unmarshal(opaque, &stored) != nil || stored.Gemini.Model != m.name {
		return nil
	}
	return stored.Gemini.Parts
}

// replyParts puts a reply together again. Text and calls for which the layout
// has no place come last, so a message with no layout is whole too.
func (m *model) replyParts(message agent.Message) (parts []part) {
	text, calls := message.Content, message.ToolCalls
	for _, p := range m.places(message.Opaque) {
		switch {
		case p.Kind == thoughtPlace:
			parts = append(parts, part{Text: &p.Thought, Thought: true, ThoughtSignature: p.Signature})
		case p.Kind == callPlace && len(calls) > 0:
			parts = append(parts, callPart(calls[0], p.Signature))
			calls = calls[1:]
		case p.Kind == textPlace:
			var said string
			said, text = provider.CutText(text, p.Bytes)
			if said != "" || p.isSigned() {
				parts = append(parts, part{Text: &said, ThoughtSignature: p.Signature})
			}
		}
	}
	if text != "" {
		parts = append(parts, part{Text: &text})
	}
	for _, call := range calls {
		parts = append(parts, callPart(call, ""))
	}
	// Of parallel calls, the first is the one that must be signed.
	first := slices.IndexFunc(parts, func(p part) bool { return p.FunctionCall != nil })
	if first >= 0 && parts[first].ThoughtSignature == "" && !m.beforeThree {
		parts[first].ThoughtSignature = unsigned
	}
	return parts
}

func callPart(call agent.ToolCall, signature string) part {
	function := &functionCall{
		ID:   call.ID,
		Name: functionName(call.Name),
		Args: json.RawMessage(call.Arguments),
	}
	return part{FunctionCall: function, ThoughtSignature: signature}
}
