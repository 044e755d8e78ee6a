package sqlite

import (
	"context"
	"encoding/binary"
	"slices"
)

const (
	// pagesPerScrub keeps each transaction of a scrub short.
	pagesPerScrub = 256
	// maxScrubbedPages is the size below which a page that begins with the number of another cannot
	// be mistaken for a b-tree's: the first byte of such a number is 0 or 1.
	maxScrubbedPages = 1 << 25
)

// scrub zeroes the unused middle of every b-tree page. When SQLite moves rows between pages it
// leaves copies of them there, which outlast the rows even with secure_delete.
func (db *database) scrub(ctx context.Context) error {
	// Page 1 holds only the file's header and the schema.
	for first, more := int64(2), true; more; first += pagesPerScrub {
		var stale []int64
		err := db.transact(ctx, reading, func(t *tx) error {
			last, err := t.lastScrubbedPage()
			more = first+pagesPerScrub <= last
			for n := first; err == nil && n <= last && n < first+pagesPerScrub; n++ {
				var scrubbed []byte
				if scrubbed, err = t.scrubbedPage(n); scrubbed != nil {
					stale = append(stale, n)
				}
			}
			return err
		})
		if err == nil && len(stale) > 0 {
			err = db.transact(ctx, writing, func(t *tx) error { return t.scrubPages(stale) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lastScrubbedPage is 0 for a file in which the first byte of a page does not tell its kind.
// Legion never turns on auto_vacuum, which adds pages of such a kind.
func (t *tx) lastScrubbedPage() (last int64, err error) {
	_, err = t.row(`SELECT page_count FROM pragma_page_count, pragma_auto_vacuum
		WHERE page_count < ? AND auto_vacuum = 0`, []any{maxScrubbedPages}, &last)
	return last, err
}

// scrubPages reads the pages again, since they may have changed before this transaction began.
func (t *tx) scrubPages(numbers []int64) error {
	for _, n := range numbers {
		page, err := t.scrubbedPage(n)
		if err == nil && page != nil {
			err = t.exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, n)
		}
		if err != nil {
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
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var headerSize int
	switch page[0] {
	case interiorIndex, interiorTable:
		headerSize = 12
	case leafIndex, leafTable:
		headerSize = 8
	default:
		return nil
	}
	cells := int(binary.BigEndian.Uint16(page[3:]))
	start, end := headerSize+2*cells, int(binary.BigEndian.Uint16(page[5:]))
	if end == 0 {
		end = 1 << 16
	}
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
