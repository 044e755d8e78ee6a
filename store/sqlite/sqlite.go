// Package sqlite keeps agents in one SQLite file, which several processes on
// one host can share. The file must be on a local disk.
//
// Beside a database named legion.db are SQLite's own legion.db-wal and
// legion.db-shm, and a folder legion.db-locks, where each process holds a file
// lock so that its peers learn at once when it is killed.
//
// If those files are removed or replaced while the store is open, every call
// fails from then on. To copy a store that is in use, call [Store.Backup].
//
// On Linux, importing this package makes modernc.org/sqlite take OFD locks, for
// every database of the process. Unlike its usual locks, they are not dropped
// when other code opens and closes the same file.
//
// SQLite has one writer at a time. A process that is stopped (not killed) in
// the middle of a write therefore holds up all the others until it continues or ends.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/legion-go/legion/store"
)

var errClosed = errors.New("the store is not open")

// Store implements [store.Store].
type Store struct {
	path string

	// mu guards opens, and changes to db.
	mu    sync.Mutex
	opens int
	db    atomic.Pointer[database]
}

var _ store.Store = (*Store)(nil)

// New returns a store on the file at path, which is a plain path and not a URI.
// It touches nothing until Open.
func New(path string) *Store { return &Store{path: path} }

// String returns "sqlite:" and the path.
func (s *Store) String() string { return "sqlite:" + s.path }

// Open implements [store.Store]. Unless told to skip migration, it creates a
// missing file that only its owner can read. It creates no folder for that file.
func (s *Store) Open(ctx context.Context, options store.OpenOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opens == 0 {
		db, err := openDatabase(ctx, s.path, options)
		if err != nil {
			return fmt.Errorf("open %s: %w", s, explain(err))
		}
		s.db.Store(db)
	}
	s.opens++
	return nil
}

// Close implements [store.Store]. The last Close waits for transactions in progress,
// and erases from the files what was deleted.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opens == 0 {
		return errClosed
	}
	s.opens--
	if s.opens > 0 {
		return nil
	}
	return s.db.Swap(nil).close()
}

// transact runs f as one transaction of the given kind, unless the file has been
// upgraded since it was opened.
func (s *Store) transact(ctx context.Context, k kind, f func(*tx) error) error {
	db := s.db.Load()
	if db == nil {
		return errClosed
	}
	return explain(db.transact(ctx, k, func(t *tx) error {
		if err := t.checkVersion(); err != nil {
			return err
		}
		return f(t)
	}))
}

// fetch is transact with a result.
func fetch[T any](ctx context.Context, s *Store, k kind, f func(*tx) (T, error)) (T, error) {
	var result, none T
	err := s.transact(ctx, k, func(t *tx) (err error) {
		result, err = f(t)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// batch answers every item in one transaction. An error from answer fails them all.
func batch[In, Out any](
	ctx context.Context, s *Store, k kind, items []In, answer func(*tx, In) (Out, error),
) ([]Out, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return fetch(ctx, s, k, func(t *tx) (answers []Out, err error) {
		answers = make([]Out, len(items))
		for i, item := range items {
			if answers[i], err = answer(t, item); err != nil {
				return nil, err
			}
		}
		return answers, nil
	})
}
