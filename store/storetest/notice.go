package storetest

import (
	"strconv"
	"strings"

	"github.com/legion-go/legion/store"
)

func (f *fixture) needNotices() {
	if f.self().Notices() == nil {
		f.Skip("the store does not notify")
	}
}

func (f *fixture) publish(p *process, notices ...store.Notice) {
	f.Helper()
	f.ok(p.Publish(f.ctx, notices))
}

func (f *fixture) nextNotice(p *process) store.Notice {
	f.Helper()
	select {
	case n := <-p.Notices():
		return n
	case <-f.ctx.Done():
		f.Fatal("gave up waiting for a notice")
		return store.Notice{}
	}
}

// hears checks p's next notices. A store may report a gap at any time.
func (f *fixture) hears(p *process, want ...store.Notice) {
	f.Helper()
	var got []store.Notice
	for len(got) < len(want) {
		if n := f.nextNotice(p); n.Kind != store.NoticeGap {
			got = append(got, n)
		}
	}
	equal(f, "notices", got, want)
}

func sessionPublish(f *fixture) {
	notices := []store.Notice{
		{Kind: "unheard", ID: "a:b@c", Data: "a\x00b \"\\'\n日本語"},
		{Kind: "bare"},
		{Kind: "bare"},
		{Kind: "long", ID: strings.Repeat("x", 128), Data: strings.Repeat("\x01", store.MaxNoticeData)},
	}
	for i := range 20 {
		notices = append(notices, store.Notice{
			Kind: "delta",
			ID:   strconv.Itoa(i),
			Data: strings.Repeat("🙂", store.MaxNoticeData/4),
		})
	}
	a, b, c := f.self(), f.join(), f.join()
	f.publish(a)
	f.publish(a, notices...)
	f.needNotices()
	f.hears(b, notices...)
	f.hears(c, notices...)

	reply := store.Notice{Kind: "reply"}
	f.publish(b, reply)
	f.hears(a, reply)
}

func postsAreAnnounced(f *fixture) {
	f.needNotices()
	owner, peer := f.self(), f.join()
	announced := func(p store.Post) {
		f.Helper()
		f.post(p)
		f.hears(owner, store.Notice{Kind: store.NoticePosted, ID: p.ID})
		f.hears(peer, store.Notice{Kind: store.NoticePosted, ID: p.ID})
	}
	first := message("unowned")
	announced(first)
	r := f.start("owned", owner)
	announced(claiming(message("owned"), peer))
	announced(signal(r.Head))

	// None of these is announced, so the next notice is of the post after them.
	f.start("claimed", owner)
	f.post(claiming(message("owned"), owner))
	f.post(first)
	first.Name = "other"
	f.is("a misnamed message", f.tryPost(first).Err, store.ErrOtherName)
	last := message("last")
	last.Process = owner.id
	announced(last)
}

func noticesOverflow(f *fixture) {
	f.needNotices()
	slow := f.join()
	f.publish(f.self(), store.Notice{Kind: "ready"})
	f.hears(slow, store.Notice{Kind: "ready"})

	flood := make([]store.Notice, 10_000)
	for i := range flood {
		flood[i] = store.Notice{Kind: "n", Data: strconv.Itoa(i)}
	}
	f.publish(f.self(), flood...)
	// This ends only once every notice, or a gap, has arrived.
	for range flood {
		if f.nextNotice(slow).Kind == store.NoticeGap {
			break
		}
	}
}
