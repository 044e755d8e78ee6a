package sqlite

import (
	"context"
	"fmt"
	"time"

	"github.com/legion-go/legion/internal/pace"
)

const (
	// pagesPerShrink keeps each transaction of a shrink short.
	pagesPerShrink = 128
	// A file keeps its free pages, for later writes, while they are less than one in this many.
	spareShare = 10
	// maxRebuiltBytes bounds the content of a file that is rebuilt in order to shrink, since writers wait meanwhile.
	maxRebuiltBytes = 8 << 20
)

// allowShrinking takes effect on an empty file, and on any other at the next VACUUM.
const allowShrinking = `PRAGMA auto_vacuum = INCREMENTAL`

// space says how the pages of a file are used.
type space struct {
	pageSize, pages, free int64
	// canShrink reports that the file has the pointer maps with which SQLite moves pages.
	canShrink bool
}

func (c *conn) space() (s space, err error) {
	_, err = c.row(`SELECT page_size, page_count, freelist_count, auto_vacuum <> 0
		FROM pragma_page_size, pragma_page_count, pragma_freelist_count, pragma_auto_vacuum`,
		nil, &s.pageSize, &s.pages, &s.free, &s.canShrink)
	return s, err
}

func (db *database) space(ctx context.Context) (s space, err error) {
	err = db.transact(ctx, reading, func(t *tx) (err error) {
		s, err = t.space()
		return err
	})
	return s, err
}

// shrink gives up the free pages. The main file is cut at the next checkpoint.
func (db *database) shrink(ctx context.Context) error {
	s, err := db.space(ctx)
	switch {
	case err != nil || s.free < s.pages/spareShare:
		return err
	case s.canShrink:
		return db.dropFreePages(ctx, s.free)
	case (s.pages-s.free)*s.pageSize <= maxRebuiltBytes:
		return db.rebuild(ctx) // The file was restored from a dump, or the rebuild of its upgrade failed.
	}
	return nil
}

func (db *database) dropFreePages(ctx context.Context, count int64) error {
	for ; count > 0; count -= pagesPerShrink {
		var began time.Time
		err := db.transact(ctx, writing, func(t *tx) error {
			began = t.now
			// A file that is smaller under the same mark would be taken for a copy.
			if err := t.forceMarkUp(); err != nil {
				return err
			}
			return t.exec(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pagesPerShrink))
		})
		if err != nil {
			return err
		}
		// The writers of other processes poll for the lock, and need time to find it free.
		if !pace.Sleep(ctx, max(time.Since(began), mostLockPause)) {
			return ctx.Err()
		}
	}
	return nil
}
