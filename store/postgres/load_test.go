package postgres_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

// counting opens a store whose statistics can be read, and on whose tables no vacuum adds to them.
func counting(t *testing.T) fixture {
	f := open(t, newPool(t, pgtest.URL(t), oneConnection))
	f.exec(`DO $$ DECLARE t text; BEGIN FOR t IN SELECT relname FROM pg_stat_user_tables LOOP
		EXECUTE format('ALTER TABLE %I SET (autovacuum_enabled = off, toast.autovacuum_enabled = off)', t);
	END LOOP; END $$`)
	return f
}

// readsAtMost checks how many rows and index entries work reads.
func (f fixture) readsAtMost(most int64, what string, work func()) {
	f.t.Helper()
	before := f.rowsRead()
	work()
	if read := f.rowsRead() - before; read > most {
		f.t.Errorf("%s read %d rows, want at most %d", what, read, most)
	}
}

// deliver starts that many roots, each with a delivery to every one of channels.
func (f fixture) deliver(roots int, channels ...string) (last store.Write) {
	posts, writes := make([]store.Post, roots), make([]store.Write, roots)
	for i := range posts {
		posts[i] = claiming(uuid.NewString(), uuid.New())
	}
	for i, posted := range post(f.t, f, posts...) {
		writes[i] = withDeliveries(firstWrite(posted.Head), channels...)
	}
	for _, answer := range f.commit(writes...) {
		ok(f.t, answer.Err)
	}
	return writes[roots-1]
}

func withDeliveries(w store.Write, channels ...string) store.Write {
	w.Deliveries = nil
	for _, channel := range channels {
		w.Deliveries = append(w.Deliveries, store.NewDelivery{ID: uuid.New(), Channel: channel})
	}
	return w
}

// sendOne claims a delivery and marks it as sent.
func (f fixture) sendOne(c store.DeliveryClaim) {
	f.t.Helper()
	c.Limit = 1
	taken, err := f.ClaimDeliveries(f.t.Context(), c)
	ok(f.t, err)
	equal(f.t, "deliveries taken", len(taken), 1)
	sent := store.DeliveryUpdate{ID: taken[0].ID, Version: taken[0].Version, Status: store.DeliverySent}
	ok(f.t, f.UpdateDelivery(f.t.Context(), sent))
}

func TestADeliveryCostsTheSameHoweverManyArePending(t *testing.T) {
	t.Parallel()
	f := counting(t)
	process, _ := f.join(time.Hour)
	to := func(channel string) store.DeliveryClaim {
		return store.DeliveryClaim{Process: process, Channels: []string{channel}, Limit: 32}
	}
	f.deliver(1, "early")
	f.sendOne(to("early")) // The plans are made now.

	const pending, most = 1000, 60
	f.deliver(pending, "dead", "dead")
	f.exec(`UPDATE legion_deliveries SET due_at = now() + '1 hour'
		WHERE n IN (SELECT min(n) FROM legion_deliveries GROUP BY agent_id)`)
	f.deliver(pending, "wide")
	long := f.deliver(1, slices.Repeat([]string{"long"}, pending)...)
	f.exec(`VACUUM legion_deliveries`)

	f.readsAtMost(most, "a claim when none is due", func() {
		taken, err := f.ClaimDeliveries(t.Context(), to("dead"))
		ok(t, err)
		equal(t, "deliveries taken", len(taken), 0)
	})
	f.readsAtMost(most, "one of many queues", func() { f.sendOne(to("wide")) })
	f.readsAtMost(most, "the head of a long queue", func() { f.sendOne(to("long")) })
	f.readsAtMost(most, "adding to a long queue", func() { ok(t, f.commit(withDeliveries(next(long), "long"))[0].Err) })
	named := to("long")
	newest, err := f.Deliveries(t.Context(), store.DeliveryFilter{Limit: 1})
	ok(t, err)
	named.AgentIDs = []string{newest[0].AgentID}
	f.readsAtMost(most, "a delivery of a named agent", func() { f.sendOne(named) })
	f.readsAtMost(most, "the look for unknown channels", func() {
		unknown := store.DeliveryFilter{Open: true, ExceptChannels: []string{"dead", "wide", "long"}, Limit: 500}
		_, err := f.Deliveries(t.Context(), unknown)
		ok(t, err)
	})
}

