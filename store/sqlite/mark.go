package sqlite

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
)

// mark is a pair of numbers by which we notice that the main file was overwritten, whether with another
// store or with an earlier copy of itself. Both are in the file's header, and outlast a VACUUM.
//
// SQLite changes the main file only in a checkpoint, which copies commits from the log. The first
// commit after each checkpoint raises the mark, so the next one leaves the file with a higher mark
// than any earlier copy has. That costs one page for each checkpoint, and other commits nothing.
type mark struct {
	// storeID is SQLite's application_id. It is random, and 0 until the store's first write.
	storeID int32
	// schemaChanges is SQLite's schema_version, which other programs also only ever raise.
	schemaChanges int32
}

// readMark returns the mark of the newest commit, whether that is in the log or in the main file.
func (c *conn) readMark() (s mark, err error) {
	if _, err := c.row(`PRAGMA application_id`, nil, &s.storeID); err != nil {
		return s, err
	}
	_, err = c.row(`PRAGMA schema_version`, nil, &s.schemaChanges)
	return s, err
}

// raiseMark puts the mark ahead of the main file's, unless it is already. It must run in a write transaction.
func (c *conn) raiseMark(inFile mark) (mark, error) {
	s, err := c.readMark()
	if err != nil {
		return s, err
	}
	if s.storeID != 0 && s.schemaChanges > inFile.schemaChanges {
		return s, nil
	}
	return c.writeMarkAfter(s)
}

// forceMarkUp raises the mark even if it is ahead of the main file's.
func (c *conn) forceMarkUp() error {
	s, err := c.readMark()
	if err == nil {
		_, err = c.writeMarkAfter(s)
	}
	return err
}

func (c *conn) writeMarkAfter(s mark) (mark, error) {
	if s.storeID == 0 {
		s.storeID = 1 + rand.Int32N(math.MaxInt32)
	}
	s.schemaChanges++
	// Unlike exec, this keeps no prepared statement for a text that never comes again.
	_, err := c.session.ExecContext(context.Background(),
		fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA schema_version = %d`, s.storeID, s.schemaChanges))
	return s, err
}

// commit marks and commits the write that c has begun.
func (w *watch) commit(ctx context.Context, c *conn) (err error) {
	w.mu.Lock()
	inFile := w.header.mark
	committed := w.committed
	w.mu.Unlock()
	if committed.schemaChanges <= inFile.schemaChanges {
		if committed, err = c.raiseMark(inFile); err != nil {
			return err
		}
	}
	if err := c.execWhenFree(ctx, "COMMIT"); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.committed = committed
	return nil
}

// contradictsLog reports that a main file with this mark is not the one that the log continues.
// The header alone does not show that if a checkpoint and a copy both came since the last look.
func (w *watch) contradictsLog(inFile mark) (bool, error) {
	if w.committed.storeID != 0 && inFile.storeID != 0 && inFile.storeID != w.committed.storeID {
		return true, nil
	}
	// SQLite would answer from its cache, since it does not expect the file to change.
	if err := w.anchor.exec(`PRAGMA shrink_memory`); err != nil {
		return false, err
	}
	newest, err := w.anchor.readMark()
	if err != nil {
		return false, err
	}
	return newest.schemaChanges < max(inFile.schemaChanges, w.committed.schemaChanges), nil
}
