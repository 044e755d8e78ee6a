package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
)

// The encoding is binary so that JSON crosses byte for byte, and so that what
// a decoder allocates is bounded before it is allocated.

var errMalformed = errors.New("malformed message")

type encoder struct{ b []byte }

func newEncoder() *encoder { return &encoder{make([]byte, headerSize, 256)} }

func (e *encoder) frame(kind Kind, script uint64) []byte {
	e.b[0] = byte(kind)
	binary.LittleEndian.PutUint64(e.b[scriptOffset:], script)
	binary.LittleEndian.PutUint64(e.b[sizeOffset:], uint64(len(e.b)-headerSize))
	return e.b
}

func (e *encoder) int64(n int64) { e.b = binary.AppendVarint(e.b, n) }
func (e *encoder) int(n int)     { e.int64(int64(n)) }

func (e *encoder) bytes(b []byte) {
	e.int(len(b))
	e.b = append(e.b, b...)
}

func (e *encoder) string(s string) {
	e.int(len(s))
	e.b = append(e.b, s...)
}

func (e *encoder) bool(b bool) {
	if b {
		e.int(1)
	} else {
		e.int(0)
	}
}

func (e *encoder) bindings(bindings map[string]json.RawMessage) {
	e.int(len(bindings))
	for name, value := range bindings {
		e.string(name)
		e.bytes(value)
	}
}

// decoder returns zero values once it has failed.
type decoder struct {
	b      []byte
	failed bool
}

func (d *decoder) fail() {
	d.b = nil
	d.failed = true
}

func (d *decoder) end() error {
	if d.failed || len(d.b) > 0 {
		return errMalformed
	}
	return nil
}

func (d *decoder) int64() int64 {
	n, size := binary.Varint(d.b)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.b = d.b[size:]
	return n
}

func (d *decoder) int() int       { return int(d.int64()) }
func (d *decoder) bool() bool     { return d.int64() != 0 }
func (d *decoder) string() string { return string(d.bytes(len(d.b))) }
func (d *decoder) json() []byte   { return d.bytes(len(d.b)) }

// count reads the length of something whose every element takes at least a byte.
func (d *decoder) count(limit int) int {
	n := d.int64()
	if n < 0 || n > int64(min(limit, len(d.b))) {
		d.fail()
		return 0
	}
	return int(n)
}

// bytes returns part of the payload, or nil in place of an empty part.
func (d *decoder) bytes(limit int) []byte {
	n := d.count(limit)
	if n == 0 {
		return nil
	}
	b := d.b[:n:n]
	d.b = d.b[n:]
	return b
}

func (d *decoder) bindings(limit int) map[string]json.RawMessage {
	n := d.count(limit)
	if n == 0 {
		return nil
	}
	bindings := map[string]json.RawMessage{}
	for range n {
		name := d.string()
		bindings[name] = d.json()
	}
	return bindings
}
