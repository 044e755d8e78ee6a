package sqlite

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/internal/pace"
)

// eraseInterval is how often a process that writes looks for deletions to erase.
const eraseInterval = time.Second

// eraser removes what deleted conversations leave in the files. secure_delete zeroes the rows
// themselves, but not their versions in the log, nor the copies that [database.scrub] describes.
// It also gives their space back, with [database.shrink].
//
// That takes a read of the whole file, so it is done in the background, once for all the deletions
// so far. The table legion_erasure counts them, so any process can finish the work of one that died.
type eraser struct {
	db   *database
	stop context.CancelFunc
	done chan struct{}
	// deleted is set once this process has deleted something.
	deleted atomic.Bool
	// scrubbed is how many deletions there had been when the last whole scrub began.
	scrubbed int64
}

func startEraser(db *database) *eraser {
	ctx, stop := context.WithCancel(context.Background())
	e := &eraser{db: db, stop: stop, done: make(chan struct{})}
	go e.run(ctx)
	return e
}

// countDeletion records that there is more to erase. t must be the transaction that deletes.
func (e *eraser) countDeletion(t *tx) error {
	e.deleted.Store(true)
	return t.exec(`UPDATE legion_erasure SET deletions = deletions + 1`)
}

func (e *eraser) run(ctx context.Context) {
	defer close(e.done)
	for rest := eraseInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		start := time.Now()
		if e.db.writes.Load() {
			e.eraseOrLog(ctx)
		}
		rest = max(eraseInterval, pace.RestAfter(start))
	}
}

func (e *eraser) eraseOrLog(ctx context.Context) {
	if err := e.erase(ctx); err != nil && ctx.Err() == nil {
		e.db.report("cannot erase deleted text from the store's files yet", explain(err))
	}
}

// close stops the background work, and then erases what this process has deleted.
func (e *eraser) close() {
	e.stop()
	<-e.done
	if !e.deleted.Load() {
		return
	}
	if err := e.erase(context.Background()); err != nil {
		e.db.log.Warn("deleted text stays in the store's files until a running process can erase it", "error", err)
	}
}

func (e *eraser) erase(ctx context.Context) error {
	var deletions, erased int64
	err := e.db.transact(ctx, reading, func(t *tx) error {
		if err := t.checkVersion(); err != nil {
			return err
		}
		_, err := t.row(`SELECT deletions, erased FROM legion_erasure`, nil, &deletions, &erased)
		return err
	})
	if err != nil || erased == deletions {
		return err
	}
	if e.scrubbed < deletions {
		// A smaller file is quicker to scrub. But the text must go even if there is no room to move pages.
		if err := e.db.shrink(ctx); err != nil && ctx.Err() == nil {
			e.db.report("cannot shrink the store's file", explain(err))
		}
		if err := e.db.scrub(ctx); err != nil {
			return err
		}
		e.scrubbed = deletions
	}
	if err := e.db.pools[writing].use(ctx, func(c *conn) error { return c.emptyLog(ctx) }); err != nil {
		return err
	}
	return e.db.transact(ctx, writing, func(t *tx) error {
		return t.exec(`UPDATE legion_erasure SET erased = max(erased, ?)`, deletions)
	})
}

// rebuild writes the file anew, without the rows that were deleted while secure_delete was off.
// From then on the file can shrink a few pages at a time.
func (db *database) rebuild(ctx context.Context) error {
	return db.pools[writing].use(ctx, func(c *conn) error {
		// The copy is as large as the database, so it cannot be in memory.
		err := c.execWhenFree(ctx, `PRAGMA temp_store = FILE;`+allowShrinking+`; VACUUM`)
		return errors.Join(err, c.exec(`PRAGMA temp_store = MEMORY`), c.emptyLog(ctx))
	})
}
