package sqlite

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/uuid"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/legion-go/legion/store"
)

// copyTheFiles reads all of the store's folder, as a naive backup does, and then waits for the parent.
func copyTheFiles(s *Store) error {
	err := filepath.WalkDir(filepath.Dir(s.path), func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			_, err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Println("copied")
	_, err = fmt.Scanln()
	return err
}

func copyTheFilesThenStep(s *Store, self uuid.UUID) error {
	if err := copyTheFiles(s); err != nil {
		return err
	}
	return stepUntilKilled(s, self)
}

func copyTheFilesInsideAWrite(s *Store, _ uuid.UUID) error {
	return s.transact(context.Background(), writing, func(*tx) error { return copyTheFiles(s) })
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this is about the locks that Legion takes on Linux")
	}
}

func TestAnAppThatCopiesTheFilesLosesNothing(t *testing.T) {
	needLinux(t)
	path := tempPath(t)
	app := spawn(t, 1, "copy", path)[0]
	app.line(t)

	// A command that took itself for the last user would remove the write-ahead log as it closed.
	command := New(path)
	ok(t, command.Open(t.Context(), store.OpenOptions{SkipMigrate: true}))
	session, err := command.Join(t.Context(), store.Process{ID: newID(), Lease: time.Hour})
	ok(t, err)
	wantReaped(t, session, 0)
	ok(t, session.Close(t.Context()))
	ok(t, command.Close())

	app.say(t, "")
	for app.line(t) != "5" {
	}
	app.kill()
	if heads := sound(t, path); len(heads) != 1 || heads[0].Seq < 5 {
		t.Errorf("5 steps were acknowledged, but the store has %+v", heads)
	}
}

func TestAnAppThatCopiesTheFilesKeepsItsWriteLock(t *testing.T) {
	needLinux(t)
	path := tempPath(t)
	spawn(t, 1, "stall", path)[0].line(t)
	if _, err := outsider(t, path).Exec(`BEGIN IMMEDIATE`); code(err) != sqlite3.SQLITE_BUSY {
		t.Errorf("a second writer got %v, want it to find the database locked", err)
	}
}
