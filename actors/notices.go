package actors

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// What processes tell each other, besides the store's own notices.
const (
	// noticeChanged: an agent has a new commit; with no id, any may have.
	noticeChanged store.NoticeKind = "changed"
	// noticeWant: send this agent's text for the next wantFor.
	noticeWant store.NoticeKind = "want"
	// noticeText: a piece of text, after the entry's number and a space.
	noticeText store.NoticeKind = "text"
	// noticeGone: a process has died or is leaving.
	noticeGone store.NoticeKind = "gone"
)

const (
	wantFor = time.Minute
	// publishGap keeps a busy process to a hundred publications a second.
	publishGap = 10 * time.Millisecond
	// mostOutgoing bounds the notices that wait. Past it they are dropped for a gap.
	mostOutgoing = 50_000
)

// queue needs the lock.
func (b *hub) queue(n store.Notice) {
	if !b.notifies {
		return
	}
	if len(b.outgoing) == mostOutgoing {
		b.outgoing = []store.Notice{{Kind: store.NoticeGap}}
	}
	b.outgoing = append(b.outgoing, n)
	b.publishBell.Ring()
}

func (b *hub) announce(n store.Notice) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue(n)
}

// hasCompany notes that there is another process. One that is new to this one may have missed a change.
func (b *hub) hasCompany() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().After(b.company) {
		b.queue(store.Notice{Kind: noticeChanged})
	}
	b.company = time.Now().Add(b.host.Lease)
}

func (b *hub) takeNotices() []store.Notice {
	b.mu.Lock()
	defer b.mu.Unlock()
	notices := b.outgoing
	b.outgoing = nil
	clear(b.changed)
	return notices
}

// text passes on a piece of the reply that a model in this process is writing.
func (b *hub) text(id string, after int64, piece string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.write(id, after, piece)
	if until, wanted := b.wanted[id]; !wanted || time.Now().After(until) {
		return
	}
	prefix := strconv.FormatInt(after, 10) + " "
	for piece != "" {
		part := text.Prefix(piece, store.MaxNoticeData-len(prefix))
		b.queue(store.Notice{Kind: noticeText, ID: id, Data: prefix + part})
		piece = piece[len(part):]
	}
}

func (b *hub) publish(ctx context.Context) {
	renew := time.NewTicker(wantFor / 3)
	defer renew.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-renew.C:
			b.renewWants()
		case <-b.publishBell:
			sendCtx, cancel := context.WithTimeout(ctx, storeTimeout)
			err := b.host.lease.session.Publish(sendCtx, b.takeNotices())
			cancel()
			pause := publishGap
			if err != nil {
				b.announce(store.Notice{Kind: store.NoticeGap})
				pause = timerPoll
			}
			pace.Sleep(ctx, pause)
		}
	}
}

// renewWants asks again for the text that is read here, and forgets others' lapsed requests.
func (b *hub) renewWants() {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.wanted, func(_ string, until time.Time) bool { return time.Now().After(until) })
	for id, t := range b.topics {
		if t.readers > 0 {
			b.queue(store.Notice{Kind: noticeWant, ID: id})
		}
	}
}

func (b *hub) listen(ctx context.Context) {
	h := b.host
	// A process that has just joined does not know whose text the others read.
	b.announce(store.Notice{Kind: noticeWant})
	for notices := h.lease.session.Notices(); ; {
		select {
		case <-ctx.Done():
			return
		case n := <-notices:
			switch {
			case n.Kind == store.NoticePosted:
				h.waker.bell.Ring()
			case n.Kind == store.NoticeGap, n.Kind == noticeGone:
				h.peerGone()
			case n.Kind == noticeChanged && n.ID == "":
				b.pollBell.Ring()
			case n.Kind == noticeWant && n.ID == "":
				b.hasCompany()
				b.renewWants()
			default:
				b.receive(n)
			}
		}
	}
}

func (b *hub) receive(n store.Notice) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch n.Kind {
	case noticeChanged:
		b.ring(n.ID)
	case noticeWant:
		b.wanted[n.ID] = time.Now().Add(wantFor)
	case noticeText:
		number, piece, _ := strings.Cut(n.Data, " ")
		if after, err := strconv.ParseInt(number, 10, 64); err == nil {
			b.write(n.ID, after, piece)
		}
	}
}
