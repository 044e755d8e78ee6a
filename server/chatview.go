package server

import (
	"encoding/json"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

// The chat token sees what was said and how turns stand. Each function here copies
// the fields that it may see, so a field that is added elsewhere stays hidden.

// These stand in for errors, which can quote a provider, a tool or an operator.
const (
	turnFailedWords    = "the turn failed"
	turnCancelledWords = "the turn was cancelled"
	turnDelayedWords   = "the turn is delayed"
)

func (x *exchange) visibleReply(r legion.Reply, status turnStatus) reply {
	if x.role != roleChat {
		return reply{Reply: r, Status: status}
	}
	seen := legion.Reply{
		AgentID:   r.AgentID,
		Turn:      r.Turn,
		Result:    r.Result,
		Truncated: r.Truncated,
		RetryAt:   r.RetryAt,
		Pending:   chatPending(r.AgentID, r.Pending),
		Usage:     chatUsage(r.Usage),
	}
	if status == turnCancelled {
		seen.Error = turnCancelledWords
	} else if r.Error != "" {
		seen.Error = chatError(r.Status)
	}
	return reply{Reply: seen, Status: status}
}

func (x *exchange) visibleState(s legion.State) legion.State {
	if x.role != roleChat {
		return s
	}
	seen := legion.State{
		Summary: chatSummary(s.Summary),
		Conversation: legion.Conversation{
			Messages:  chatMessages(s.Conversation.Messages),
			Bindings:  map[string]json.RawMessage{},
			Execution: s.Conversation.Execution,
		},
		Pending: chatPending(s.AgentID, s.Pending),
		Queued:  []legion.Queued{},
		Tasks:   []legion.Task{},
	}
	if s.Workflow {
		// Nothing is said in a workflow, and the input of a fresh start is its own state.
		seen.Conversation.Messages = []agent.Message{}
	}
	for _, q := range s.Queued {
		// A message with a Task is the result of a background call.
		if q.Task == "" {
			said := legion.Queued{Turn: q.Turn, Content: q.Content, Images: q.Images, Files: q.Files}
			seen.Queued = append(seen.Queued, said)
		}
	}
	seen.Unread = int64(len(seen.Queued))
	return seen
}

func chatSummary(s legion.Summary) legion.Summary {
	seen := legion.Summary{
		AgentID:   s.AgentID,
		Agent:     s.Agent,
		Workflow:  s.Workflow,
		Outcome:   s.Outcome,
		Status:    s.Status,
		Turn:      s.Turn,
		Seq:       s.Seq,
		Usage:     chatUsage(s.Usage),
		Requests:  s.Requests,
		InDoubt:   s.InDoubt,
		WakeAt:    s.WakeAt,
		CreatedAt: s.CreatedAt,
		UpdatedAt: s.UpdatedAt,
	}
	switch {
	case s.Outcome == event.Failed:
		seen.LastError = new(turnFailedWords)
	case s.Outcome == event.Cancelled:
		seen.LastError = new(turnCancelledWords)
	case s.LastError != nil:
		seen.LastError = new(chatError(s.Status))
	}
	return seen
}

func chatError(status legion.Status) string {
	if status == legion.Failed {
		return turnFailedWords
	}
	return turnDelayedWords
}

// chatUsage leaves out the cost, which is the operator's business.
func chatUsage(u agent.Usage) agent.Usage {
	return agent.Usage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens}
}

// chatPending gives every request as the root's own, so that no sub-agent's id shows.
func chatPending(rootID string, pending []agent.Pending) []agent.Pending {
	seen := []agent.Pending{}
	for _, p := range pending {
		seen = append(seen, agent.Pending{ID: p.ID, Kind: p.Kind, AgentID: rootID, Since: p.Since, Until: p.Until})
	}
	return seen
}

func chatMessages(messages []agent.Message) []agent.Message {
	seen := []agent.Message{}
	for _, m := range messages {
		switch {
		case m.Role == agent.RoleUser:
			seen = append(seen, agent.Message{Role: m.Role, Content: m.Content, Images: m.Images, Files: m.Files})
		case m.Role == agent.RoleAssistant && m.Content != "":
			seen = append(seen, agent.Message{Role: m.Role, Content: m.Content, Truncated: m.Truncated})
		}
	}
	return seen
}

// chatEvents lists the types of event that the chat token gets, each with the fields of its data.
// The names are those in the JSON of package event's structs. Values are copied as they
// are stored, so the chat token reads each of them just as the full token does.
var chatEvents = map[string][]string{
	"turn_started":   {"turn", "content", "images", "files"},
	"text_delta":     {"text"},
	"model_replied":  {"text", "truncated"},
	"model_failed":   {"retry_at", "deferred"},
	"reply_rejected": {},
	"wait_started":   {"request", "kind", "until"},
	"wait_ended":     {"request"},
	"turn_failed":    {"turn"},
	"resumed":        {},
	"recovered":      {},
	"turn_ended":     {"turn", "outcome", "result", "truncated"},
}

// visibleEvent returns what the caller may see of an event, and false if that is nothing.
func (x *exchange) visibleEvent(e legion.Event) (legion.Event, bool) {
	if x.role != roleChat {
		return e, true
	}
	fields, listed := chatEvents[e.Type]
	if !listed {
		return legion.Event{}, false
	}
	var data map[string]json.RawMessage
	if err := json.Unmarshal(e.Data, &data); err != nil {
		return legion.Event{}, false
	}
	if e.Type == "turn_started" && data["task"] != nil {
		// The message of this turn is the result of a background call.
		fields = []string{"turn"}
	}
	seen := map[string]json.RawMessage{}
	for _, name := range fields {
		if value, ok := data[name]; ok {
			seen[name] = value
		}
	}
	return legion.Event{AgentID: e.AgentID, Seq: e.Seq, Type: e.Type, Time: e.Time, Data: text.Marshal(seen)}, true
}
