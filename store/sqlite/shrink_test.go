package sqlite

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/legion-go/legion/store"
)

func fileSize(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	ok(t, err)
	return info.Size()
}

// deleteAll deletes the roots as a command would, which erases them before it exits.
func (r *runs) deleteAll(t *testing.T) {
	command := New(r.store.path)
	ok(t, command.Open(t.Context(), store.OpenOptions{}))
	for _, uid := range r.uids {
		ok(t, command.Delete(t.Context(), store.Delete{UID: uid}))
	}
	ok(t, command.Close())
}

// fill starts roots whose journals take about 4 MB.
func fill(t *testing.T, s *Store) *runs {
	r := startRuns(t, s, 40)
	for range 90 {
		r.step(t)
	}
	return r
}

func TestTheFileShrinksWhenItsConversationsAreDeleted(t *testing.T) {
	for name, create := range map[string]func(*testing.T) string{
		"new":       func(t *testing.T) string { return tempPath(t) },
		"version 1": versionOne,
		"restored from a dump": func(t *testing.T) string {
			return dumpAndRestore(t, opened(t, tempPath(t)).path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := create(t)
			s, db := opened(t, path), outsider(t, path)
			execute(t, db, `PRAGMA busy_timeout = 30000; PRAGMA wal_checkpoint(TRUNCATE)`)
			before := fileSize(t, path)
			deleted := fill(t, s)
			kept := startRuns(t, s, 1) // Its rows are at the end of the file, and have to move.
			kept.step(t)
			execute(t, db, `PRAGMA wal_checkpoint(TRUNCATE)`)
			full := fileSize(t, path)

			deleted.deleteAll(t)
			if after := fileSize(t, path); after-before > (full-before)/20 {
				t.Errorf("the file went from %d bytes to %d, and back to %d", before, full, after)
			}
			kept.step(t) // This process must not take the smaller file for a copy.
			sound(t, path)
		})
	}
}

func TestAFileShrinksInShortTransactions(t *testing.T) {
	path := tempPath(t)
	s, db := counting(t, path), outsider(t, path)
	for _, uid := range fill(t, s).uids {
		ok(t, s.Delete(t.Context(), store.Delete{UID: uid}))
	}
	free := 0
	ok(t, db.QueryRow(`PRAGMA freelist_count`).Scan(&free))
	execute(t, db, `PRAGMA wal_checkpoint(TRUNCATE)`)
	ok(t, s.db.Load().shrink(t.Context()))
	if _, transactions := logged(t, path); transactions < 3 || transactions < free/pagesPerShrink {
		t.Errorf("%d pages were given back in %d transactions", free, transactions)
	}
}

func TestAScrubLeavesPointerMapsAlone(t *testing.T) {
	path := tempPath(t)
	db := outsider(t, path)
	// With pages this small there are many maps, and some begin with the byte of an interior b-tree page.
	execute(t, db, `PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL`)
	s := opened(t, path)
	converse(t, s, 30, 10, rand.New(rand.NewPCG(1, 0)))
	fill(t, s)
	maps := func() []string {
		return texts(t, db, `SELECT hex(data) FROM sqlite_dbpage WHERE (pgno - 2) % (1024 / 5 + 1) = 0`)
	}
	before := maps()
	ok(t, s.db.Load().scrub(t.Context()))
	for i, after := range maps() {
		if after != before[i] {
			t.Errorf("map %d changed", i)
		}
	}
	sound(t, path)
}

func TestAnotherProgramMayGiveBackFreePages(t *testing.T) {
	path := tempPath(t)
	s, db := opened(t, path), outsider(t, path)
	r := startRuns(t, s, 1)
	execute(t, db, `CREATE TABLE ballast AS SELECT zeroblob(20000000); DROP TABLE ballast;
		PRAGMA wal_checkpoint(TRUNCATE)`)
	_, err := s.Totals(t.Context())
	ok(t, err)
	execute(t, db, `PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)`)
	if size := fileSize(t, path); size > 1000000 {
		t.Fatalf("the file still has %d bytes", size)
	}
	r.step(t)
}
