package actors

import (
	"slices"
	"time"

	"github.com/legion-go/legion/actors/internal/effect"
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

// Subscription follows one agent.
type Subscription = notice.Subscription

// Wants says which of a model's text a subscriber takes.
type Wants = notice.Wants

// These are as in package notice.
const (
	NoText    = notice.NoText
	NewText   = notice.NewText
	WholeText = notice.WholeText
)

// Subscribe follows an agent until the subscription is closed.
func (h *Host) Subscribe(id string, wants Wants) *notice.Subscription {
	return h.hub.Subscribe(id, wants)
}

// Changed tells subscribers, here and in other processes, that an agent has changed.
func (h *Host) Changed(id string) { h.hub.Changed(id) }

// publishChange tells subscribers and OnEvent of one agent's part in a committed write.
func (h *Host) publishChange(agentID string, change store.Change) {
	h.Changed(agentID)
	if h.hub.IsWriting(agentID) && !slices.ContainsFunc(change.Entries, endsModelCall) {
		h.hub.WriteOnAfter(agentID, change.Seq)
	}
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

// endsModelCall reports that a model call which is under way does not outlast an entry.
// It does outlast those about other calls, such as the end of a background task.
func endsModelCall(body []byte) bool {
	entry, _, _ := journal.Decode(body)
	switch e := entry.(type) {
	case *event.CallStarted, *event.AttemptFailed, *event.CallReset, *event.CallEnded, *event.TaskLost:
		return false
	case *event.WaitStarted, *event.WaitEnded, *event.Reconciled, *event.KeyTaken:
		return false
	case *event.SignalReceived, *event.SignalTaken:
		return false
	case *event.Notice:
		return slices.ContainsFunc(e.Settled, func(c event.CallRecord) bool { return c.Fate == event.FateDone })
	default:
		return true
	}
}

// textWriter gives subscribers and OnEvent the pieces of one reply.
type textWriter struct {
	*notice.Writer
	host    *Host
	agentID string
}

// newTextWriter returns the writer of the reply that follows the entry numbered after.
func (h *Host) newTextWriter(agentID string, after int64) effect.TextWriter {
	return textWriter{Writer: h.hub.NewWriter(agentID, after), host: h, agentID: agentID}
}

func (w textWriter) Add(piece string) {
	w.Writer.Add(piece)
	if onEvent := w.host.config.OnEvent; onEvent != nil {
		onEvent(Event{AgentID: w.agentID, Record: TextRecord(piece, w.host.Now())})
	}
}
