package sqlite

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
)

// header is what the main file says of itself, apart from any log.
// Its layout is in https://sqlite.org/fileformat.html.
type header struct {
	// rollbackMode and walMode are both false for a file that is not a database.
	rollbackMode, walMode bool
	// shrinksAtEachCommit reports auto_vacuum = FULL, which only another program sets.
	shrinksAtEachCommit bool
	pages, freePages    int64
	mark
}

// These are the offsets of the fields that we read from the header.
const (
	writeVersionAt      = 18
	pageCountAt         = 28
	freePageCountAt     = 36
	schemaCookieAt      = 40
	largestRootPageAt   = 52 // The field is zero unless auto_vacuum is on.
	incrementalVacuumAt = 64
	applicationIDAt     = 68
	headerBytesRead     = applicationIDAt + 4
)

// These are the values of the field at writeVersionAt.
const (
	rollbackVersion = 1
	walVersion      = 2
)

const headerPrefix = "SQLite format 3\x00"

func readHeader(file *os.File) (header, error) {
	var b [headerBytesRead]byte
	if _, err := file.ReadAt(b[:], 0); errors.Is(err, io.EOF) {
		return header{}, nil
	} else if err != nil {
		return header{}, err
	}
	if string(b[:len(headerPrefix)]) != headerPrefix {
		return header{}, nil
	}
	field := func(at int) uint32 { return binary.BigEndian.Uint32(b[at:]) }
	return header{
		rollbackMode:        b[writeVersionAt] == rollbackVersion,
		walMode:             b[writeVersionAt] == walVersion,
		shrinksAtEachCommit: field(largestRootPageAt) != 0 && field(incrementalVacuumAt) == 0,
		pages:               int64(field(pageCountAt)),
		freePages:           int64(field(freePageCountAt)),
		mark: mark{
			schemaChanges: int32(field(schemaCookieAt)),
			storeID:       int32(field(applicationIDAt)),
		},
	}, nil
}

// canFollow reports whether SQLite can have changed earlier into h while we had the file open.
// A VACUUM shrinks the file, as [database.shrink] does, but both count as a change of the schema.
func (h header) canFollow(earlier header) bool {
	switch {
	case !earlier.walMode:
		return true
	case !h.walMode:
		return false
	case earlier.storeID != 0 && h.storeID != earlier.storeID:
		return false
	case h.schemaChanges != earlier.schemaChanges:
		return h.schemaChanges > earlier.schemaChanges
	}
	return h.pages >= earlier.pages || h.shrinksAtEachCommit || h.lostOnlyFreePages(earlier)
}

// lostOnlyFreePages recognises another program's incremental_vacuum, which drops free pages and their pointer maps.
func (h header) lostOnlyFreePages(earlier header) bool {
	const fewestPagesPerMap = 96
	dropped := earlier.freePages - h.freePages
	maps := earlier.pages - h.pages - dropped
	return dropped > 0 && maps >= 0 && maps <= dropped/fewestPagesPerMap+2
}

// keptOpen holds a descriptor for each database, on systems where closing one would drop SQLite's locks.
var keptOpen struct {
	sync.Mutex
	files []*os.File
}

// openMainFile opens a database for [readHeader], until release is called.
func openMainFile(path string) (file *os.File, release func() error, err error) {
	if locksOutliveClose {
		file, err = os.Open(path)
		return file, file.Close, err
	}
	keptOpen.Lock()
	defer keptOpen.Unlock()
	keptOpen.files = slices.DeleteFunc(keptOpen.files, closeIfMoved)
	i := slices.IndexFunc(keptOpen.files, func(f *os.File) bool { return f.Name() == path })
	if i < 0 {
		if file, err = os.Open(path); err != nil {
			return nil, nil, err
		}
		i = len(keptOpen.files)
		keptOpen.files = append(keptOpen.files, file)
	}
	return keptOpen.files[i], func() error { return nil }, nil
}

func closeIfMoved(file *os.File) (closed bool) {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	place, err := knownFile{path: file.Name(), info: info}.locate()
	if err != nil || place == inPlace {
		return false
	}
	return file.Close() == nil
}
