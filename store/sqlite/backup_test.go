package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/store"
)

func TestABackupOfABusyStoreIsWholeAndPrivate(t *testing.T) {
	path := tempPath(t)
	writer := spawn(t, 1, "steps", path)[0]
	for _, acknowledged := range []int{1, 20, 40} {
		for writer.line(t) != strconv.Itoa(acknowledged) {
		}
		backup := tempPath(t)
		ok(t, New(path).Backup(t.Context(), backup))
		if files := contents(t, filepath.Dir(backup)); len(files) != 1 {
			t.Errorf("the backup made %d files, want 1", len(files))
		}
		info, err := os.Stat(backup)
		ok(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the backup has mode %v, want only its owner to read it", info.Mode())
		}
		if h := sound(t, backup)[0]; h.Seq < int64(acknowledged) {
			t.Errorf("%d steps were acknowledged, but the backup has %d", acknowledged, h.Seq)
		}
	}
}

func TestABackupMigratesNothing(t *testing.T) {
	path, backup := versionOne(t), tempPath(t)
	ok(t, New(path).Backup(t.Context(), backup))
	for _, each := range []string{path, backup} {
		wantSchemaError(t, New(each).Open(t.Context(), store.OpenOptions{SkipMigrate: true}), 1)
	}
}

func TestLookingAtABackupLeavesItAsItIs(t *testing.T) {
	s, backup := opened(t, tempPath(t)), tempPath(t)
	startRuns(t, s, 1)
	ok(t, s.Backup(t.Context(), backup))
	before := contents(t, filepath.Dir(backup))
	heads, err := opened(t, backup).List(t.Context(), store.Filter{})
	ok(t, err)
	if len(heads) != 1 || !cmp.Equal(contents(t, filepath.Dir(backup)), before) {
		t.Errorf("found %d agents, want 1 and no change to the folder", len(heads))
	}
}

func TestABackupThatFailsChangesNothing(t *testing.T) {
	path := tempPath(t)
	dir, s := filepath.Dir(path), New(path)
	backup, earlier := filepath.Join(dir, "backup.db"), filepath.Join(dir, "earlier.db")
	failure := func(ctx context.Context, target string) error {
		t.Helper()
		before := contents(t, dir)
		err := s.Backup(ctx, target)
		if !cmp.Equal(contents(t, dir), before) {
			t.Errorf("the folder changed, after: %v", err)
		}
		return err
	}
	wantSchemaError(t, failure(t.Context(), backup), 0)
	ok(t, os.WriteFile(path, nil, 0o600))
	wantSchemaError(t, failure(t.Context(), backup), 0)

	ok(t, s.Open(t.Context(), store.OpenOptions{}))
	ok(t, s.Close())
	ok(t, os.WriteFile(earlier, []byte("precious"), 0o600))
	for target, want := range map[string]error{
		earlier: fs.ErrExist, path: fs.ErrExist, path + "-wal": fs.ErrExist, dir: fs.ErrExist,
		filepath.Join(dir, "no", "backup.db"): fs.ErrNotExist,
	} {
		if err := failure(t.Context(), target); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", target, err, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := failure(cancelled, backup); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
