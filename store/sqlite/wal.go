package sqlite

import (
	"context"
	"errors"
	"time"

	"modernc.org/sqlite"
)

// useWAL puts the file into WAL mode, where it stays. It cannot run inside a transaction.
func (c *conn) useWAL(ctx context.Context) error {
	// The size applies only to an empty file. Entries of about 1.1 kB fill
	// 94% of such a page, and 80% of one of the default size.
	script := `PRAGMA page_size = 8192;`
	var pages int64
	err := whileBusy(ctx, func() error {
		_, err := c.row(`PRAGMA page_count`, nil, &pages)
		return err
	})
	if err != nil {
		return err
	}
	if pages == 0 {
		script += allowShrinking + `;`
	}
	return c.execWhenFree(ctx, script+`PRAGMA journal_mode = WAL`)
}

var errLogInUse = errors.New("another connection is still using the write-ahead log")

// logTimeout bounds the wait for others to finish with the log. Writers wait meanwhile.
const logTimeout = time.Second

// emptyLog moves all that the log holds to the main file, and cuts the log to nothing.
func (c *conn) emptyLog(ctx context.Context) (err error) {
	// While it waits in SQLite's busy handler, a checkpoint keeps writers from adding to the log.
	if err := c.exec(`PRAGMA busy_timeout = 100`); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.exec(`PRAGMA busy_timeout = 0`)) }()
	for start := time.Now(); time.Since(start) < logTimeout && ctx.Err() == nil; {
		var busy bool
		_, err := c.row(`PRAGMA wal_checkpoint(TRUNCATE)`, nil, &busy, new(int), new(int))
		if err != nil || !busy {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return errLogInUse
}

// keepLogOnClose stops c from removing the -wal and -shm files if it is the last connection.
func (c *conn) keepLogOnClose() error {
	if c.db == nil {
		return nil
	}
	return c.session.Raw(func(driver any) error {
		_, err := driver.(sqlite.FileControl).FileControlPersistWAL("main", 1)
		return err
	})
}
