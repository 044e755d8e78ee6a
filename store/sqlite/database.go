package sqlite

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/store"
)

// kind is a kind of transaction. Each has its own connections.
type kind int

const (
	reading kind = iota
	// watching is reading for a session, which must not wait behind other reads.
	watching
	writing
	kinds
)

const readers = 4

var (
	// syncPragmas are for every connection that can write, as the last to close does. Without
	// fullfsync, macOS reports a sync as done while the data is still in the drive's cache.
	syncPragmas = []string{"synchronous(FULL)", "fullfsync(1)"}
	readPragmas = append([]string{"query_only(1)", "busy_timeout(30000)"}, syncPragmas...)
	// A writer has no busy_timeout: see conn.patiently.
	writePragmas = append([]string{
		"secure_delete(1)", "temp_store(MEMORY)", "cache_size(-8192)", "journal_size_limit(67108864)",
	}, syncPragmas...)
)

// database is an open file.
type database struct {
	pools  [kinds]*pool
	locks  lockFolder
	watch  *watch
	eraser *eraser
	log    *slog.Logger
	// writes is set once this process has made the file ready for its writes.
	writes atomic.Bool
}

func openDatabase(ctx context.Context, path string, options store.OpenOptions) (*database, error) {
	path, err := findFile(path, options)
	if err != nil {
		return nil, err
	}
	db := &database{locks: lockFolder(path + "-locks"), log: cmp.Or(options.Logger, slog.Default())}
	if db.watch, err = newWatch(path, db.log); err != nil {
		return nil, err
	}
	db.pools = [kinds]*pool{
		reading:  newPool(uri(path, readPragmas), readers, db.watch.check),
		watching: newPool(uri(path, readPragmas), 1, db.watch.check),
		writing:  newPool(uri(path, writePragmas), 1, db.watch.check),
	}
	db.eraser = startEraser(db)
	if err = db.prepare(ctx, options); err == nil {
		err = db.watch.includeLog(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func (db *database) close() (err error) {
	db.eraser.close()
	for _, p := range db.pools {
		err = errors.Join(err, p.close())
	}
	return errors.Join(err, db.watch.close())
}

// tx is a transaction in progress.
type tx struct {
	*conn
	kind   kind
	now    time.Time
	locks  lockFolder
	eraser *eraser
}

// transact heeds ctx while it waits. Once f has begun it runs to its end, so a
// cancelled caller never leaves the shared writer in the middle of a statement.
func (db *database) transact(ctx context.Context, k kind, f func(*tx) error) error {
	return db.pools[k].use(ctx, func(c *conn) error {
		if err := db.begin(ctx, c, k); err != nil {
			return err
		}
		committed := false
		defer func() {
			if !committed {
				c.rollback()
			}
		}()
		if err := f(&tx{c, k, time.Now().Truncate(time.Microsecond), db.locks, db.eraser}); err != nil {
			return err
		}
		if k != writing {
			err := c.patiently(ctx, "COMMIT")
			committed = err == nil
			return err
		}
		if err := db.watch.commit(ctx, c); err != nil {
			return err
		}
		committed = true
		// A commit counts only if its files are still in place afterwards.
		return db.watch.check()
	})
}

// begin leaves a new or restored file out of WAL mode until it is written to, so that
// looking at a backup does not change it.
func (db *database) begin(ctx context.Context, c *conn, k kind) error {
	if k != writing {
		return c.patiently(ctx, "BEGIN")
	}
	if !db.writes.Load() {
		if err := c.useWAL(ctx); err != nil {
			return err
		}
		if err := db.watch.includeLog(ctx); err != nil {
			return err
		}
		db.writes.Store(true)
	}
	return c.patiently(ctx, "BEGIN IMMEDIATE")
}

// whole undoes f if it ends in a refusal, and returns that apart from a failure of the database.
func (t *tx) whole(f func() error) (refused, err error) {
	if err := t.exec("SAVEPOINT item"); err != nil {
		return nil, err
	}
	if err = f(); isRefusal(err) {
		refused, err = err, t.exec("ROLLBACK TO item")
	}
	if err != nil {
		return nil, err
	}
	return refused, t.exec("RELEASE item")
}
