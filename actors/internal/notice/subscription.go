package notice

import (
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// Wants says which of a model's text a subscriber takes.
type Wants int

const (
	// NoText takes none.
	NoText Wants = iota
	// NewText takes what is written from now on.
	NewText
	// WholeText also takes the beginning of a reply that is being written.
	WholeText
)

// Subscription follows one agent.
type Subscription struct {
	// Changed rings when the agent may have changed, or text has come.
	Changed pace.Bell

	hub   *Hub
	id    string
	wants Wants

	// The hub's lock guards the rest.

	// changed reports that the journal may have grown since the last Take.
	changed bool
	// replyAfter is the entry before the reply that it has taken from, and taken is up to where in that reply.
	replyAfter int64
	taken      int
}

// Subscribe follows an agent until the subscription is closed.
func (h *Hub) Subscribe(id string, wants Wants) *Subscription {
	s := &Subscription{Changed: pace.NewBell(), hub: h, id: id, wants: wants}
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[id]
	if t == nil {
		t = &topic{subscribers: map[*Subscription]struct{}{}}
		h.topics[id] = t
	}
	t.subscribers[s] = struct{}{}
	if wants == NoText {
		return s
	}
	t.textReaders++
	if w := h.writers[id]; w != nil {
		t.draft = w.draft
	}
	if wants == NewText && t.draft != nil {
		s.replyAfter = t.draft.after
		s.taken = t.draft.end()
	}
	if wants == WholeText {
		h.queueLocked(store.Notice{Kind: kindWantText, ID: id, Data: fromTheStart})
	} else if t.textReaders == 1 {
		h.queueLocked(store.Notice{Kind: kindWantText, ID: id})
	}
	return s
}

// Close ends the subscription. Call it once.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	t := s.hub.topics[s.id]
	if s.wants != NoText {
		t.textReaders--
	}
	if t.textReaders == 0 {
		t.draft = nil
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
	changed = s.changed
	s.changed = false
	d := s.hub.topics[s.id].draft
	if d == nil || s.wants == NoText {
		return Text{}, changed
	}
	if isNewReply := d.after != s.replyAfter; isNewReply {
		s.replyAfter = d.after
		s.taken = 0
		if s.wants == NewText {
			s.taken = d.start
		}
	}
	// If it lacks the start, the peer is about to send that.
	if s.taken < d.start || s.taken >= d.end() {
		return Text{}, changed
	}
	text = Text{After: d.after, Bytes: d.bytes[s.taken-d.start:]}
	s.taken = d.end()
	return text, changed
}
