package actors

import (
	"context"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store"
)

// findRequest asks a run's actor for one of its open requests.
type findRequest struct {
	root    store.Head
	request string
	// answer gets the request, or is closed.
	answer chan agent.Pending
}

// RequestInMemory returns an open request of a root with this head, if it has many and its run is in memory here.
// Otherwise it reports false, which says nothing of the request.
func (h *Host) RequestInMemory(ctx context.Context, root store.Head, request string) (p agent.Pending, found bool) {
	if root.Needs.Requests < manyRequests || h.isClosing() {
		return p, false
	}
	answer := make(chan agent.Pending, 1)
	h.route(root.ID, findRequest{root: root, request: request, answer: answer})
	select {
	case p, found = <-answer:
	case <-ctx.Done():
	case <-h.closing.Done():
	}
	return p, found
}

func (f findRequest) handle(a *runActor) {
	defer close(f.answer)
	// Only this actor has written in its epoch, so the run is no older than the head.
	own := &a.ownership.head
	if a.run == nil || own.UID != f.root.UID || own.Epoch != f.root.Epoch {
		return
	}
	if p, found := a.run.Request(f.request); found {
		f.answer <- p
	}
}
