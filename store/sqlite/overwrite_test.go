//go:build unix

package sqlite

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/store"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

// grown returns the bytes of the store at path, after it has been opened and given many agents.
func grown(t *testing.T, path string) []byte {
	for range 5 {
		s := New(path)
		ok(t, s.Open(t.Context(), store.OpenOptions{}))
		startRuns(t, s, 40).step(t)
		ok(t, s.Close())
	}
	return read(t, path)
}

// wantOverwriteNoticed opens a store, and copies over its file what prepare returns.
func wantOverwriteNoticed(t *testing.T, prepare func(s *Store) []byte) {
	var log strings.Builder
	s := New(tempPath(t))
	ok(t, s.Open(t.Context(), store.OpenOptions{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	content := prepare(s)
	ok(t, os.WriteFile(s.path, content, 0o600))
	// A test can be quicker than a tick of the file system's clock.
	ok(t, os.Chtimes(s.path, time.Time{}, time.Now().Add(time.Minute)))

	_, err := s.Post(t.Context(), []store.Post{firstMessage("late", newID())})
	if err == nil || !strings.Contains(err.Error(), "legion.db was overwritten") {
		t.Errorf("got %v, want to hear that the file was overwritten", err)
	}
	ok(t, s.Close())
	if strings.Count(log.String(), "level=ERROR") != 1 {
		t.Errorf("want one ERROR, got:\n%s", &log)
	}
	if !bytes.Equal(read(t, s.path), content) {
		t.Error("the old log was applied to the copy")
	}
	sound(t, s.path)
}

func TestACopyOfAnotherStoreOverTheFileIsNoticed(t *testing.T) {
	other := grown(t, tempPath(t))
	for name, script := range map[string]string{
		"all in the log":  `SELECT 1`,
		"all in the file": `PRAGMA wal_checkpoint(TRUNCATE)`,
	} {
		t.Run(name, func(t *testing.T) {
			wantOverwriteNoticed(t, func(s *Store) []byte {
				startRuns(t, s, 1).step(t)
				runAsOutsider(t, s.path, script)
				return other
			})
		})
	}
}

func runAsOutsider(t *testing.T, path, script string) {
	db := outsider(t, path)
	execute(t, db, script)
	ok(t, db.Close())
}

func TestAnEarlierCopyOverTheFileIsNoticed(t *testing.T) {
	needLinux(t)
	for _, mode := range []string{"PASSIVE", "TRUNCATE"} {
		for name, stepsAfter := range map[string]int{"at once": 0, "after more work": 1} {
			t.Run(mode+" "+name, func(t *testing.T) {
				wantOverwriteNoticed(t, func(s *Store) []byte {
					checkpoint := `PRAGMA wal_checkpoint(` + mode + `)`
					r := startRuns(t, s, 1)
					runAsOutsider(t, s.path, checkpoint)
					earlier := read(t, s.path)
					r.step(t)
					runAsOutsider(t, s.path, checkpoint)
					if len(read(t, s.path)) != len(earlier) {
						t.Fatal("the size of the copy gives it away")
					}
					for range stepsAfter {
						r.step(t)
					}
					return earlier
				})
			})
		}
	}
}

func TestACopyThatWasUsedElsewhereIsNoticed(t *testing.T) {
	needLinux(t)
	wantOverwriteNoticed(t, func(s *Store) []byte {
		r, elsewhere := startRuns(t, s, 1), tempPath(t)
		runAsOutsider(t, s.path, `PRAGMA wal_checkpoint(TRUNCATE)`)
		ok(t, os.WriteFile(elsewhere, read(t, s.path), 0o600))
		r.step(t)
		return grown(t, elsewhere)
	})
}

func TestASmallerCopyWithTheSameMarkIsNoticed(t *testing.T) {
	needLinux(t)
	wantOverwriteNoticed(t, func(s *Store) []byte {
		runAsOutsider(t, s.path, `CREATE TABLE ballast (b); PRAGMA wal_checkpoint(TRUNCATE)`)
		smaller := read(t, s.path)
		runAsOutsider(t, s.path, `INSERT INTO ballast VALUES (zeroblob(100000)); PRAGMA wal_checkpoint(TRUNCATE)`)
		_, err := s.Totals(t.Context())
		ok(t, err)
		return smaller
	})
}

func TestMaintenanceIsNotTakenForAnOverwrite(t *testing.T) {
	path := tempPath(t)
	writers := []*runs{startRuns(t, opened(t, path), 2), startRuns(t, opened(t, path), 2)}
	idle, db := opened(t, path), outsider(t, path)
	execute(t, db, `PRAGMA busy_timeout = 30000`)
	for _, statement := range slices.Repeat([]string{
		`PRAGMA wal_checkpoint`, `VACUUM`, `PRAGMA wal_checkpoint(TRUNCATE)`, `PRAGMA wal_checkpoint(RESTART)`,
	}, 5) {
		done := make(chan error, 1)
		go func() {
			_, err := db.Exec(statement)
			done <- err
		}()
		for _, r := range writers {
			r.step(t)
		}
		ok(t, <-done)
		ok(t, os.Chtimes(path, time.Time{}, time.Now()))
	}
	startRuns(t, idle, 1).step(t)
}

func TestALogWithoutItsDatabaseIsKept(t *testing.T) {
	path := tempPath(t)
	dir, link := filepath.Dir(path), tempPath(t)
	ok(t, os.Symlink(path, link))
	c := spawn(t, 1, "steps", path)[0]
	c.line(t)
	c.kill()
	wantRefusal := func() {
		t.Helper()
		for _, name := range []string{path, link} {
			for _, skip := range []bool{false, true} {
				err := refused(t, dir, name, store.OpenOptions{SkipMigrate: skip})
				if !strings.Contains(err.Error(), "legion.db-wal") || !strings.Contains(err.Error(), "start afresh") {
					t.Errorf("got %v, want the log's name and the remedy", err)
				}
			}
		}
	}
	ok(t, os.Rename(path, path+".away"))
	wantRefusal()
	for _, content := range []string{"", "\n"} {
		ok(t, os.WriteFile(path, []byte(content), 0o600))
		wantRefusal()
	}
	ok(t, os.Rename(path+".away", path))
	if heads := sound(t, path); len(heads) != 1 {
		t.Errorf("with the database back there are %d agents, want 1", len(heads))
	}
}
