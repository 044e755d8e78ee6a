package storetest

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var commitChecks = []check{
	{"ReplacesTheCheckpoint", commitReplacesTheCheckpoint},
	{"KeepsEntriesInOrder", commitKeepsEntriesInOrder},
	{"ConsumesTheInbox", commitConsumesTheInbox},
	{"Usage", commitStoresUsage},
	{"Resend", commitResend},
	{"Fencing", commitFencing},
	{"OtherWriter", commitOtherWriter},
	{"Descendants", commitDescendants},
	{"Neighbours", commitNeighbours},
}

func commitReplacesTheCheckpoint(f *fixture) {
	r := f.start("a", f.self())
	want, before := r.Head, f.tick()
	w := r.step("one", "two")
	w.Changes[0].Checkpoint = store.Checkpoint{
		Status: store.Running, Seq: 2, Skip: 1, Turn: 1, Execution: []byte("phase"), LastError: "429",
		InputTokens: 1 << 40, OutputTokens: 5, CachedTokens: 7,
	}
	equal(f, "the answer", f.tryCommit(w), store.Committed{Counts: store.Counts{Messages: 1}})
	got := f.head("a")
	f.between("UpdatedAt", got.UpdatedAt, before.Add(time.Millisecond), f.now())
	want.Checkpoint, want.Writes, want.UpdatedAt = w.Changes[0].Checkpoint, 1, got.UpdatedAt
	equal(f, "the head", got, want)

	r.Head = got
	w = r.release(store.Idle, never, "three")
	w.Changes[0].Checkpoint = store.Checkpoint{Status: store.Idle, Seq: 3, Turn: 1}
	r.commit(w)
	loaded := f.load("a")
	equal(f, "the second checkpoint", loaded.Head.Checkpoint, w.Changes[0].Checkpoint)
	equal(f, "ownership after release", ownershipOf(loaded.Head), ownership{Status: store.Idle, Epoch: 1, Writes: 2})
	equal(f, "entries", loaded.Entries, entries("one", "two", "three"))
}

func commitKeepsEntriesInOrder(f *fixture) {
	r := f.start("a", f.self())
	r.commit(r.step("a"))
	r.commit(r.step("b", "c"))
	r.commit(r.step("d", "e", "f"))
	r.commit(r.step("g", "h", "i", "j"))
	equal(f, "entries", f.load("a").Entries, entries("a", "b", "c", "d", "e", "f", "g", "h", "i", "j"))
}

func commitConsumesTheInbox(f *fixture) {
	r := f.start("a", f.self())
	for range 2 {
		f.post(message("a"))
		f.post(signal(r.Head))
	}
	unread := func(messages, signals []int64) {
		f.Helper()
		loaded := f.load("a")
		equal(f, "unread messages", numbers(loaded.Messages), messages)
		equal(f, "unread signals", numbers(loaded.Signals), signals)
	}
	w := r.step()
	w.Changes[0].Turn = 0
	r.commit(w)
	equal(f, "Counts", r.Counts, store.Counts{Messages: 3, Signals: 2})
	unread([]int64{1, 2, 3}, []int64{1, 2})

	w = r.step()
	w.Changes[0].Turn, w.SignalsRead = 2, 1
	r.commit(w)
	unread([]int64{3}, []int64{2})
	equal(f, "SignalsRead", f.head("a").SignalsRead, 1)

	w = r.step()
	w.SignalsRead = 2
	r.commit(w)
	unread(nil, nil)
	f.post(signal(r.Head))
	unread(nil, []int64{3})
}

func numbers(items []store.Item) (all []int64) {
	for _, item := range items {
		all = append(all, item.N)
	}
	return all
}

func commitResend(f *fixture) {
	r := f.start("a", f.self())
	first := delivering(with(r.step("one"), child("a.1", "a", "task")), "ops")
	r.commit(first)
	f.post(message("a"))
	f.unchanged("a", func() {
		equal(f, "the answer to a resend", f.tryCommit(first), store.Committed{Counts: store.Counts{Messages: 2}})
	})

	last := delivering(r.release(store.Idle, never, "two"), "ops")
	r.commit(last)
	f.post(message("a"))
	f.unchanged("a", func() {
		f.is("a resend of the release", f.tryCommit(last).Err, nil)
		f.is("a stale resend", f.tryCommit(first).Err, store.ErrFenced)
	})
	equal(f, "entries", f.load("a").Entries, entries("one", "two"))
	equal(f, "deliveries", len(f.deliveries(store.DeliveryFilter{})), 2)

	r = f.claim(r.UID, f.self())
	r.commit(r.step("three"))
	r.commit(r.step("four"))
	f.unchanged("a", func() {
		f.is("a resend of the release in a later epoch", f.tryCommit(last).Err, store.ErrFenced)
	})
}

