package actors

import (
	"time"

	"github.com/legion-go/legion/actors/internal/notice"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// Event is a journal entry or, with no Seq, a piece of a model's text.
type Event struct {
	AgentID string
	Seq     int64
	journal.Record
}

// Text is part of a reply that a model is writing, as a subscription has it.
type Text = notice.Text

// TextRecord returns a piece of a model's text in the form of an entry.
func TextRecord(piece string, at time.Time) journal.Record {
	delta := &event.TextDelta{Text: piece}
	return journal.Record{Type: delta.Type(), At: at.UTC(), Data: text.Marshal(delta)}
}

// Subscribe follows an agent, and its model's text if asked, until the subscription is closed.
func (h *Host) Subscribe(id string, takesText bool) *notice.Subscription {
	return h.hub.Subscribe(id, takesText)
}

// Changed tells subscribers, here and in other processes, that an agent has changed.
func (h *Host) Changed(id string) { h.hub.Changed(id) }

// publishChange tells subscribers and OnEvent of one agent's part in a committed write.
func (h *Host) publishChange(agentID string, change store.Change) {
	h.Changed(agentID)
	if h.config.OnEvent == nil {
		return
	}
	firstSeq := change.Seq - int64(len(change.Entries)) + 1
	for i, body := range change.Entries {
		if record, err := journal.Split(body); err == nil {
			h.config.OnEvent(Event{AgentID: agentID, Seq: firstSeq + int64(i), Record: record})
		}
	}
}

// publishText gives subscribers and OnEvent a piece of the reply that follows the entry numbered after.
func (h *Host) publishText(agentID string, after int64, piece string) {
	h.hub.Text(agentID, after, piece)
	if h.config.OnEvent != nil {
		h.config.OnEvent(Event{AgentID: agentID, Record: TextRecord(piece, h.Now())})
	}
}
