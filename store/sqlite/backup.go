package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/legion-go/legion/store"
)

// Backup writes a copy of the store, as it was at one moment, to a new file that only its owner can
// read. Processes can go on using the store meanwhile, and s need not be open. The copy is whole and
// synced before it gets its name.
//
// If there is a file at path, the error is [fs.ErrExist]. Backup neither creates nor migrates a
// store: it copies any version, and returns a [store.SchemaError] if there is none.
func (s *Store) Backup(ctx context.Context, path string) error {
	if err := s.backup(ctx, path); err != nil {
		return fmt.Errorf("back up %s: %w", s, explain(err))
	}
	return nil
}

func (s *Store) backup(ctx context.Context, target string) error {
	if db := s.db.Load(); db != nil {
		if err := db.watch.check(); err != nil {
			return err
		}
	}
	source, err := findFile(s.path, store.OpenOptions{SkipMigrate: true})
	if err != nil {
		return err
	}
	if target, err = freeTarget(target, source); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(target), filepath.Base(target)+".partial-*")
	if err != nil {
		return fmt.Errorf("%w: choose a path where this user can write", err)
	}
	defer os.Remove(partial.Name())

	err = copyDatabase(ctx, source, partial.Name())
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := nameWithoutReplacing(partial.Name(), target); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(target))
}

// freeTarget returns the real path of a file that does not exist, in a folder that does.
func freeTarget(target, source string) (string, error) {
	if target == "" {
		return "", errors.New("the backup's path is empty: name a file, such as backup.db")
	}
	target, err := filepath.Abs(target)
	if err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(target))
	if err != nil {
		return "", fmt.Errorf("%w: create the backup's folder, or choose another path", err)
	}
	target = filepath.Join(folder, filepath.Base(target))
	reserved := []string{source + "-wal", source + "-shm", source + "-journal", source + "-locks"}
	if _, err := os.Lstat(target); err == nil || slices.Contains(reserved, target) {
		return "", errTaken(target)
	}
	return target, nil
}

func errTaken(path string) error {
	return fmt.Errorf("%s: %w: choose a new name for the backup", path, fs.ErrExist)
}

// copyDatabase fills an empty file. The copy has no free pages, and so no deleted text.
func copyDatabase(ctx context.Context, source, target string) (err error) {
	var c conn
	defer func() { err = errors.Join(err, c.close()) }()
	pragmas := append([]string{busyTimeoutPragma}, syncPragmas...)
	if err := c.connect(ctx, uri(source, pragmas)); err != nil {
		return err
	}
	version, err := c.anySchemaVersion()
	if err != nil {
		return err
	}
	if version == 0 {
		return &store.SchemaError{Want: currentVersion}
	}
	_, err = c.session.ExecContext(ctx, `VACUUM INTO ?`, target)
	return err
}

// nameWithoutReplacing makes a link, which unlike a rename fails if the name was taken meanwhile.
func nameWithoutReplacing(file, name string) error {
	if err := os.Link(file, name); err == nil {
		return nil
	}
	if _, err := os.Lstat(name); err == nil {
		return errTaken(name)
	}
	return os.Rename(file, name) // The file system has no links.
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot sync a folder.
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
