package sqlite

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/legion-go/legion/store"
)

// versionOne returns a copy of a store that the program of format version 1 wrote.
func versionOne(t *testing.T) (path string) {
	data, err := os.ReadFile("../../test/stored/testdata/v1.sqlite")
	ok(t, err)
	path = tempPath(t)
	ok(t, os.WriteFile(path, data, 0o600))
	return path
}

func texts(t *testing.T, db *sql.DB, query string, args ...any) (all []string) {
	t.Helper()
	rows, err := db.Query(query, args...)
	ok(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		ok(t, rows.Scan(&text))
		all = append(all, text)
	}
	ok(t, rows.Err())
	return all
}

// dumpAndRestore does what `sqlite3 OLD .dump | sqlite3 NEW` does: it carries over
// tables, indexes and rows, and nothing of the file's header.
func dumpAndRestore(t *testing.T, path string) (restored string) {
	db := outsider(t, path)
	script := texts(t, db, `SELECT sql FROM sqlite_schema WHERE name GLOB 'legion_*' ORDER BY type DESC`)
	tables := texts(t, db, `SELECT name FROM sqlite_schema WHERE name GLOB 'legion_*' AND type = 'table'`)
	for _, table := range tables {
		values := texts(t, db, `SELECT format('quote("%w")', name) FROM pragma_table_info(?)`, table)
		script = append(script, texts(t, db, fmt.Sprintf(
			`SELECT 'INSERT INTO %s VALUES (' || concat_ws(',', %s) || ')' FROM %[1]s`,
			table, strings.Join(values, ", ")))...)
	}
	restored = tempPath(t)
	execute(t, outsider(t, restored), "BEGIN;"+strings.Join(script, ";\n")+"; COMMIT")
	return restored
}

func TestAStoreThatIsRestoredFromADumpOpens(t *testing.T) {
	original := tempPath(t)
	startRuns(t, opened(t, original), 3).step(t)
	for _, skip := range []bool{false, true} {
		path := dumpAndRestore(t, original)
		s := New(path)
		ok(t, s.Open(t.Context(), store.OpenOptions{SkipMigrate: skip}))
		startRuns(t, s, 1).step(t)
		db := outsider(t, path)
		header := texts(t, db, `SELECT journal_mode || ' ' || user_version
			FROM pragma_journal_mode, pragma_user_version`)
		if want := fmt.Sprint("wal ", currentVersion); header[0] != want {
			t.Errorf("after a write the file has mode and version %q, want %q", header[0], want)
		}
		ok(t, s.Close())
		if heads := sound(t, path); len(heads) != 4 {
			t.Errorf("found %d agents, want 4", len(heads))
		}
	}
}

func TestADumpOfVersionOneIsUpgraded(t *testing.T) {
	original := versionOne(t)
	path := dumpAndRestore(t, original)
	wantSchemaError(t, New(path).Open(t.Context(), store.OpenOptions{SkipMigrate: true}), 1)
	if got, want := len(sound(t, path)), len(sound(t, original)); got != want || want == 0 {
		t.Errorf("found %d agents, want %d", got, want)
	}
}

func TestADumpOfANewerVersionIsRefused(t *testing.T) {
	original := tempPath(t)
	opened(t, original)
	execute(t, outsider(t, original), `UPDATE legion_schema SET version = version + 1`)
	err := New(dumpAndRestore(t, original)).Open(t.Context(), store.OpenOptions{})
	wantSchemaError(t, err, currentVersion+1)
}
