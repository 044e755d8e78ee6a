package sqlite

import (
	"context"
	"errors"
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
	readPragmas = []string{"query_only(1)", "busy_timeout(30000)"}
	// A writer has no busy_timeout: see conn.patiently.
	writePragmas = []string{"synchronous(FULL)", "temp_store(MEMORY)", "cache_size(-8192)", "journal_size_limit(67108864)"}
)

// database is an open file.
type database struct {
	pools [kinds]*pool
	locks lockFolder
}

func openDatabase(ctx context.Context, path string, options store.OpenOptions) (*database, error) {
	path, err := findFile(path, options)
	if err != nil {
		return nil, err
	}
	db := &database{
		locks: lockFolder(path + "-locks"),
		pools: [kinds]*pool{
			reading:  newPool(uri(path, readPragmas), readers),
			watching: newPool(uri(path, readPragmas), 1),
			writing:  newPool(uri(path, writePragmas), 1),
		},
	}
	if err := db.prepare(ctx, options); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func (db *database) close() (err error) {
	for _, p := range db.pools {
		err = errors.Join(err, p.close())
	}
	return err
}

// tx is a transaction in progress.
type tx struct {
	*conn
	now   time.Time
	locks lockFolder
}

// transact heeds ctx while it waits. Once f has begun it runs to its end, so a
// cancelled caller never leaves the shared writer in the middle of a statement.
func (db *database) transact(ctx context.Context, k kind, f func(*tx) error) error {
	begin := "BEGIN"
	if k == writing {
		begin = "BEGIN IMMEDIATE"
	}
	return db.pools[k].use(ctx, func(c *conn) error {
		if err := c.patiently(ctx, begin); err != nil {
			return err
		}
		committed := false
		defer func() {
			if !committed {
				c.rollback()
			}
		}()
		if err := f(&tx{c, time.Now().Truncate(time.Microsecond), db.locks}); err != nil {
			return err
		}
		err := c.patiently(ctx, "COMMIT")
		committed = err == nil
		return err
	})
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
