package actors

import (
	"sync"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// hub tells this process's subscribers that an agent has changed, wherever it runs.
// It carries hints only: subscribers read the facts from the store.
type hub struct {
	host                  *Host
	pollBell, publishBell pace.Bell
	notifies              bool

	mu     sync.Mutex
	topics map[string]*topic
	// outgoing waits to be published; changed holds the ids that are in it as changed.
	outgoing []store.Notice
	changed  map[string]bool
	// company is until when another process may be listening. Alone, commits are not announced.
	company time.Time
	// wanted says until when another process wants an agent's text.
	wanted map[string]time.Time
}

// topic is the subscribers to one agent.
type topic struct {
	subscribers map[*Subscription]struct{}
	// readers counts the subscribers that take text.
	readers int
	// polled is the agent as the last poll found it.
	polled version
}

// Subscription follows one agent.
type Subscription struct {
	// Changed rings when the agent may have changed, or text has come.
	Changed pace.Bell

	hub       *hub
	id        string
	takesText bool
	// Under the hub's lock: what has happened since the last Take.
	text                Text
	changed, overflowed bool
}

// Text is part of a reply that a model is writing.
type Text struct {
	// After is the journal entry that the reply follows.
	After int64
	Bytes []byte
}

// mostText bounds the text that waits for a slow subscriber. It gets the whole reply in the journal.
const mostText = 32 << 10

func newHub(h *Host) *hub {
	return &hub{host: h, pollBell: pace.NewBell(), publishBell: pace.NewBell(), notifies: h.lease.session.Notices() != nil,
		topics: map[string]*topic{}, changed: map[string]bool{}, wanted: map[string]time.Time{}}
}

// Subscribe follows an agent, and its model's text if asked, until the subscription is closed.
func (h *Host) Subscribe(id string, text bool) *Subscription {
	b := h.hub
	s := &Subscription{Changed: pace.NewBell(), hub: b, id: id, takesText: text}
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.topics[id]
	if t == nil {
		t = &topic{subscribers: map[*Subscription]struct{}{}}
		b.topics[id] = t
	}
	t.subscribers[s] = struct{}{}
	if text {
		if t.readers++; t.readers == 1 {
			b.queue(store.Notice{Kind: noticeWant, ID: id})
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
		t.readers--
	}
	if delete(t.subscribers, s); len(t.subscribers) == 0 {
		delete(s.hub.topics, s.id)
	}
}

// Take returns the text that has come since the last call, and whether the journal may have grown.
func (s *Subscription) Take() (text Text, changed bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	text, changed = s.text, s.changed
	s.text.Bytes, s.changed = nil, false
	return text, changed
}

// Changed tells subscribers, here and in other processes, that an agent has changed.
func (h *Host) Changed(id string) {
	b := h.hub
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ring(id)
	if b.notifies && !b.changed[id] && time.Now().Before(b.company) {
		b.changed[id] = true
		b.queue(store.Notice{Kind: noticeChanged, ID: id})
	}
}

// ring needs the lock.
func (b *hub) ring(id string) {
	if t := b.topics[id]; t != nil {
		for s := range t.subscribers {
			s.changed = true
			s.Changed.Ring()
		}
	}
}

// write gives a piece of text to this process's subscribers. It needs the lock.
func (b *hub) write(id string, after int64, text string) {
	t := b.topics[id]
	if t == nil {
		return
	}
	for s := range t.subscribers {
		if s.text.After != after {
			s.text, s.overflowed = Text{After: after}, false
		}
		// Once a piece is dropped, the rest of that reply would not join up.
		s.overflowed = s.overflowed || len(s.text.Bytes)+len(text) > mostText
		if s.takesText && !s.overflowed {
			s.text.Bytes = append(s.text.Bytes, text...)
			s.Changed.Ring()
		}
	}
}