func TestAPageOfDueRootsCostsTheSameHoweverManyAreDue(t *testing.T) {
	t.Parallel()
	f := counting(t)
	f.exec(`INSERT INTO legion_agents (uid, id, name, root, status, wake_at)
		SELECT gen_random_uuid(), i, 'a', i, 'idle', now() FROM generate_series(1, 2000) i`)
	filter := store.Filter{Due: true, ByDue: true, Unowned: true, Names: []string{"a"}, Limit: 1000}
	heads, err := f.List(t.Context(), filter)
	ok(t, err)
	filter.Limit = 10
	for _, last := range []store.Head{{}, heads[999]} {
		filter.After, filter.AfterWake = last.UID, last.WakeAt
		f.readsAtMost(20, "a page", func() {
			page, err := f.List(t.Context(), filter)
			ok(t, err)
			equal(t, "roots", len(page), 10)
		})
	}
	f.readsAtMost(20, "the due roots of one owner", func() {
		_, err := f.List(t.Context(), store.Filter{Owner: uuid.New(), Due: true})
		ok(t, err)
	})
}

func incompressible(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b)
	return b
}

func TestBodiesThatAreNotAskedForAreNotRead(t *testing.T) {
	t.Parallel()
	f := counting(t)
	w := f.start("a", []byte("small"), incompressible(100_000), incompressible(100_000))
	w.Changes[0].Short = [][]byte{nil, []byte("short"), nil}
	ok(t, f.commit(w)[0].Err)
	for _, c := range []struct {
		read      any
		readsBody bool
	}{
		{store.Load{ID: "a", Journals: true, After: 2}, true},
		{store.Load{ID: "a", Journals: true, After: 3}, false},
		{store.Range{UID: w.Changes[0].UID, Bytes: 6}, true},
		{store.Range{UID: w.Changes[0].UID, Bytes: 5}, false},
	} {
		equal(t, fmt.Sprintf("whether %+v read a large body", c.read), f.readsLargeBody(c.read), c.readsBody)
	}

	w = f.start("b", incompressible(100_000))
	w.Changes[0].Short = [][]byte{[]byte("short")}
	ok(t, f.commit(w)[0].Err)
	shortened := store.Load{ID: "b", Journals: true, ShortThrough: 1}
	equal(t, "whether the short form read the body", f.readsLargeBody(shortened), false)
}

// readsLargeBody runs a store.Load or a store.Range.
func (f fixture) readsLargeBody(read any) bool {
	const blocks, view = `toast_blks_read + toast_blks_hit`, `pg_statio_user_tables`
	before := f.statistic(blocks, view)
	var err error
	switch read := read.(type) {
	case store.Load:
		_, err = f.Load(f.t.Context(), []store.Load{read})
	case store.Range:
		_, err = f.Entries(f.t.Context(), read)
	}
	ok(f.t, err)
	return f.statistic(blocks, view) > before
}

func TestAnOpenSnapshotDoesNotMakeStepsAndPollsReadOldVersions(t *testing.T) {
	t.Parallel()
	f := counting(t)
	process := uuid.New()
	posted := post(t, f, claiming("a", process))[0]
	w := firstWrite(posted.Head, entry())
	w.Changes[0].Execution = incompressible(1500) // Few versions fit on a page, so most get an entry in each index.
	sub := store.Change{UID: uuid.New(), New: &store.NewAgent{ID: "a.1", Parent: "a"}}
	sub.Status, sub.Execution = store.Running, w.Changes[0].Execution
	unusual := func() {
		w.Changes, w.Needs = append(w.Changes, sub), &store.Needs{Memory: w.N}
		ok(t, f.commit(w)[0].Err)
		w, sub.New = next(w, entry()), nil
		w.Needs = nil
	}

	other := newPool(t, f.pool.Config().ConnString())
	snapshot, err := other.BeginTx(t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	ok(t, err)
	defer func() { ok(t, snapshot.Rollback(t.Context())) }()
	_, err = snapshot.Exec(t.Context(), `SELECT FROM legion_schema`)
	ok(t, err)
	for range 100 {
		unusual()
	}

	const most = 10
	f.readsAtMost(most, "a write with a descendant and needs", unusual)
	f.readsAtMost(most, "a plain step", func() { ok(t, f.commit(w)[0].Err) })
	f.readsAtMost(most, "the poll for owned roots that are due", func() {
		_, err := f.List(t.Context(), store.Filter{Owner: process, Due: true, Limit: 100})
		ok(t, err)
	})
}

func TestAnUpgradeMeasuresUnreadMessages(t *testing.T) {
	t.Parallel()
	versionOne, err := os.ReadFile("../../test/stored/testdata/v1.sql")
	ok(t, err)
	url := pgtest.URL(t)
	_, err = newPool(t, url).Exec(t.Context(), string(versionOne))
	ok(t, err)
	s := openURL(t, url)
	heads, err := s.List(t.Context(), store.Filter{})
	ok(t, err)
	i := slices.IndexFunc(heads, func(h store.Head) bool { return h.Messages > h.Turn && h.Parent == "" })
	if got, want := heads[i].LargestUnread, int64(len(`{"content":"and another thing"}`)); got != want {
		t.Errorf("LargestUnread is %d, want %d", got, want)
	}
}
