package notice

import (
	"context"
	"maps"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// What processes tell each other, besides the store's own notices.
const (
	// kindChanged says that an agent has a new commit. With no id, any agent may have one.
	kindChanged store.NoticeKind = "changed"
	// kindWantText asks for an agent's text, for the time wantTextFor.
	// With no id, it comes from a new process, and asks the others to repeat what they want.
	kindWantText store.NoticeKind = "want"
	// kindText holds the number of an entry, an offset in the reply that follows that entry, and the
	// piece of the reply at that offset. Spaces stand between the three.
	kindText store.NoticeKind = "text"
	// kindGone says that a process has died, or has let runs go as it shuts down.
	kindGone store.NoticeKind = "gone"
)

// fromTheStart is the data of a kindWantText that also asks for what has been written already.
const fromTheStart = "all"

const (
	wantTextFor = time.Minute
	// publishGap keeps a busy process to a hundred publications a second.
	publishGap = 10 * time.Millisecond
	// publishRetry is the pause after a publication that failed.
	publishRetry = time.Second
	// mostOutgoing bounds the notices that wait. Past it, one notice of a gap replaces them all.
	mostOutgoing = 50_000
)

// AnnounceGone tells the peers that there may be runs with no owner.
func (h *Hub) AnnounceGone() { h.queue(store.Notice{Kind: kindGone}) }

// AnnounceDue tells the peers that a root is due, as a post to it would.
func (h *Hub) AnnounceDue(id string) { h.queue(store.Notice{Kind: store.NoticePosted, ID: id}) }

// NotePeers says that another process is there to hear of changes.
func (h *Hub) NotePeers() {
	h.mu.Lock()
	defer h.mu.Unlock()
	wasAlone := time.Now().After(h.peersUntil)
	if wasAlone {
		// No change was published so far, so the peer may have missed one.
		h.queueLocked(store.Notice{Kind: kindChanged})
	}
	h.peersUntil = time.Now().Add(h.config.Lease)
}

// Leave publishes the notices that are left, and says that this process is going, so
// that its peers take up its runs at once. If that fails, they find out at their next heartbeat.
func (h *Hub) Leave(ctx context.Context) {
	last := append(h.takeOutgoing(), store.Notice{Kind: kindGone})
	if err := h.config.Session.Publish(ctx, last); err != nil {
		h.config.OnFailure(ctx, "publish notices", err)
	}
}

func (h *Hub) queue(n store.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queueLocked(n)
}

func (h *Hub) queueLocked(n store.Notice) {
	if !h.carriesNotices {
		return
	}
	if len(h.outgoing) == mostOutgoing {
		h.outgoing = []store.Notice{{Kind: store.NoticeGap}}
	}
	h.outgoing = append(h.outgoing, n)
	h.publishNow.Ring()
}

func (h *Hub) takeOutgoing() []store.Notice {
	h.mu.Lock()
	defer h.mu.Unlock()
	notices := h.outgoing
	h.outgoing = nil
	clear(h.changedInOutgoing)
	return notices
}

// Publish sends the queued notices to the peers, until ctx ends.
func (h *Hub) Publish(ctx context.Context) {
	renew := time.NewTicker(wantTextFor / 3)
	defer renew.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-renew.C:
			h.renewWants("")
		case <-h.publishNow:
			pause := publishGap
			if err := h.publishOutgoing(ctx); err != nil {
				h.config.OnFailure(ctx, "publish notices", err)
				h.queue(store.Notice{Kind: store.NoticeGap})
				pause = publishRetry
			}
			pace.Sleep(ctx, pause)
		}
	}
}

func (h *Hub) publishOutgoing(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, h.config.StoreTimeout)
	defer cancel()
	return h.config.Session.Publish(ctx, h.takeOutgoing())
}

// renewWants asks again for the text that is read here, and forgets what peers have stopped asking for.
// data is that of the notices.
func (h *Hub) renewWants(data string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.textWantedUntil, func(_ string, until time.Time) bool { return time.Now().After(until) })
	for id, t := range h.topics {
		if t.textReaders > 0 {
			h.queueLocked(store.Notice{Kind: kindWantText, ID: id, Data: data})
		}
	}
}

// Listen acts on the notices of the store and of the peers, until ctx ends.
func (h *Hub) Listen(ctx context.Context) {
	// A process that has just joined does not know whose text the others read.
	h.queue(store.Notice{Kind: kindWantText})
	notices := h.config.Session.Notices()
	for {
		select {
		case <-ctx.Done():
			return
		case n := <-notices:
			h.receive(n)
		}
	}
}

func (h *Hub) receive(n store.Notice) {
	switch {
	case n.Kind == store.NoticePosted:
		h.config.OnPosted()
	case n.Kind == store.NoticeGap, n.Kind == kindGone:
		h.config.OnPeerGone()
	case n.Kind == kindChanged && n.ID == "":
		h.PollNow()
	case n.Kind == kindWantText && n.ID == "":
		h.NotePeers()
		// The new process may begin a reply before it hears this.
		h.renewWants(fromTheStart)
	default:
		h.receiveAboutAgent(n)
	}
}

func (h *Hub) receiveAboutAgent(n store.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch n.Kind {
	case kindChanged:
		h.changedHereLocked(n.ID)
	case kindWantText:
		h.textWantedUntil[n.ID] = time.Now().Add(wantTextFor)
		if w := h.writers[n.ID]; w != nil && n.Data == fromTheStart {
			h.queueTextLocked(n.ID, w.draft.after, 0, string(w.draft.bytes))
		}
	case kindText:
		h.receiveTextLocked(n)
	}
}
