package storetest

import (
	"time"

	"github.com/legion-go/legion/store"
)

var wakeChecks = []check{
	{"PostBringsItForward", postBringsWakeForward},
	{"UnseenPostKeepsIt", unseenPostKeepsWake},
	{"ComesDue", wakeComesDue},
}

func postBringsWakeForward(f *fixture) {
	now := f.now()
	past, future := now.Add(-time.Hour), now.Add(time.Hour)
	equal(f, "WakeAt after release", f.rest("later", store.Waiting, future).WakeAt, future)
	f.between("a later WakeAt after a post", f.post(message("later")).Head.WakeAt, now, f.now())
	f.rest("earlier", store.Waiting, past)
	equal(f, "an earlier WakeAt after a post", f.post(message("earlier")).Head.WakeAt, past)
}

func unseenPostKeepsWake(f *fixture) {
	future := f.now().Add(time.Hour)
	for id, item := range map[string]func(store.Head) store.Post{
		"message": func(h store.Head) store.Post { return message(h.ID) },
		"signal":  signal,
	} {
		r := f.start(id, f.self())
		postUnseen := func(w store.Write) {
			f.Helper()
			posted := f.post(item(r.Head)).Head
			r.commit(w)
			equal(f, "Counts", r.Counts, posted.Counts)
			equal(f, "WakeAt with an unseen "+id, f.head(id).WakeAt, posted.WakeAt)
		}
		postUnseen(r.step())
		r.commit(r.step())
		equal(f, "WakeAt once the "+id+" is seen", f.head(id).WakeAt, never)

		for _, wakeAt := range []time.Time{never, future} {
			postUnseen(r.release(store.Waiting, wakeAt))
			equal(f, "the root after release", ownershipOf(f.head(id)),
				ownership{Status: store.Waiting, Wakes: true, Epoch: r.Epoch, Writes: r.Writes})
			f.tick()
			claimed := f.tryClaim(r.UID, f.self(), store.IfDue)
			f.ok(claimed.Err)
			r.Head = claimed.Head
		}

		f.post(item(r.Head))
		w := r.release(store.Waiting, future)
		w.Seen = f.head(id).Counts
		r.commit(w)
		equal(f, "WakeAt with a "+id+" that is seen but unread", f.head(id).WakeAt, future)
	}
}

func wakeComesDue(f *fixture) {
	wakeAt := f.now().Add(30 * time.Millisecond)
	root := f.rest("a", store.Waiting, wakeAt)
	f.await("the root to be due", func() bool { return len(f.list(store.Filter{Due: true})) == 1 })
	if now := f.now(); now.Before(wakeAt) {
		f.Errorf("the root was due at %v, before its WakeAt of %v", now, wakeAt)
	}
	f.ok(f.tryClaim(root.UID, f.self(), store.IfDue).Err)
	equal(f, "due roots after the claim", f.list(store.Filter{Due: true}), nil)
}
