package sqlite

import (
	"context"
	"encoding/binary"
	"slices"
)

const (
	// pagesPerScrub keeps each transaction of a scrub short.
	pagesPerScrub = 256
	// maxScrubbedPages bounds the files that are scrubbed. A b-tree page is known by its first byte, but other
	// pages begin with a page number. Below this bound that begins with 0 or 1, as no b-tree page does.
	maxScrubbedPages = 1 << 25
)

// scrub zeroes the unused middle of every b-tree page. When SQLite moves rows between pages it
// leaves copies of them there, which outlast the rows even with secure_delete.
func (db *database) scrub(ctx context.Context) error {
	const firstPage = 2 // Page 1 holds only the file's header and the schema.
	more := true
	for first := int64(firstPage); more; first += pagesPerScrub {
		var stale []int64
		err := db.transact(ctx, reading, func(t *tx) error {
			last, err := t.lastScrubbedPage()
			if err != nil {
				return err
			}
			next := first + pagesPerScrub
			more = next <= last
			stale, err = t.stalePages(first, min(next-1, last))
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

// stalePages returns the pages from first to last that have something in their unused middle.
func (t *tx) stalePages(first, last int64) (stale []int64, err error) {
	for n := first; n <= last; n++ {
		scrubbed, err := t.scrubbedPage(n)
		if err != nil {
			return nil, err
		}
		if scrubbed != nil {
			stale = append(stale, n)
		}
	}
	return stale, nil
}

// lastScrubbedPage returns the number of the file's last page. It returns 0, so that nothing is scrubbed,
// if the first byte of a page does not tell its kind. That is so in a very large file, and in one
// with auto_vacuum, which Legion never turns on.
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