func commitFencing(f *fixture) {
	fenced := func(what string, w store.Write) {
		f.Helper()
		f.unchanged("a", func() {
			f.is(what, f.tryCommit(delivering(with(w, child("a.1", "a", "task")), "ops")).Err, store.ErrFenced)
		})
		f.absent("a.1")
		equal(f, "deliveries after "+what, f.deliveries(store.DeliveryFilter{}), nil)
	}
	root := f.post(message("a")).Head
	fenced("a write before any claim", (&run{f, root}).step("x"))

	first := f.join()
	old := f.claim(root.UID, first)
	w := old.step("x")
	w.N++
	fenced("a write that skips one", w)
	w = old.step("x")
	w.Epoch++
	fenced("a write of a later epoch", w)
	w = old.step("x")
	w.Changes[0].UID = newID()
	fenced("a write to no root", w)

	f.leave(first)
	old.commit(old.step("from a dead owner, before the takeover"))
	r := f.claim(root.UID, f.self())
	r.commit(r.step("from the new owner"))
	fenced("a write by the old owner", old.step("x"))
	r.commit(r.release(store.Running, never))
	fenced("a write after release", r.step("x"))
}

func commitDescendants(f *fixture) {
	r := f.start("a", f.self())
	son, grandson := child("a.1", "a", "one"), child("a.1.1", "a.1", "x", "y")
	before := f.now()
	r.commit(with(r.step("root"), son, grandson))
	got, after := f.load("a.1.1"), f.tick()
	f.between("CreatedAt", got.Head.CreatedAt, before, after)
	f.between("UpdatedAt", got.Head.UpdatedAt, before, after)
	equal(f, "a new descendant", got, store.Loaded{Agent: store.Agent{Entries: entries("x", "y"), Head: store.Head{
		UID: grandson.UID, ID: "a.1.1", Name: "helper", Parent: "a.1", Root: "a", Checkpoint: grandson.Checkpoint,
		CreatedAt: got.Head.CreatedAt, UpdatedAt: got.Head.UpdatedAt,
	}}})

	want := f.head("a.1")
	son.New, son.Entries = nil, entries("two")
	son.Checkpoint = store.Checkpoint{Status: store.Failed, Seq: 2, Turn: 1, LastError: "401", OutputTokens: 9}
	f.unchanged("a.1.1", func() {
		r.commit(with(r.release(store.Waiting, after.Add(time.Hour)), son))
		f.claim(r.UID, f.self())
	})
	got = f.load("a.1")
	f.between("UpdatedAt", got.Head.UpdatedAt, after.Add(time.Millisecond), f.now())
	want.Checkpoint, want.UpdatedAt = son.Checkpoint, got.Head.UpdatedAt
	equal(f, "a changed descendant", got.Agent, store.Agent{Head: want, Entries: entries("one", "two")})
}

func commitNeighbours(f *fixture) {
	start := func(id string) *run { return f.start(id, f.self()) }
	a, b, c, d, e := start("a"), start("b"), start("c"), start("d"), start("e")
	f.post(message("e"))
	stale := b.step("x")
	stale.Epoch--
	takenID := delivering(with(c.step("x"), child("c.1", "c", "task"), child("a", "c", "task")), "ops")
	resent := d.step("d")
	d.commit(resent)

	var answers []store.Committed
	f.unchanged("c", func() { answers = f.commitAll(e.step("e"), resent, takenID, stale, a.step("a")) })
	equal(f, "the first answer", answers[0], store.Committed{Counts: store.Counts{Messages: 2}})
	f.is("the resent write", answers[1].Err, nil)
	if err := answers[2].Err; err == nil || errors.Is(err, store.ErrFenced) {
		f.Errorf("a write that creates a taken id: got error %v, want the cause", err)
	}
	f.is("the stale write", answers[3].Err, store.ErrFenced)
	equal(f, "the last answer", answers[4], store.Committed{Counts: store.Counts{Messages: 1}})

	for id, want := range map[string][][]byte{"a": entries("a"), "b": nil, "d": entries("d"), "e": entries("e")} {
		equal(f, "the entries of "+id, f.load(id).Entries, want)
	}
	f.absent("c.1")
	equal(f, "deliveries", f.deliveries(store.DeliveryFilter{}), nil)
	c.commit(c.release(store.Failed, never, "the owner can still write"))
	equal(f, "the owner", f.head("c").Owner, uuid.Nil)
}

// commitOtherWriter sends the writes of a process that was given the same epoch before the store lost commits.
func commitOtherWriter(f *fixture) {
	r := f.start("a", f.self())
	stale := r.step("from before")
	stale.Process = f.join().id
	f.unchanged("a", func() { f.is("the next write, from another process", f.tryCommit(stale).Err, store.ErrFenced) })
	r.commit(r.step("the owner's"))
	f.is("a write with the number of the owner's last", f.tryCommit(stale).Err, store.ErrFenced)
}
