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
	autoVacuum            bool
	pages                 uint32
	mark
}

func readHeader(file *os.File) (header, error) {
	var b [72]byte
	if _, err := file.ReadAt(b[:], 0); errors.Is(err, io.EOF) {
		return header{}, nil
	} else if err != nil {
		return header{}, err
	}
	if string(b[:16]) != "SQLite format 3\x00" {
		return header{}, nil
	}
	return header{
		rollbackMode: b[18] == 1,
		walMode:      b[18] == 2,
		pages:        binary.BigEndian.Uint32(b[28:]),
		autoVacuum:   binary.BigEndian.Uint32(b[52:]) != 0,
		mark: mark{
			schemaChanges: int32(binary.BigEndian.Uint32(b[40:])),
			storeID:       int32(binary.BigEndian.Uint32(b[68:])),
		},
	}, nil
}

// canFollow reports whether SQLite can have changed earlier into h while we had the file open.
// A VACUUM shrinks the file, but counts as a change of the schema.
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
	return h.pages >= earlier.pages || h.autoVacuum
}

// keptOpen has a descriptor for each database, where closing one would drop SQLite's locks.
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
	place, err := knownFile{file.Name(), info}.locate()
	return err == nil && place != inPlace && file.Close() == nil
}
