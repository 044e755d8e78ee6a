package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// lockTimeout bounds the wait for another process's write.
	lockTimeout = 30 * time.Second
	// mostLockPause bounds the random pause between two tries for a lock.
	mostLockPause = 2 * time.Millisecond
)

// conn is one connection, with every statement that it has prepared.
// The zero conn is not connected.
type conn struct {
	db         *sql.DB
	session    *sql.Conn
	statements map[string]*sql.Stmt
}

func (c *conn) connect(ctx context.Context, uri string) error {
	if c.db != nil {
		return nil
	}
	connector, err := sqlite.NewConnector(uri)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	err = whileBusy(ctx, func() (err error) {
		c.session, err = db.Conn(context.Background())
		return err
	})
	if err != nil {
		return errors.Join(err, db.Close())
	}
	c.db = db
	c.statements = map[string]*sql.Stmt{}
	return nil
}

func (c *conn) close() (err error) {
	if c.db == nil {
		return nil
	}
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	err = errors.Join(err, c.session.Close(), c.db.Close())
	*c = conn{}
	return err
}

// rollback leaves c outside any transaction, if need be by disconnecting.
func (c *conn) rollback() {
	if err := c.exec("ROLLBACK"); err != nil {
		_ = c.close() // The caller has the error that led here.
	}
}

// execWhenFree runs a statement that needs a lock, and tries again while another connection holds that.
// SQLite's own busy handler would not do. It soon looks only ten times a second, and so loses every
// time to a peer that is always writing. It also gives up at once on a change of journal mode.
func (c *conn) execWhenFree(ctx context.Context, query string) error {
	return whileBusy(ctx, func() error { return c.exec(query) })
}

func whileBusy(ctx context.Context, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if code(err) != sqlite3.SQLITE_BUSY || time.Since(start) > lockTimeout {
			return err
		}
		time.Sleep(rand.N(mostLockPause))
		if ctx.Err() != nil {
			return fmt.Errorf("%w while waiting for another process to finish writing", ctx.Err())
		}
	}
}

func (c *conn) statement(query string) (_ *sql.Stmt, err error) {
	statement := c.statements[query]
	if statement == nil {
		if statement, err = c.session.PrepareContext(context.Background(), query); err != nil {
			return nil, err
		}
		c.statements[query] = statement
	}
	return statement, nil
}

func (c *conn) exec(query string, args ...any) error {
	statement, err := c.statement(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// row scans the first row into fields, and reports whether there was one.
func (c *conn) row(query string, args []any, fields ...any) (found bool, err error) {
	statement, err := c.statement(query)
	if err == nil {
		err = statement.QueryRow(args...).Scan(fields...)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// collect returns a value for each row. fields says where a value's columns go.
func collect[T any](t *tx, fields func(*T) []any, query string, args ...any) ([]T, error) {
	return collectUntil(t, func(T) bool { return false }, fields, query, args...)
}

// collectUntil is like collect, but reads no row after the one for which isLast reports true.
func collectUntil[T any](
	t *tx, isLast func(T) bool, fields func(*T) []any, query string, args ...any,
) (all []T, err error) {
	statement, err := t.statement(query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := rows.Scan(fields(&value)...); err != nil {
			return nil, err
		}
		all = append(all, value)
		if isLast(value) {
			break
		}
	}
	return all, rows.Err()
}
