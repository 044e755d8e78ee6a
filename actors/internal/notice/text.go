package notice

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// mostText bounds what is kept of a reply that is being written. Readers get the whole of it in the journal anyway.
const mostText = 1 << 20

// Text is part of a reply that a model is writing.
type Text struct {
	// After is the number of the journal entry that the reply follows.
	After int64
	// Bytes must not be changed, since subscribers share them.
	Bytes []byte
}

// draft is what this process has of a reply that a model is writing, here or in a peer. The hub's lock guards it.
type draft struct {
	// after is the number of the journal entry that the reply follows.
	after int64
	// start is where in the reply the bytes begin. It is zero unless a peer began to write before it was asked.
	start int
	bytes []byte
}

func (d *draft) end() int { return d.start + len(d.bytes) }

// add appends a piece, and reports whether there was room. After one that did not fit, none does.
func (d *draft) add(piece string) bool {
	if len(d.bytes) >= mostText {
		return false
	}
	d.bytes = append(d.bytes, piece...)
	return true
}

// Writer passes on the text of one model call. Close it when the call has ended.
type Writer struct {
	hub *Hub
	id  string
	// draft is guarded by the hub's lock.
	draft *draft
}

// NewWriter returns the writer of a reply of an agent that follows the journal entry numbered after.
// An earlier writer of that agent, whose call was given up, passes on nothing more.
func (h *Hub) NewWriter(id string, after int64) *Writer {
	w := &Writer{hub: h, id: id, draft: &draft{after: after}}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.writers[id] = w
	return w
}

// Add gives subscribers, here and in other processes, the next piece of the reply.
func (w *Writer) Add(piece string) {
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	offset := w.draft.end()
	if h.writers[w.id] == w && w.draft.add(piece) {
		w.passOnLocked(offset)
	}
}

// passOnLocked gives subscribers what has been written from an offset on.
func (w *Writer) passOnLocked(offset int) {
	h := w.hub
	h.showLocked(w.id, w.draft)
	until, wanted := h.textWantedUntil[w.id]
	if wanted && !time.Now().After(until) {
		h.queueTextLocked(w.id, w.draft.after, offset, string(w.draft.bytes[offset:]))
	}
}

// Close forgets the reply. Subscribers that have yet to take its end still get that.
func (w *Writer) Close() {
	h := w.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.writers[w.id] == w {
		delete(h.writers, w.id)
	}
}

// IsWriting reports that an agent's model is being called in this process.
func (h *Hub) IsWriting(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.writers[id] != nil
}

// WriteOnAfter says that an agent's model is still writing, although its journal has grown up to the entry
// numbered after. Readers drop the text before any entry, so they are given the reply again from its start.
func (h *Hub) WriteOnAfter(id string, after int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.writers[id]; w != nil && w.draft.after < after {
		w.draft = &draft{after: after, bytes: w.draft.bytes}
		w.passOnLocked(0)
	}
}

// showLocked tells this process's subscribers that a draft is new, or has grown.
func (h *Hub) showLocked(id string, d *draft) {
	t := h.topics[id]
	if t == nil || t.textReaders == 0 {
		return
	}
	t.draft = d
	for s := range t.subscribers {
		if s.wants != NoText {
			s.Changed.Ring()
		}
	}
}

// queueTextLocked queues a piece of text for the peers, in as many notices as it takes.
func (h *Hub) queueTextLocked(id string, after int64, offset int, piece string) {
	for piece != "" {
		prefix := fmt.Sprintf("%d %d ", after, offset)
		part := text.Prefix(piece, store.MaxNoticeData-len(prefix))
		h.queueLocked(store.Notice{Kind: kindText, ID: id, Data: prefix + part})
		piece = piece[len(part):]
		offset += len(part)
	}
}

// receiveTextLocked takes a piece of a reply that a peer is writing. A piece that does not join up
// with what came before is dropped, as is one that comes again because another process has asked for the start.
func (h *Hub) receiveTextLocked(n store.Notice) {
	t := h.topics[n.ID]
	fields := strings.SplitN(n.Data, " ", 3)
	if t == nil || len(fields) < 3 {
		return
	}
	after, _ := strconv.ParseInt(fields[0], 10, 64)
	offset, _ := strconv.Atoi(fields[1])
	d := t.draft
	if d == nil || d.after != after || offset < d.start {
		d = &draft{after: after, start: offset}
	}
	piece := fields[2]
	if offset <= d.end() && d.end() < offset+len(piece) && d.add(piece[d.end()-offset:]) {
		h.showLocked(n.ID, d)
	}
}
