package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// watch notices that the files of an open database were removed, replaced or overwritten.
// SQLite does not: it would go on committing to files that no later process can find.
type watch struct {
	log         *slog.Logger
	mainFile    *os.File
	releaseFile func() error

	// mu guards the rest.
	mu sync.Mutex
	// anchor is the first connection to use the log and the last to close, so that
	// SQLite itself removes no file in between.
	anchor         conn
	main, wal, shm knownFile
	// header is the main file's, as it was last seen.
	header header
	// committed is the mark that the store had at a commit of this process, and never falls below.
	committed mark
	// modified is the main file's time when it was last compared with the log.
	modified time.Time
	// lost is set for good once a file is found to be gone.
	lost error
	// mustStayOpen is set if closing the anchor would copy our log into a file that has moved on.
	mustStayOpen bool
}

// knownFile is a path, and the file that was there. Its info is nil if there was none.
type knownFile struct {
	path string
	info fs.FileInfo
}

// place says what became of a [knownFile].
type place string

const (
	inPlace  place = "in place"
	removed  place = "removed"
	replaced place = "replaced"
)

func (f knownFile) locate() (place, error) {
	if f.info == nil {
		return inPlace, nil
	}
	switch now, err := os.Stat(f.path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return removed, nil
	case err != nil:
		return "", err
	case !os.SameFile(f.info, now):
		return replaced, nil
	}
	return inPlace, nil
}

func newWatch(path string, log *slog.Logger) (*watch, error) {
	file, release, err := openMainFile(path)
	if err != nil {
		return nil, err
	}
	w := &watch{log: log, mainFile: file, releaseFile: release}
	w.main.path = path
	w.wal.path = path + "-wal"
	w.shm.path = path + "-shm"
	if w.main.info, err = file.Stat(); err != nil {
		return nil, errors.Join(err, release())
	}
	return w, nil
}

// includeLog starts to watch the -wal and -shm files, if the database is in WAL mode by now.
func (w *watch) includeLog(ctx context.Context) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.header.walMode {
		return nil
	}
	h, err := readHeader(w.mainFile)
	if err != nil || !h.walMode {
		return err
	}
	if err := w.anchor.connect(ctx, uri(w.main.path, syncPragmas)); err != nil {
		return err
	}
	if err := w.anchor.execWhenFree(ctx, `SELECT count(*) FROM sqlite_schema`); err != nil {
		return err
	}
	if w.wal.info, err = os.Stat(w.wal.path); err != nil {
		return err
	}
	if w.shm.info, err = os.Stat(w.shm.path); err != nil {
		return err
	}
	w.header = h
	return nil
}

// damage is what became of the three files.
type damage struct {
	main, wal, shm place
	// overwritten means that the main file is the same file, with other content.
	overwritten bool
}

// check returns an error unless the next process to start would find what this one commits.
func (w *watch) check() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lost != nil {
		return w.lost
	}
	d, err := w.survey()
	if err != nil {
		return err
	}
	var what string
	switch {
	case d.main != inPlace:
		what = fmt.Sprintf("%s was %s", w.main.path, d.main)
	case d.overwritten:
		what = w.main.path + " was overwritten"
	case d.wal != inPlace:
		what = fmt.Sprintf("%s was %s", w.wal.path, d.wal)
	case d.shm != inPlace:
		what = fmt.Sprintf("%s was %s", w.shm.path, d.shm)
	default:
		return nil
	}
	w.lost = fmt.Errorf("%s while this process had it open: see that the right database is in place, "+
		"then restart the process", what)
	w.log.Error("the store's files are gone, so this process accepts nothing more", "error", w.lost)
	if err := w.salvage(d); err != nil {
		w.log.Error("cannot save the store's write-ahead log", "path", w.wal.path, "error", err)
	}
	return w.lost
}

func (w *watch) survey() (d damage, err error) {
	if d.main, err = w.main.locate(); err != nil {
		return d, err
	}
	if d.wal, err = w.wal.locate(); err != nil {
		return d, err
	}
	if d.shm, err = w.shm.locate(); err != nil {
		return d, err
	}
	if d.main != inPlace || !w.header.walMode {
		return d, nil
	}
	d.overwritten, err = w.overwritten()
	return d, err
}

// overwritten reports that the main file holds something other than what SQLite wrote there.
// It judges by the content. The time of modification only says when to take a closer look.
func (w *watch) overwritten() (bool, error) {
	info, err := w.mainFile.Stat()
	if err != nil {
		return false, err
	}
	h, err := readHeader(w.mainFile)
	if err != nil {
		return false, err
	}
	if !h.canFollow(w.header) {
		return true, nil
	}
	unchanged := h == w.header && info.ModTime().Equal(w.modified)
	closed := w.anchor.db == nil
	if unchanged || closed {
		return false, nil
	}
	switch contradicts, err := w.contradictsLog(h.mark); {
	case code(err) == sqlite3.SQLITE_BUSY:
		return false, nil // The next check looks again.
	case err != nil || contradicts:
		return contradicts, err
	}
	w.header = h
	w.modified = info.ModTime()
	return false, nil
}

// close must follow the closing of every other connection.
func (w *watch) close() error {
	lost := w.check() != nil
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mustStayOpen {
		return w.releaseFile()
	}
	var err error
	if lost {
		// SQLite removes the log by its name, which may now be another log's.
		err = w.anchor.keepLogOnClose()
	}
	return errors.Join(err, w.anchor.close(), w.releaseFile())
}
