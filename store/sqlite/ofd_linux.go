package sqlite

import (
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite's usual locks belong to the process, which loses all that it has on a file when it closes
// any descriptor of that file. An application that merely copies the store would lose them, and the
// next process would take itself for the only one, and remove the write-ahead log.
//
// An OFD lock belongs to one open file instead, and other programs see it as they see the usual
// kind. The driver can use such locks for the database. This file adds them for the -shm file.

// locksOutliveClose reports that the process may open and close the files of an open database.
// The kind of lock holds for the whole process and is fixed by its first lock, so it is set this early.
var locksOutliveClose = useOFDLocks()

// The locks of a -shm file are on these bytes. See https://sqlite.org/walformat.html.
// Those of a database file begin at one gibibyte.
const firstIndexLock, lastIndexLock = 120, 128

// The driver is C translated to Go, where a pointer to a function is a func value kept in a uintptr.
type (
	setSystemCallFunc = func(tls *libc.TLS, vfs, name, function uintptr) int32
	fcntlFunc         = func(tls *libc.TLS, fd, command int32, arguments uintptr) int32
)

func useOFDLocks() bool {
	if _, err := sqlite.OFDLocking(true); err != nil {
		return false
	}
	tls := libc.NewTLS()
	defer tls.Close()
	name, err := libc.CString("fcntl")
	if err != nil {
		return false
	}
	defer libc.Xfree(tls, name)

	vfs := sqlite3.Xsqlite3_vfs_find(tls, 0)
	setSystemCall := cast[setSystemCallFunc](cast[*sqlite3.Tsqlite3_vfs](vfs).FxSetSystemCall)
	return setSystemCall(tls, vfs, name, cast[uintptr, fcntlFunc](fcntl)) == sqlite3.SQLITE_OK
}

// fcntl makes each lock on a -shm file an OFD lock. SQLite opens that file once for all the
// connections of a process, so the locks have the same owner as before.
func fcntl(tls *libc.TLS, fd, command int32, arguments uintptr) int32 {
	var ofdCommand int32
	switch command {
	case sqlite3.F_SETLK:
		ofdCommand = unix.F_OFD_SETLK
	case sqlite3.F_GETLK:
		ofdCommand = unix.F_OFD_GETLK
	default:
		return libc.Xfcntl(tls, fd, command, arguments)
	}
	rest := arguments
	lock := cast[*sqlite3.Tflock](libc.VaUintptr(&rest))
	if lock.Fl_start < firstIndexLock || lock.Fl_start > lastIndexLock {
		return libc.Xfcntl(tls, fd, command, arguments)
	}
	lock.Fl_pid = 0 // The kernel demands it.
	result := libc.Xfcntl(tls, fd, ofdCommand, arguments)
	if result == -1 && *cast[*int32](libc.X__errno_location(tls)) == int32(unix.EINVAL) {
		// The kernel or the file system has no OFD locks.
		return libc.Xfcntl(tls, fd, command, arguments)
	}
	return result
}

// cast converts between a uintptr of the driver's and the pointer or func that it stands for.
func cast[To, From any](value From) To { return *(*To)(unsafe.Pointer(&value)) }
