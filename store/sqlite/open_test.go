package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/store"
)

// contents is everything in a folder, by name.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	files, err := os.ReadDir(dir)
	ok(t, err)
	for _, file := range files {
		data, _ := os.ReadFile(filepath.Join(dir, file.Name())) // A folder has none.
		all[file.Name()] = string(data)
	}
	return all
}

// refused checks that Open fails and changes nothing in dir.
func refused(t *testing.T, dir, path string, options store.OpenOptions) error {
	t.Helper()
	before := contents(t, dir)
	err := New(path).Open(t.Context(), options)
	if err == nil {
		t.Fatalf("opened %q with %+v", path, options)
	}
	if !cmp.Equal(contents(t, dir), before) {
		t.Errorf("the folder changed, after: %v", err)
	}
	return err
}

func wantSchemaError(t *testing.T, err error, found int) {
	t.Helper()
	got, _ := errors.AsType[*store.SchemaError](err)
	if want := (store.SchemaError{Found: found, Want: len(migrations())}); got == nil || *got != want {
		t.Errorf("got %v, want %v", err, &want)
	}
}

func TestAwkwardPaths(t *testing.T) {
	names := []string{"my agents.db", "a#b.db", "100%.db", "%41.db", "a&b=c.db", "日本語.db"}
	if runtime.GOOS != "windows" {
		names = append(names, "what?mode=memory.db", "file:x.db", ":memory:")
	}
	for _, name := range names {
		dir := filepath.Join(t.TempDir(), name)
		ok(t, os.Mkdir(dir, 0o700))
		t.Run(name, func(t *testing.T) {
			t.Chdir(dir)
			s := opened(t, name)
			t.Chdir(os.TempDir()) // Later connections still find the file.
			joined(t, s, newID(), 0)
			startRuns(t, s, 1).step(t)
		})
		if files := contents(t, dir); len(files) != 2 || !strings.Contains(files[name], "support") {
			t.Errorf("%q: want the database with its agent, and its locks; found %d files", name, len(files))
		}
	}
}

func TestBadPathsNameTheCauseAndTheRemedy(t *testing.T) {
	dir := t.TempDir()
	notes, foreign := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "app.db")
	ok(t, os.WriteFile(notes, []byte(strings.Repeat("not a database\n", 100)), 0o600))
	execute(t, outsider(t, foreign), `CREATE TABLE orders (id); PRAGMA user_version = 1`)
	for path, want := range map[string]string{
		"":                               "the path is empty: name a file",
		dir:                              "that is a folder: name a file",
		filepath.Join(dir, "no", "a.db"): "the folder " + filepath.Join(dir, "no") + " does not exist: create it",
		filepath.Join(notes, "a.db"):     "folder",
		notes:                            "file is not a database (26): move the file away",
		foreign:                          "belongs to another program",
	} {
		got := refused(t, dir, path, store.OpenOptions{}).Error()
		if !strings.Contains(got, want) || !strings.Contains(got, path) {
			t.Errorf("got %q, want the path and %q", got, want)
		}
	}
}

func TestOnlyTheOwnerCanReadANewDatabase(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	path := tempPath(t)
	joined(t, opened(t, path), newID(), 0)
	for suffix, want := range map[string]fs.FileMode{"": 0o600, "-wal": 0o600, "-shm": 0o600, "-locks": 0o700} {
		info, err := os.Stat(path + suffix)
		ok(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", info.Name(), info.Mode(), want)
		}
	}
}

func TestSkipMigrateCreatesNothing(t *testing.T) {
	path := tempPath(t)
	dir, skip := filepath.Dir(path), store.OpenOptions{SkipMigrate: true}
	wantSchemaError(t, refused(t, dir, path, skip), 0)
	wantSchemaError(t, refused(t, dir, filepath.Join(dir, "no", "a.db"), skip), 0)
	ok(t, os.WriteFile(path, nil, 0o600))
	wantSchemaError(t, refused(t, dir, path, skip), 0)

	s := New(path)
	for _, options := range []store.OpenOptions{{}, skip} {
		ok(t, s.Open(t.Context(), options))
		startRuns(t, s, 1).step(t)
		ok(t, s.Close())
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	for _, mode := range []string{"WAL", "DELETE"} {
		path, newer := tempPath(t), len(migrations())+1
		s := New(path)
		ok(t, s.Open(t.Context(), store.OpenOptions{}))
		ok(t, s.Close())
		db := outsider(t, path)
		execute(t, db, fmt.Sprintf(`PRAGMA journal_mode = %s; PRAGMA user_version = %d`, mode, newer))
		ok(t, db.Close())
		for _, skip := range []bool{false, true} {
			wantSchemaError(t, refused(t, filepath.Dir(path), path, store.OpenOptions{SkipMigrate: skip}), newer)
		}
	}
}

func TestAFailedMigrationLeavesNoTable(t *testing.T) {
	path := tempPath(t)
	db := outsider(t, path)
	execute(t, db, `CREATE TABLE legion_processes (in_the_way)`)
	err := New(path).Open(t.Context(), store.OpenOptions{})
	if err == nil || !strings.Contains(err.Error(), "schema version 1") {
		t.Errorf("got %v, want a failure to migrate", err)
	}
	var objects, version int
	const query = `SELECT count(*), (SELECT * FROM pragma_user_version) FROM sqlite_schema`
	ok(t, db.QueryRow(query).Scan(&objects, &version))
	if objects != 1 || version != 0 {
		t.Errorf("the database has %d objects and version %d, want 1 and 0", objects, version)
	}
}

func TestAStoreThatIsNotOpenSaysSo(t *testing.T) {
	s := New(tempPath(t))
	for range 2 {
		_, err := s.List(t.Context(), store.Filter{})
		closeErr := s.Close()
		if !errors.Is(err, errClosed) || !errors.Is(closeErr, errClosed) {
			t.Errorf("got %v and %v, want %v from List and Close", err, closeErr, errClosed)
		}
		ok(t, s.Open(t.Context(), store.OpenOptions{}))
		ok(t, s.Close())
	}
}
