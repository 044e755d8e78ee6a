//go:build unix

package sqlite

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/store"
)

// earlierCopy returns the bytes of a closed store with one agent, after running script on it.
func earlierCopy(t *testing.T, script string) []byte {
	path := tempPath(t)
	s := New(path)
	ok(t, s.Open(t.Context(), store.OpenOptions{}))
	startRuns(t, s, 1)
	ok(t, s.Close())
	db := outsider(t, path)
	execute(t, db, script)
	ok(t, db.Close())
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func TestFilesThatAreTakenAwayAreAnOutage(t *testing.T) {
	backup := earlierCopy(t, `PRAGMA journal_mode = DELETE`)
	plainCopy := earlierCopy(t, `PRAGMA journal_mode = WAL`)
	const inBackup, acknowledged = 1, 40
	replace := func(path string, content []byte) error {
		return errors.Join(os.WriteFile(path+".new", content, 0o600), os.Rename(path+".new", path))
	}
	for name, c := range map[string]struct {
		harm func(path string) error
		// agents is how many the next process finds, at the path with this suffix.
		agents int
		suffix string
	}{
		"removed":               {harm: os.Remove},
		"emptied":               {harm: func(p string) error { return os.Truncate(p, 0) }},
		"replaced":              {func(p string) error { return replace(p, plainCopy) }, inBackup, ""},
		"overwritten by backup": {func(p string) error { return os.WriteFile(p, backup, 0o600) }, inBackup, ""},
		"overwritten by copy":   {func(p string) error { return os.WriteFile(p, plainCopy, 0o600) }, inBackup, ""},
		"moved":                 {func(p string) error { return os.Rename(p, p+".old") }, acknowledged, ".old"},
		"log removed":           {func(p string) error { return os.Remove(p + "-wal") }, acknowledged, ""},
		"log replaced":          {func(p string) error { return replace(p+"-wal", nil) }, acknowledged, ""},
		"index removed":         {func(p string) error { return os.Remove(p + "-shm") }, acknowledged, ""},
		"folder replaced": {harm: func(p string) error {
			return errors.Join(os.RemoveAll(filepath.Dir(p)), os.Mkdir(filepath.Dir(p), 0o700))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			path, ctx := tempPath(t), t.Context()
			s := New(path)
			ok(t, s.Open(ctx, store.OpenOptions{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
			session, err := s.Join(ctx, store.Process{ID: newID(), Lease: time.Hour})
			ok(t, err)
			// Half of the agents are in the main file, and half only in the log.
			startRuns(t, s, acknowledged/2).step(t)
			ok(t, s.db.Load().pools[writing].use(ctx, func(c *conn) error { return c.exec(`PRAGMA wal_checkpoint`) }))
			startRuns(t, s, acknowledged/2).step(t)

			ok(t, c.harm(path))
			_, postErr := s.Post(ctx, []store.Post{firstMessage("late", newID())})
			_, loadErr := s.Load(ctx, []store.Load{{ID: "ready"}})
			_, renewErr := session.Renew(ctx, nil)
			for _, err := range []error{postErr, loadErr, renewErr, session.Close(ctx)} {
				if err == nil || !strings.Contains(err.Error(), "restart") {
					t.Errorf("got %v, want an error that names the remedy", err)
				}
			}
			ok(t, s.Close())
			if strings.Count(log.String(), "level=ERROR") != 1 || !strings.Contains(log.String(), "legion.db") {
				t.Errorf("want one ERROR that names the file, got:\n%s", &log)
			}
			if heads := sound(t, path+c.suffix); len(heads) != c.agents {
				t.Errorf("the next process finds %d agents, want %d", len(heads), c.agents)
			}
		})
	}
}

func TestAWriteDuringWhichTheFileIsRemovedFails(t *testing.T) {
	path := tempPath(t)
	s := New(path)
	ok(t, s.Open(t.Context(), store.OpenOptions{Logger: slog.New(slog.DiscardHandler)}))
	err := s.transact(t.Context(), writing, func(t *tx) error {
		return errors.Join(t.save(newRoot(newID(), "a", "support", store.Identity{}, nil)), os.Remove(path))
	})
	if err == nil {
		t.Error("the write was acknowledged")
	}
	ok(t, s.Close())
}

func TestAnotherProgramMayShrinkTheFile(t *testing.T) {
	path := tempPath(t)
	s, db := opened(t, path), outsider(t, path)
	r := startRuns(t, s, 40)
	r.step(t)
	execute(t, db, `CREATE TABLE ballast AS SELECT zeroblob(1000000); PRAGMA wal_checkpoint(TRUNCATE)`)
	r.step(t)
	execute(t, db, `DELETE FROM ballast; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	r.step(t)
}

func TestABackupIsNotMixedWithTheLogOfAKilledProcess(t *testing.T) {
	path := tempPath(t)
	c := spawn(t, 1, "steps", path)[0]
	c.line(t)
	c.kill()
	ok(t, os.WriteFile(path, earlierCopy(t, `PRAGMA journal_mode = DELETE`), 0o600))
	err := refused(t, filepath.Dir(path), path, store.OpenOptions{})
	if !strings.Contains(err.Error(), "legion.db-wal") {
		t.Errorf("got %v, want it to name the log", err)
	}
}
