package actors

import (
	"context"
	"slices"

	"github.com/legion-go/legion/store"
)

// reader is someone who has read a root's head from the store, and is about to report what it says.
//
// The store shows a write to readers before the run's actor gets the answer and publishes it. Without
// waiting for that, a caller could get a turn's reply before OnEvent, the log and the metrics have its end.
type reader struct {
	head store.Head
	// published is closed once the actor has no write out that head includes.
	published chan struct{}
}

// awaitPublished waits until this process has published those of its writes that a root's head includes.
func (h *Host) awaitPublished(ctx context.Context, head store.Head) error {
	r := reader{head: head, published: make(chan struct{})}
	h.agents.Send(r)
	select {
	case <-r.published:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-h.alive.Done():
		return nil // Nothing more will be published.
	}
}

func (r reader) handle(a *runActor) { a.waiters.readers = append(a.waiters.readers, r) }

// mayHaveSeen reports that the reader's head can include a write.
func (r reader) mayHaveSeen(w *write) bool {
	if r.head.UID != w.Changes[0].UID {
		return false
	}
	return r.head.Epoch > w.Epoch || (r.head.Epoch == w.Epoch && r.head.Writes >= w.N)
}

// releaseReaders lets those go on who need not wait for the write in flight, which may be nil.
func (ws *waiters) releaseReaders(inFlight *write) {
	ws.readers = slices.DeleteFunc(ws.readers, func(r reader) bool {
		if inFlight != nil && r.mayHaveSeen(inFlight) {
			return false
		}
		close(r.published)
		return true
	})
}
