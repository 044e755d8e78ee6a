package actors

import (
	"context"
	"errors"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// post is an inbox item on its way to the store.
type post struct {
	store.Post
	ctx    context.Context
	posted chan store.Posted
	// watcher, if set, waits for the turn that the message starts.
	watcher *watcher
	// opening, if set, is the run that the message starts if its conversation turns out to be new.
	opening *opening
}

// Post stores an item in a root's inbox. With p.Claim, this process takes the
// run up if it is free and defined here.
func (h *Host) Post(ctx context.Context, p store.Post) (store.Posted, error) {
	return h.post(ctx, p, nil)
}

func (h *Host) post(ctx context.Context, p store.Post, w *watcher) (store.Posted, error) {
	if h.closing.Err() != nil {
		return store.Posted{}, ErrClosed
	}
	p.Process, p.Claim = h.Process(), p.Claim && h.Catalog.Get(p.Name) != nil
	request := &post{Post: p, ctx: ctx, posted: make(chan store.Posted, 1), watcher: w}
	h.route(p.ID, request)
	select {
	case posted := <-request.posted:
		return posted, posted.Err
	case <-ctx.Done():
		return store.Posted{}, ctx.Err()
	case <-h.alive.Done():
		return store.Posted{}, ErrClosed
	}
}

func (p *post) handle(a *runActor) { a.posts = append(a.posts, p) }

func (a *runActor) post() {
	p := a.posts[0]
	if err := p.ctx.Err(); err != nil {
		a.posts = a.posts[1:]
		p.posted <- store.Posted{Err: err}
		a.host.tree.Send(a.self, tick{})
		return
	}
	item := p.Post
	item.Claim = item.Claim && !a.owned && a.stage == serving && a.takeSlot()
	item.Opening = a.open(p, item.Claim)
	a.postedLast = true
	a.host.posts.add(item, reply(a, (*runActor).posted))
}

func (a *runActor) posted(res store.Posted, err error) {
	if a.failed(err, res.Err) {
		return
	}
	p := a.posts[0]
	a.posts = a.posts[1:]
	p.posted <- res
	if res.Err != nil {
		return
	}
	h := a.host
	// The answer to a resend can show that the first attempt had claimed the run.
	if !a.owned && a.hasSlot && res.Head.Owner == h.Process() {
		// A conversation that was given no id of its own seldom has a second turn.
		a.resume, a.linger = false, res.N > 1 || a.id != res.Head.UID.String()
		if a.own(res.Head); openedBy(p, res.Head) {
			a.opened(p.opening)
		}
	}
	mine := a.owned && res.Head.UID == a.head.UID
	if w := p.watcher; w != nil {
		if w.turn, w.until = res.N, res.N; mine {
			w.handle(a)
		} else {
			w.done(Outcome{Err: ErrElsewhere})
		}
	}
	if !mine {
		h.waker.bell.Ring()
		return
	}
	a.learn(res.Head.UID, res.Head.Counts)
	// Unless other items are ahead of it, the item needs no reading back.
	if item := []store.Item{{N: res.N, Body: p.Body}}; a.state != nil && p.Lane == store.Message {
		a.consume(item, nil)
	} else if a.state != nil {
		a.consume(nil, item)
	}
}

// postOwn stores an item that an effect of this process produced, and tries until it has.
func (h *Host) postOwn(ctx context.Context, p store.Post) error {
	p.Process = h.Process()
	for failures := 1; ; failures++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		posted, err := h.Store.Post(callCtx, []store.Post{p})
		cancel()
		if err == nil && !errors.Is(posted[0].Err, store.ErrBusy) {
			if posted[0].Err == nil {
				h.route(p.ID, wake{posted[0].Head})
			}
			return posted[0].Err
		}
		if !pace.Sleep(ctx, pace.Backoff(failures)) {
			return ctx.Err()
		}
	}
}
