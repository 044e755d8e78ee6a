package notice

import (
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// mostText bounds the text that waits for a slow subscriber, which gets the whole reply in the journal anyway.
const mostText = 32 << 10

// Subscription follows one agent.
type Subscription struct {
	// Changed rings when the agent may have changed, or text has come.
	Changed pace.Bell

	hub       *Hub
	id        string
	takesText bool

	// The hub's lock guards the rest.

	// text has come since the last Take.
	text Text
	// changed reports that the journal may have grown since the last Take.
	changed bool
	// missedText reports that a piece of the present reply was dropped. The rest would
	// not join up with what came before, so it is dropped too.
	missedText bool
}

// Text is part of a reply that a model is writing.
type Text struct {
	// After is the number of the journal entry that the reply follows.
	After int64
	Bytes []byte
}

// Subscribe follows an agent, and its model's text if asked, until the subscription is closed.
func (h *Hub) Subscribe(id string, takesText bool) *Subscription {
	s := &Subscription{Changed: pace.NewBell(), hub: h, id: id, takesText: takesText}
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[id]
	if t == nil {
		t = &topic{subscribers: map[*Subscription]struct{}{}}
		h.topics[id] = t
	}
	t.subscribers[s] = struct{}{}
	if takesText {
		t.textReaders++
		if t.textReaders == 1 {
			h.queueLocked(store.Notice{Kind: kindWantText, ID: id})
		}
	}
	return s
}

// Close ends the subscription. Call it once.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	t := s.hub.topics[s.id]
	if s.takesText {
		t.textReaders--
	}
	delete(t.subscribers, s)
	if len(t.subscribers) == 0 {
		delete(s.hub.topics, s.id)
	}
}

// Take returns the text that has come since the last call, and whether the journal may have grown.
func (s *Subscription) Take() (text Text, changed bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	text = s.text
	changed = s.changed
	s.text.Bytes = nil
	s.changed = false
	return text, changed
}

func (s *Subscription) addTextLocked(after int64, piece string) {
	isNewReply := s.text.After != after
	if isNewReply {
		s.text = Text{After: after}
		s.missedText = false
	}
	if len(s.text.Bytes)+len(piece) > mostText {
		s.missedText = true
	}
	if s.takesText && !s.missedText {
		s.text.Bytes = append(s.text.Bytes, piece...)
		s.Changed.Ring()
	}
}
