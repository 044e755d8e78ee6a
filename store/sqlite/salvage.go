package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// salvage deals with the write-ahead log once a file is gone. The log holds the newest commits:
// they belong in the main file that we opened, wherever it now is, and would corrupt any other.
func (w *watch) salvage(d damage) (err error) {
	if !w.header.walMode {
		return nil
	}
	// With a -shm file of its own, another process may have changed the main file unseen by us.
	usedByOther := d.main == inPlace && d.shm == replaced
	emptied := false
	if !d.overwritten && !usedByOther {
		err = w.anchor.emptyLog(context.Background())
		emptied = err == nil
	}
	if d.main != inPlace || d.overwritten {
		if d.wal == inPlace {
			asideErr := w.setLogAside()
			emptied = asideErr == nil
			err = errors.Join(err, asideErr)
		}
		if d.shm == inPlace {
			err = errors.Join(err, os.Remove(w.shm.path))
		}
	}
	w.mustStayOpen = !emptied
	return err
}

// setLogAside removes the log, and keeps a copy of it unless it is empty.
func (w *watch) setLogAside() error {
	content, err := os.ReadFile(w.wal.path)
	if err != nil {
		return err
	}
	if len(content) > 0 {
		aside := fmt.Sprintf("%s.%d", w.wal.path, time.Now().UnixMilli())
		if err := os.WriteFile(aside, content, 0o600); err != nil {
			return err
		}
		w.log.Warn("the write-ahead log of the old database was set aside", "path", aside)
	}
	// Connections still have the file open, and must find nothing in it to copy.
	return errors.Join(os.Truncate(w.wal.path, 0), os.Remove(w.wal.path))
}
