package actors

import (
	"context"
	"errors"
	"time"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// Call posts a message and waits as [Host.Await] does. Once the message is
// stored, the reply has its turn's number even if there is an error.
func (h *Host) Call(ctx context.Context, p store.Post) (store.Posted, step.Reply, error) {
	w, outcomes := newWatcher(0)
	posted, err := h.post(ctx, p, w)
	if err != nil {
		return posted, step.Reply{}, err
	}
	reply, err := h.Receive(ctx, outcomes)
	if errors.Is(err, ErrElsewhere) {
		reply, err = h.Await(ctx, posted.Head, posted.N)
	}
	reply.Turn = posted.N
	return posted, reply, err
}

func newWatcher(turn int64) (*watcher, chan Outcome) {
	outcomes := make(chan Outcome, 1)
	return &watcher{turn: turn, until: turn, done: func(o Outcome) { outcomes <- o }}, outcomes
}

// Receive waits for a watcher's outcome.
func (h *Host) Receive(ctx context.Context, outcomes <-chan Outcome) (step.Reply, error) {
	select {
	case o := <-outcomes:
		return o.Reply, o.Err
	case <-ctx.Done():
		return step.Reply{}, ctx.Err()
	case <-h.alive.Done():
	}
	select {
	case o := <-outcomes:
		return o.Reply, o.Err
	default:
		return step.Reply{}, ErrClosed
	}
}

// Await waits until a turn of a root has ended or the run is at rest, in
// whichever process. It takes the run up here if nobody else is running it, and
// it outlasts an outage of the store.
func (h *Host) Await(ctx context.Context, root store.Head, turn int64) (step.Reply, error) {
	sub := h.Subscribe(root.ID, false)
	defer sub.Close()
	for {
		reply, err := h.look(ctx, root, turn)
		var again <-chan time.Time
		switch {
		case errors.Is(err, ErrElsewhere), errors.Is(err, store.ErrOwned):
		case errors.Is(err, ErrUnavailable), errors.Is(err, ErrFull), errors.Is(err, store.ErrCondition):
			again = time.After(patience / 8)
		default:
			return reply, err
		}
		select {
		case <-sub.Changed:
		case <-again:
		case <-ctx.Done():
			return step.Reply{}, ctx.Err()
		case <-h.closing.Done():
			return step.Reply{}, ErrClosed
		}
	}
}

// look returns the turn's reply, or [ErrElsewhere] if the run must change first.
func (h *Host) look(ctx context.Context, root store.Head, turn int64) (step.Reply, error) {
	head, err := Find(ctx, h.Store, root.ID)
	if err != nil {
		return step.Reply{}, err
	}
	if head.UID != root.UID {
		return step.Reply{}, store.ErrNotFound
	}
	signalled := head.Signals > head.SignalsRead
	when, free := h.claimable(head)
	switch {
	// A signal that is about to be read may still change what is pending after the turn.
	case ended(head, turn) && (!signalled || head.Turn > turn || (!head.Live && h.Catalog.Get(head.Name) == nil)):
		return h.findReply(ctx, head, turn)
	case head.Owner == h.Process():
		w, outcomes := newWatcher(turn)
		h.route(head.ID, w)
		return h.Receive(ctx, outcomes)
	case free && h.Catalog.Get(head.Name) != nil:
		w, outcomes := newWatcher(turn)
		h.Drive(Drive{Head: head, When: when, Linger: true, Done: w.done, watcher: w})
		return h.Receive(ctx, outcomes)
	case resting(head, turn):
		return h.standing(ctx, head.ID, turn)
	}
	return step.Reply{}, ErrElsewhere
}

// ended reports that a turn is over.
func ended(head store.Head, turn int64) bool {
	return head.Turn > turn || (head.Turn == turn && head.Execution == nil)
}

// resting reports that the open turn waits, and with it the given one.
func resting(head store.Head, turn int64) bool {
	e := journal.ReadExecution(head.Execution)
	if head.Status == store.Failed && head.WakeAt.IsZero() {
		return true
	}
	return head.Signals == head.SignalsRead && e != nil && e.Phase.AtRest() && (e.Phase != journal.PhaseFailed || head.Turn == turn)
}

// claimable reports whether a root needs an owner and has none, and the condition to claim it on.
func (h *Host) claimable(head store.Head) (store.When, bool) {
	switch {
	case head.Live:
		return 0, false
	case head.WakeAt.IsZero():
		return store.IfInterrupted, head.Status == store.Running
	default:
		// A post stamps the store's own time, which this clock may trail a little.
		return store.IfDue, !head.WakeAt.After(h.Now().Add(patience / 8))
	}
}

func (h *Host) standing(ctx context.Context, id string, turn int64) (step.Reply, error) {
	loaded, err := LoadOne(ctx, h.Store, store.Load{ID: id, Journals: true})
	if err != nil {
		return step.Reply{}, err
	}
	if !resting(loaded.Head, turn) || ended(loaded.Head, turn) {
		return step.Reply{}, store.ErrCondition
	}
	run, err := step.Load(nil, loaded)
	if err != nil {
		return step.Reply{}, err
	}
	return run.Standing(turn), nil
}

// findReply reads the journal backwards to the end of a turn.
func (h *Host) findReply(ctx context.Context, head store.Head, turn int64) (step.Reply, error) {
	reply, found := step.Reply{Turn: turn}, turn == 0
	for end, size := head.Seq, int64(4); end > 0 && !found; end, size = end-size, min(2*size, pageSize) {
		after := max(end-size, 0)
		entries, err := h.Store.Entries(ctx, store.Range{UID: head.UID, After: after, Limit: int(end - after)})
		if err != nil {
			return reply, Unavailable(ctx, err)
		}
		reply, found = step.FindReply(entries, turn)
	}
	if !found {
		return reply, store.ErrNotFound
	}
	if head.Status != store.Waiting {
		return reply, nil
	}
	loaded, err := LoadOne(ctx, h.Store, store.Load{ID: head.ID, Journals: true})
	if err != nil {
		return reply, err
	}
	run, err := step.Load(nil, loaded)
	if err == nil {
		reply.Pending = run.Pending()
	}
	return reply, err
}
