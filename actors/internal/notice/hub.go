// Package notice tells subscribers that an agent has changed, in whichever process it runs,
// and passes on the text that its model is writing. A notice is only a hint, and may be
// lost or repeated. Subscribers read the facts from the store.
package notice

import (
	"context"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// Config is what a hub runs with. Every field is required.
type Config struct {
	Store   store.Store
	Session store.Session
	// Lease is the length of a process's lease. A peer that is silent for so long counts as gone.
	Lease time.Duration
	// FastPoll is how often a store that carries no notices is polled.
	FastPoll time.Duration
	// StoreTimeout bounds one call of the store.
	StoreTimeout time.Duration

	// OnPosted is called when another process has added to an inbox.
	OnPosted func()
	// OnPeerGone is called when another process has died or let runs go, or may have.
	OnPeerGone func()
	// OnFailure is called with the name and the error of each call of the store that fails.
	OnFailure func(ctx context.Context, call string, err error)
}

// Hub connects the subscribers of one process with its own runs and with those of its peers.
// It needs [Hub.Listen], [Hub.Publish] and [Hub.Poll] to be running.
type Hub struct {
	config Config
	// carriesNotices reports that the store can pass notices between processes.
	carriesNotices bool
	pollNow        pace.Bell
	publishNow     pace.Bell

	mu sync.Mutex
	// topics holds the agents that have subscribers here, by id.
	topics map[string]*topic
	// outgoing waits to be published.
	outgoing []store.Notice
	// changedInOutgoing holds the agents whose change is in outgoing already.
	changedInOutgoing map[string]bool
	// peersUntil is until when another process may be listening. After it, changes are not published.
	peersUntil time.Time
	// textWantedUntil says, for an agent's id, until when another process wants its text.
	textWantedUntil map[string]time.Time
	// writers holds, by the agent's id, those of the model calls that are under way in this process.
	writers map[string]*Writer
}

// topic is the subscribers to one agent.
type topic struct {
	subscribers map[*Subscription]struct{}
	// textReaders counts the subscribers that take text.
	textReaders int
	// draft is the last reply that they were shown, or nil.
	draft *draft
	// lastPolled is the agent as the last poll found it.
	lastPolled version
}

// NewHub returns a hub with no subscribers.
func NewHub(config Config) *Hub {
	return &Hub{
		config:            config,
		carriesNotices:    config.Session.Notices() != nil,
		pollNow:           pace.NewBell(),
		publishNow:        pace.NewBell(),
		topics:            map[string]*topic{},
		changedInOutgoing: map[string]bool{},
		textWantedUntil:   map[string]time.Time{},
		writers:           map[string]*Writer{},
	}
}

// Changed tells subscribers, here and in other processes, that an agent has changed.
func (h *Hub) Changed(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.changedHereLocked(id)
	if h.carriesNotices && !h.changedInOutgoing[id] && time.Now().Before(h.peersUntil) {
		h.changedInOutgoing[id] = true
		h.queueLocked(store.Notice{Kind: kindChanged, ID: id})
	}
}

// changedHereLocked tells this process's subscribers of a change.
func (h *Hub) changedHereLocked(id string) {
	if t := h.topics[id]; t != nil {
		for s := range t.subscribers {
			s.changed = true
			s.Changed.Ring()
		}
	}
}
