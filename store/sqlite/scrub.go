package sqlite

import (
	"context"
	"encoding/binary"
	"slices"
)

const (
	// firstScrubbedPage comes after the one that holds only the file's header and the schema.
	firstScrubbedPage = 2
	// pagesPerScrub keeps each transaction of a scrub short.
	pagesPerScrub = 256
	// maxScrubbedPages bounds the files that are scrubbed. A b-tree page is known by its first byte, but other
	// pages begin with a page number. Below this bound that begins with 0 or 1, as no b-tree page does.
	maxScrubbedPages = 1 << 25
)

// scrub zeroes the unused middle of every b-tree page. When SQLite moves rows between pages it
// leaves copies of them there, which outlast the rows even with secure_delete.
//
// It goes from the end of the file to its start. A peer's shrink moves pages the same way, so none can slip past.
func (db *database) scrub(ctx context.Context) error {
	s, err := db.space(ctx)
	if err != nil || s.pages >= maxScrubbedPages {
		return err
	}
	for last := s.pages; last >= firstScrubbedPage; last -= pagesPerScrub {
		first := max(last-pagesPerScrub+1, firstScrubbedPage)
		var stale map[int64][]byte
		err := db.transact(ctx, reading, func(t *tx) (err error) {
			stale, err = t.stalePages(first, last)
			return err
		})
		if err == nil && len(stale) > 0 {
			err = db.transact(ctx, writing, func(t *tx) error { return t.scrubPages(first, last) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stalePages returns the pages from first to last that have something in their unused middle, with that zeroed.
func (t *tx) stalePages(first, last int64) (map[int64][]byte, error) {
	s, err := t.space()
	if err != nil || s.pages >= maxScrubbedPages {
		return nil, err
	}
	var reserved []byte
	if _, err := t.row(selectReservedBytes, nil, &reserved); err != nil {
		return nil, err
	}
	stale := map[int64][]byte{}
	for n := first; n <= min(last, s.pages); n++ {
		if s.canShrink && isPointerMap(n, s.pageSize, int64(reserved[0])) {
			continue
		}
		scrubbed, err := t.scrubbedPage(n)
		if err != nil {
			return nil, err
		}
		if scrubbed != nil {
			stale[n] = scrubbed
		}
	}
	return stale, nil
}

// selectReservedBytes reads from the file's header how many bytes of each page SQLite leaves to extensions.
const selectReservedBytes = `SELECT substr(data, 21, 1) FROM sqlite_dbpage WHERE pgno = 1`

// isPointerMap tells a map by its place, since its first byte can be that of a b-tree page.
// See "Pointer Map or Ptrmap Pages" in https://sqlite.org/fileformat.html.
func isPointerMap(n, pageSize, reservedBytes int64) bool {
	const firstMap, entrySize, lockByteAt = 2, 5, 1 << 30
	period := (pageSize-reservedBytes)/entrySize + 1
	nearest := (n-firstMap)/period*period + firstMap
	if nearest == lockByteAt/pageSize+1 {
		nearest++ // SQLite never uses the page of the lock byte.
	}
	return n == nearest
}

// scrubPages reads the pages again, since they may have changed or moved before this transaction began.
func (t *tx) scrubPages(first, last int64) error {
	stale, err := t.stalePages(first, last)
	if err != nil {
		return err
	}
	for n, page := range stale {
		if err := t.exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, n); err != nil {
			return err
		}
	}
	return nil
}

// scrubbedPage returns page n with its unused middle zeroed, or nil if that changes nothing.
func (t *tx) scrubbedPage(n int64) ([]byte, error) {
	var page []byte
	if found, err := t.row(`SELECT data FROM sqlite_dbpage WHERE pgno = ?`, []any{n}, &page); !found {
		return nil, err
	}
	unused := unusedMiddle(page)
	if !slices.ContainsFunc(unused, func(b byte) bool { return b != 0 }) {
		return nil, nil
	}
	clear(unused)
	return page, nil
}

// unusedMiddle returns the part of a b-tree page between its cell pointers and its cells, and nil
// for a page of any other kind. See "B-tree Pages" in https://sqlite.org/fileformat.html.
func unusedMiddle(page []byte) []byte {
	// The first byte of a b-tree page is one of these.
	const (
		interiorIndex = 2
		interiorTable = 5
		leafIndex     = 10
		leafTable     = 13
	)
	const (
		interiorHeaderSize = 12
		leafHeaderSize     = 8
		cellCountAt        = 3
		cellsStartAt       = 5
		cellPointerSize    = 2
	)
	var headerSize int
	switch page[0] {
	case interiorIndex, interiorTable:
		headerSize = interiorHeaderSize
	case leafIndex, leafTable:
		headerSize = leafHeaderSize
	default:
		return nil
	}
	cells := int(binary.BigEndian.Uint16(page[cellCountAt:]))
	start := headerSize + cells*cellPointerSize
	end := int(binary.BigEndian.Uint16(page[cellsStartAt:]))
	if end == 0 {
		end = 1 << 16 // That is how the format writes an offset that two bytes cannot hold.
	}
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
