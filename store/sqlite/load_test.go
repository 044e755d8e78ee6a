package sqlite

import (
	"runtime"
	"slices"
	"testing"

	"github.com/google/uuid"
	"modernc.org/sqlite"

	"github.com/legion-go/legion/store"
)

// pagesRead returns how often the store's connections have asked for a page since the last call.
func pagesRead(t *testing.T, s *Store) (pages int) {
	count := func(driver any) error {
		for _, op := range []sqlite.DBStatusOp{sqlite.DBStatusCacheHit, sqlite.DBStatusCacheMiss} {
			n, _, err := driver.(sqlite.DBStatus).Status(op, true)
			if err != nil {
				return err
			}
			pages += n
		}
		return nil
	}
	for _, p := range s.db.Load().pools {
		for range cap(p.free) {
			ok(t, p.use(t.Context(), func(c *conn) error { return c.session.Raw(count) }))
		}
	}
	return pages
}

// counting opens a store whose pages no background work reads.
func counting(t *testing.T, path string) *Store {
	s := opened(t, path)
	eraser := s.db.Load().eraser
	eraser.stop()
	<-eraser.done
	return s
}

func readsAtMost(t *testing.T, s *Store, most int, what string, work func()) {
	t.Helper()
	pagesRead(t, s)
	work()
	if read := pagesRead(t, s); read > most {
		t.Errorf("%s read %d pages, want at most %d", what, read, most)
	}
}

// deliver has each root add a delivery to every one of channels.
func (r *runs) deliver(t *testing.T, channels ...string) {
	r.steps++
	var writes []store.Write
	for _, uid := range r.uids {
		w := step(r.owner, uid, r.steps)
		for _, channel := range channels {
			d := store.NewDelivery{ID: newID(), Channel: channel, Body: make([]byte, 1000)}
			w.Deliveries = append(w.Deliveries, d)
		}
		writes = append(writes, w)
	}
	answers, err := r.store.Commit(t.Context(), writes)
	ok(t, err)
	for _, answer := range answers {
		ok(t, answer.Err)
	}
}

func TestADeliveryCostsTheSameHoweverManyArePending(t *testing.T) {
	path, process := tempPath(t), newID()
	s := counting(t, path)
	to := func(channel string) store.DeliveryClaim {
		return store.DeliveryClaim{Process: process, Channels: []string{channel}, Limit: 1}
	}
	sendOne := func(c store.DeliveryClaim) {
		taken, err := s.ClaimDeliveries(t.Context(), c)
		if err != nil || len(taken) != 1 {
			t.Fatalf("took %d deliveries: %v", len(taken), err)
		}
		sent := store.DeliveryUpdate{ID: taken[0].ID, Version: taken[0].Version, Status: store.DeliverySent}
		ok(t, s.UpdateDelivery(t.Context(), sent))
	}
	const pending, most = 1000, 120
	many, one := startRuns(t, s, pending), startRuns(t, s, 1)
	many.deliver(t, "dead", "dead")
	execute(t, outsider(t, path), `UPDATE legion_deliveries SET due_at = due_at * 2
		WHERE n IN (SELECT min(n) FROM legion_deliveries GROUP BY agent_id)`)
	many.deliver(t, "wide")
	one.deliver(t, slices.Repeat([]string{"long"}, pending)...)

	readsAtMost(t, s, most, "a claim when none is due", func() {
		if taken, err := s.ClaimDeliveries(t.Context(), to("dead")); err != nil || len(taken) > 0 {
			t.Errorf("took %d deliveries: %v", len(taken), err)
		}
	})
	readsAtMost(t, s, most, "one of many queues", func() { sendOne(to("wide")) })
	readsAtMost(t, s, most, "the head of a long queue", func() { sendOne(to("long")) })
	readsAtMost(t, s, most, "adding to a long queue", func() { one.deliver(t, "long") })
	named := to("long")
	newest, err := s.Deliveries(t.Context(), store.DeliveryFilter{Limit: 1})
	ok(t, err)
	named.AgentIDs = []string{newest[0].AgentID}
	readsAtMost(t, s, most, "a delivery of a named agent", func() { sendOne(named) })
	readsAtMost(t, s, 20, "the look for unknown channels", func() {
		unknown := store.DeliveryFilter{Open: true, ExceptChannels: []string{"dead", "wide", "long"}, Limit: 500}
		_, err := s.Deliveries(t.Context(), unknown)
		ok(t, err)
	})
}

func TestAPageOfDueRootsCostsTheSameHoweverManyAreDue(t *testing.T) {
	s := counting(t, tempPath(t))
	posts := make([]store.Post, 2000)
	for i := range posts {
		posts[i] = firstMessage(uuid.NewString(), uuid.Nil)
	}
	posted, err := s.Post(t.Context(), posts) // One transaction makes them all due at the same instant.
	ok(t, err)
	filter := store.Filter{Due: true, ByDue: true, Unowned: true, Names: []string{"support"}, Limit: 10}
	for _, last := range []store.Head{{}, posted[1900].Head} {
		filter.After, filter.AfterWake = last.UID, last.WakeAt
		readsAtMost(t, s, 40, "a page", func() {
			if page, err := s.List(t.Context(), filter); err != nil || len(page) != 10 {
				t.Errorf("listed %d roots: %v", len(page), err)
			}
		})
	}
}

// withLargeEntry starts the root "a", whose second entry is large and has a short form.
func withLargeEntry(t *testing.T, s *Store, size int) uuid.UUID {
	p := firstMessage("a", newID())
	_, err := s.Post(t.Context(), []store.Post{p})
	ok(t, err)
	w := step(p.Process, p.UID, 1)
	c := &w.Changes[0]
	c.Seq = 2
	c.Entries = append(c.Entries, make([]byte, size))
	c.Short = [][]byte{nil, []byte("short")}
	ok(t, commit(t.Context(), s, w))
	return p.UID
}

func TestBodiesThatAreNotAskedForAreNotRead(t *testing.T) {
	const size, fewPages = 2 << 20, 40
	s := counting(t, tempPath(t))
	uid := withLargeEntry(t, s, size)
	readsAtMost(t, s, fewPages, "a short form", func() {
		_, err := s.Load(t.Context(), []store.Load{{ID: "a", Journals: true, ShortThrough: 2}})
		ok(t, err)
	})
	readsAtMost(t, s, fewPages, "a range that ends before it", func() {
		_, err := s.Entries(t.Context(), store.Range{UID: uid, Bytes: entrySize})
		ok(t, err)
	})
	_, err := s.Entries(t.Context(), store.Range{UID: uid})
	ok(t, err)
	if pagesRead(t, s) <= fewPages {
		t.Error("the pages of a large body are not counted")
	}
}

func TestALargeBodyIsCopiedOnceOnItsWayOut(t *testing.T) {
	const size = 16 << 20
	s := counting(t, tempPath(t))
	withLargeEntry(t, s, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := s.Load(t.Context(), []store.Load{{ID: "a", Journals: true}})
	ok(t, err)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size*3/2 {
		t.Errorf("the load allocated %d MiB", allocated>>20)
	}
}

func TestAnUpgradeMeasuresUnreadMessages(t *testing.T) {
	s := opened(t, versionOne(t))
	heads, err := s.List(t.Context(), store.Filter{})
	ok(t, err)
	i := slices.IndexFunc(heads, func(h store.Head) bool { return h.Messages > h.Turn && h.Parent == "" })
	if got, want := heads[i].LargestUnread, int64(len(`{"content":"and another thing"}`)); got != want {
		t.Errorf("LargestUnread is %d, want %d", got, want)
	}
}
