package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/store"
)

func plan(t *testing.T, s *Store, query string, args ...any) string {
	t.Helper()
	steps, err := fetch(t.Context(), s, reading, func(t *tx) ([]string, error) {
		return collect(t, func(detail *string) []any { return []any{new(int), new(int), new(int), detail} },
			`EXPLAIN QUERY PLAN `+query, args...)
	})
	ok(t, err)
	return strings.Join(steps, "\n")
}

func TestQueriesUseTheirIndexes(t *testing.T) {
	s, now, id := opened(t, tempPath(t)), time.Now(), newID()
	uses := func(want, query string, args ...any) {
		t.Helper()
		got := plan(t, s, query, args...)
		if !strings.Contains(got, want) || strings.Contains(strings.ReplaceAll(got, want, ""), "SCAN legion_") {
			t.Errorf("want %q and no scan of a table, got:\n%s", want, got)
		}
	}
	for _, c := range []struct {
		filter store.Filter
		want   string
	}{
		{store.Filter{Roots: true, Status: store.Running, Unowned: true, Awake: true}, "status (status=?)"},
		{store.Filter{Roots: true, Status: store.Running, Unowned: true, Awake: true, After: id, Limit: 9},
			"status (status=? AND uid>?)"},
		{store.Filter{Roots: true, Status: store.Waiting, Newest: true, After: id}, "status (status=? AND uid<?)"},
		{store.Filter{Due: true}, "wake (wake_at<?)"},
		{store.Filter{Due: true, Unowned: true, Names: []string{"a"}, After: id, Limit: 9}, "wake (wake_at<?)"},
		{store.Filter{Roots: true, Asking: true, Newest: true, After: id}, "asking (uid<?)"},
		{store.Filter{HandedOver: true, After: id}, "handed_over (uid>?)"},
		{store.Filter{Stalled: true, Newest: true, Limit: 9}, "uid (uid=?)"},
		{store.Filter{Due: true, ByDue: true, Tenant: new("acme")}, "tenant_wake (tenant=? AND wake_at<?)"},
		{store.Filter{Owner: id}, "owner (owner=?)"},
		{store.Filter{Lineage: 1}, "lineage (lineage=?)"},
		{store.Filter{Root: "a"}, "root (root=?)"},
		{store.Filter{IDs: []string{"a", "b"}}, "id (id=?)"},
		{store.Filter{After: id, Limit: 9}, "uid (uid>?)"},
	} {
		query, args := listQuery(c.filter, now)
		uses("SEARCH legion_agents USING INDEX legion_agents_"+c.want, query, args...)
	}

	query, args := claimableQuery(store.DeliveryClaim{}, "ops", now)
	uses("legion_deliveries_due (channel=? AND due_at<?)", query, args...)
	query, args = claimableQuery(store.DeliveryClaim{AgentIDs: []string{"a"}}, "ops", now)
	uses("SEARCH d USING INTEGER PRIMARY KEY", query, args...)
	query, args = deliveriesQuery(store.DeliveryFilter{Status: store.DeliveryFailed})
	uses("legion_deliveries_status (status=?)", query, args...)

	uses("legion_agents_open (root=?)", selectOpen, "a")
	uses("legion_agents_active (active_for=?)", countActive, "ann")
	uses("legion_usage_age (used_at<?)", deleteOldUsage, 1)
	uses("legion_usage_tenant_age (used_at<?)", deleteOldTenantUsage, 1)
	uses("PRIMARY KEY (caller=? AND tenant=? AND used_at>?)", `SELECT turns FROM `+usageInWindow, "ann", "", 1)
	uses("legion_agents_tenant_wake (tenant>?)", nextDueTenant, 1, "acme")
	uses("legion_agents_tenant_wake (tenant=? AND wake_at<?)", selectOtherInLine, "acme", 1, 1)
	uses("legion_agents_tenant_owned (tenant=?", countRunning, "acme")
	query, args = listQuery(store.Filter{Tenant: new("acme"), Labels: store.Labels{"a": "1"}, After: id, Limit: 9}, now)
	uses("SEARCH legion_tags USING PRIMARY KEY (tag=? AND tagged>?)", query, args...)
	uses("legion_journal_seq (agent=? AND seq>?)", selectJournal, 1, 0)
	uses("legion_journal_seq (agent=? AND seq>?)", selectRange, id[:], 0, 9)
	uses("legion_inbox_n (agent=? AND lane=? AND n>?)", selectInbox, 1, 0, 0, 9)
	for _, query := range removals {
		uses("SEARCH", query, 1, "a")
	}
}

