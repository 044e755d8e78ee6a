package storetest

import (
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var manageChecks = []check{
	{"Create", createStoresAFork},
	{"Scheduled", scheduledRootKeepsItsExecution},
	{"DeleteRefusals", deleteRefusals},
	{"DeleteAndReuse", deleteAndReuse},
	{"DeleteIdleSince", deleteIdleSince},
}

func (f *fixture) delete(uid uuid.UUID, idleSince time.Time) error {
	return f.store.Delete(f.ctx, store.Delete{UID: uid, IdleSince: idleSince})
}

func createStoresAFork(f *fixture) {
	c := store.Create{UID: newID(), ID: "fork", Name: name, Entries: entries("one", "two", "three")}
	c.Checkpoint = store.Checkpoint{Status: store.Idle, Seq: 3, Skip: 1, Turn: 2}
	spend(&c.Checkpoint, 1)
	before := f.now()
	f.ok(f.store.Create(f.ctx, c))
	got := f.load("fork")
	f.between("CreatedAt", got.Head.CreatedAt, before, f.now())
	f.between("UpdatedAt", got.Head.UpdatedAt, before, f.now())
	equal(f, "the fork", got, store.Loaded{Agent: store.Agent{Entries: c.Entries[1:], Head: store.Head{
		UID: c.UID, ID: "fork", Name: name, Root: "fork", Checkpoint: c.Checkpoint, Counts: store.Counts{Messages: 2},
		CreatedAt: got.Head.CreatedAt, UpdatedAt: got.Head.UpdatedAt,
	}}})

	p := claiming(message("fork"), f.self())
	p.MaxUnread = 1
	posted := f.post(p)
	equal(f, "the number of the next message", posted.N, 3)
	r := &run{f, posted.Head}
	r.commit(with(r.step("four"), child("fork.1", "fork")))
	equal(f, "the journal", f.entries(store.Range{UID: c.UID, Limit: 9}), entries("one", "two", "three", "four"))

	f.unchanged("fork", func() {
		for _, c.ID = range []string{"fork", "fork.1"} {
			c.UID = newID()
			f.is("create "+c.ID+" again", f.store.Create(f.ctx, c), store.ErrExists)
			equal(f, "the journal of a refused fork", f.entries(store.Range{UID: c.UID, Limit: 9}), nil)
		}
	})
}

// A schedule is a root that never has a message or an entry.
func scheduledRootKeepsItsExecution(f *fixture) {
	c := store.Create{UID: newID(), ID: "schedule/digest", Name: "legion/schedule"}
	c.Checkpoint = store.Checkpoint{Status: store.Running, Execution: []byte("new")}
	f.ok(f.store.Create(f.ctx, c))
	f.selects(store.Filter{Roots: true, Status: store.Running, Unowned: true}, c.ID)

	r := f.claim(c.UID, f.self())
	equal(f, "the execution", r.Execution, c.Execution)
	w := r.release(store.Scheduled, f.now().Add(-time.Minute))
	w.Changes[0].Execution = []byte("fired")
	r.commit(w)
	equal(f, "the execution after a release", f.head(c.ID).Execution, []byte("fired"))
	f.selects(store.Filter{Roots: true, Status: store.Scheduled}, c.ID)
	f.selects(store.Filter{Due: true, Unowned: true, Names: []string{c.Name}}, c.ID)
	equal(f, "the totals", f.totals(), store.Totals{Stalled: 1})
}

func deleteRefusals(f *fixture) {
	owner := f.join()
	r := f.start("a", owner)
	sub, since := r.spawn("a.1"), f.now().Add(time.Hour)
	f.is("no agent", f.delete(newID(), since), store.ErrNotFound)
	f.unchanged("a", func() {
		f.is("a sub-agent", f.delete(sub.UID, since), store.ErrNotRoot)
		f.is("a root with a live owner", f.delete(r.UID, since), store.ErrOwned)
		f.is("a root with a live owner, without a condition", f.delete(r.UID, never), store.ErrOwned)
	})
	f.leave(owner)
	f.unchanged("a", func() { f.is("a running root", f.delete(r.UID, since), store.ErrCondition) })
	f.is("a root with a dead owner", f.delete(r.UID, never), nil)
	f.is("a deleted root", f.delete(r.UID, never), store.ErrNotFound)
}

func deleteAndReuse(f *fixture) {
	neighbour := f.start("b", f.self())
	neighbour.commit(delivering(with(neighbour.step("b"), child("b.1", "b", "task")), "ops"))
	first := claiming(message("a"), f.self())
	old := &run{f, f.post(first).Head}
	sub := child("a.1", "a", "task")
	w := delivering(with(old.release(store.Waiting, never, "old"), sub, child("a.1.1", "a.1")), "ops")
	old.commit(w)
	f.post(message("a"))
	f.post(signal(old.Head))
	deleted := f.delivery(w.Deliveries[0].ID)

	f.unchanged("b", func() { f.ok(f.delete(old.UID, never)) })
	f.selects(store.Filter{}, "b b.1")
	f.selects(store.Filter{Due: true}, "")
	f.absent("a")
	equal(f, "the root's journal", f.entries(store.Range{UID: old.UID, Limit: 9}), nil)
	equal(f, "the descendant's journal", f.entries(store.Range{UID: sub.UID, Limit: 9}), nil)
	equal(f, "deliveries", len(f.deliveries(store.DeliveryFilter{})), 1)

	first.UID = newID()
	posted := f.post(first)
	equal(f, "Duplicate, for the deleted root's key", posted.Duplicate, false)
	equal(f, "the new root", f.load("a"), store.Loaded{
		Agent: store.Agent{Head: posted.Head}, Messages: []store.Item{{N: 1, Body: first.Body}},
	})
	f.unchanged("a", func() {
		f.is("a write to the deleted root", f.tryCommit(w).Err, store.ErrFenced)
		f.is("a signal to the deleted root", f.tryPost(signal(old.Head)).Err, store.ErrNotFound)
		f.is("a claim of the deleted root", f.tryClaim(old.UID, f.self(), store.Always).Err, store.ErrNotFound)
	})
	r := &run{f, posted.Head}
	r.spawn("a.1")
	if d := r.deliver("ops")[0]; f.delivery(d).N <= deleted.N {
		f.Errorf("a new delivery has number %d, which is not above the deleted one's %d", f.delivery(d).N, deleted.N)
	}
}

func deleteIdleSince(f *fixture) {
	replied := func(id string, status store.DeliveryStatus) {
		r := f.start(id, f.self())
		f.setStatus(r.deliver("ops")[0], status, 0)
		r.commit(r.release(store.Idle, never))
	}
	replied("sent", store.DeliverySent)
	replied("discarded", store.DeliveryDiscarded)
	replied("pending", store.DeliveryPending)
	replied("undelivered", store.DeliveryFailed)
	f.rest("idle", store.Idle, never)
	f.rest("waiting", store.Waiting, never)
	f.rest("failed", store.Failed, never)
	f.post(message("message"))
	f.post(signal(f.rest("signal", store.Idle, never)))
	since := f.tick()
	recent := f.rest("recent", store.Idle, never)
	f.is("a root updated at IdleSince", f.delete(recent.UID, recent.UpdatedAt), store.ErrCondition)

	for _, h := range f.list(store.Filter{}) {
		want := store.ErrCondition
		if h.ID == "sent" || h.ID == "discarded" || h.ID == "idle" {
			want = nil
		}
		f.is("delete "+h.ID, f.delete(h.UID, since), want)
	}
	f.selects(store.Filter{}, "pending undelivered waiting failed message signal recent")
}
