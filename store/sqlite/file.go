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
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return path, refuseForeignLog(path)
}

// refuseForeignLog keeps SQLite from applying the log of a killed process to a backup that was put in
// its database's place. A backup is not in WAL mode, and any file is before its own log has content.
func refuseForeignLog(path string) error {
	log, err := os.Stat(path + "-wal")
	if hasContent := err == nil && log.Size() > 0; !hasContent {
		return nil
	}
	file, release, err := openMainFile(path)
	if err != nil {
		return err
	}
	h, err := readHeader(file)
	if h.rollbackMode {
		err = fmt.Errorf("%s-wal belongs to the database that was here before, and would corrupt this one: "+
			"stop the processes that used it, then move that file and %[1]s-shm away", path)
	}
	return errors.Join(err, release())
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