// logged reads the write-ahead log, whose format is SQLite's: a header of 32
// bytes, then each page behind a header of 24 that marks the last of a transaction.
func logged(t *testing.T, path string) (pages, transactions int) {
	t.Helper()
	log, err := os.ReadFile(path + "-wal")
	ok(t, err)
	frame := 24 + int(binary.BigEndian.Uint32(log[8:]))
	for log = log[32:]; len(log) >= frame; log = log[frame:] {
		pages++
		if binary.BigEndian.Uint32(log[4:]) != 0 {
			transactions++
		}
	}
	return pages, transactions
}

func TestABatchIsOneSyncedTransaction(t *testing.T) {
	path := tempPath(t)
	s := opened(t, path)
	_, before := logged(t, path)
	startRuns(t, s, 64).step(t)
	if _, after := logged(t, path); after-before != 2 {
		t.Errorf("a batch of posts and one of writes took %d transactions", after-before)
	}

	var settings string
	ok(t, s.transact(t.Context(), writing, func(t *tx) error {
		_, err := t.row(`SELECT concat_ws(' ', journal_mode, synchronous, fullfsync)
			FROM pragma_journal_mode, pragma_synchronous, pragma_fullfsync`, nil, &settings)
		return err
	}))
	if settings != "wal 2 1" {
		t.Errorf("the writer has settings %q, want WAL, synchronous = FULL (2) and fullfsync", settings)
	}
}

func TestAStepTouchesNoIndexOfAgents(t *testing.T) {
	path := tempPath(t)
	r := startRuns(t, opened(t, path), 1)
	r.step(t)
	before, _ := logged(t, path)
	r.step(t)
	if after, _ := logged(t, path); after-before != 3 {
		t.Errorf("a step wrote %d pages, want 3: the head, the entry and the journal's index", after-before)
	}
}

func TestStoredBytesFollowTheEntries(t *testing.T) {
	path := tempPath(t)
	r, db := startRuns(t, opened(t, path), 50), outsider(t, path)
	size := func() (bytes int) {
		ok(t, db.QueryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&bytes))
		return bytes
	}
	for range 2 {
		before := size()
		for range 20 {
			r.step(t)
		}
		if got := (size() - before) / (50 * 20); got > entrySize*115/100 {
			t.Errorf("up to step %d, an entry of %d bytes took %d", r.steps, entrySize, got)
		}
	}
}

func TestPollingNeedsNoWriteLock(t *testing.T) {
	path := tempPath(t)
	s := opened(t, path)
	session := joined(t, s, newID(), time.Hour)
	joined(t, s, newID(), time.Hour)
	r, db := startRuns(t, s, 1), outsider(t, path)
	execute(t, db, `BEGIN IMMEDIATE`)

	_, err := s.List(t.Context(), store.Filter{Due: true})
	ok(t, err)
	_, err = s.ClaimDeliveries(t.Context(), store.DeliveryClaim{Channels: []string{"ops"}, Limit: 9})
	ok(t, err)
	wantReaped(t, session, 0)
	opened(t, path)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := commit(ctx, s, step(r.owner, r.uids[0], 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a write behind another's lock gave %v, want it to wait until its deadline", err)
	}
	execute(t, db, `ROLLBACK`)
	r.step(t)
}

func BenchmarkCommit(b *testing.B) {
	for _, n := range []int{1, 64, 256} {
		b.Run(fmt.Sprint("batch=", n), func(b *testing.B) {
			r := startRuns(b, opened(b, tempPath(b)), n)
			for b.Loop() {
				r.step(b)
			}
			b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}

// BenchmarkPoll reads what the waker and the sweep read, beside idle agents.
func BenchmarkPoll(b *testing.B) {
	for _, idle := range []int{0, 100_000} {
		s := opened(b, tempPath(b))
		ok(b, s.transact(b.Context(), writing, func(t *tx) (err error) {
			for i := 0; i < idle && err == nil; i++ {
				err = t.save(newRoot(newID(), fmt.Sprint("idle", i), "support", store.Identity{}, nil))
			}
			return err
		}))
		startRuns(b, s, 1)
		for name, filter := range map[string]store.Filter{
			"due":   {Due: true, Limit: 100},
			"sweep": {Roots: true, Status: store.Running, Unowned: true, Awake: true, Limit: 100},
		} {
			b.Run(fmt.Sprint(name, "/idle=", idle), func(b *testing.B) {
				for b.Loop() {
					_, err := s.List(b.Context(), filter)
					ok(b, err)
				}
			})
		}
	}
}
