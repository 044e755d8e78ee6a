package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/legion-go/legion/store"
)

// creating keeps this process from connecting to a file that it is still
// creating: closing any descriptor of a file drops SQLite's POSIX locks on it.
var creating sync.Mutex

// findFile returns the real path of the database, which it creates if it may.
func findFile(path string, options store.OpenOptions) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty: name a file, such as legion.db")
	}
	creating.Lock()
	defer creating.Unlock()

	if err := refuseStrayLog(followLinks(path)); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && options.SkipMigrate:
		return "", &store.SchemaError{Want: currentVersion}
	case missing:
		err = createFile(path)
	case err != nil:
		err = fmt.Errorf("%w: check the folders in the path, and their permissions", err)
	case info.IsDir():
		err = fmt.Errorf("that is a folder: name a file, such as %s", filepath.Join(path, "legion.db"))
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// followLinks returns the name of the file that path leads to, even if that file is missing.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			// Join would drop a .. that follows a link to a folder.
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return path
}

// refuseStrayLog keeps SQLite from discarding the log of a killed process whose database is gone,
// and from applying it to a backup that was put in the database's place.
//
// A database is in WAL mode before its log has content. So the log is looked at first, and a store
// that another process is just creating is never refused.
func refuseStrayLog(path string) error {
	log, err := os.Stat(path + "-wal")
	if hasContent := err == nil && log.Size() > 0; !hasContent {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	file, release, err := openMainFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errLogWithoutDatabase(path, "is missing")
	} else if err != nil {
		return err
	}
	h, err := readHeader(file)
	switch {
	case err != nil, h.walMode:
	case h.rollbackMode:
		err = fmt.Errorf("%s-wal belongs to the database that was here before, and would corrupt this one: "+
			"stop the processes that used it, then move that file and %[1]s-shm away", path)
	default:
		err = errLogWithoutDatabase(path, "is empty or not a database")
	}
	return errors.Join(err, release())
}

func errLogWithoutDatabase(path, state string) error {
	return fmt.Errorf("%s %s, but its log %[1]s-wal is there and may hold accepted messages: "+
		"put the database back or, to start afresh, move the log and %[1]s-shm away", path, state)
}

// createFile sets the mode, which SQLite copies to the files that it adds.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder %s does not exist: create it, or choose another path", filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("%w: choose a path where this user can write", err)
	}
	return file.Close()
}

// uri is how SQLite is to open the file at an absolute path. It never creates one.
func uri(path string, pragmas []string) string {
	u := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"mode": {"rw"}, "_pragma": pragmas}.Encode(),
	}
	return u.String()
}
