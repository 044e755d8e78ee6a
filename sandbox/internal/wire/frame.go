// Package wire is the protocol between a sandbox and its workers, and the
// limits that both sides hold to.
package wire

import (
	"encoding/binary"
	"io"
)

// Kind says what a frame is for.
type Kind byte

const (
	// Advance carries a [Request] to the worker, which answers Reply or Stuck.
	Advance Kind = iota + 1
	// Close stops and frees a script.
	Close
	// Ready is a worker's first frame.
	Ready
	// Reply carries a script's progress.
	Reply
	// Stuck is a Reply for a script that cannot be stopped. The worker must be killed.
	Stuck
)

// Header starts a frame. Size bytes of payload follow it.
type Header struct {
	Kind   Kind
	Script uint64
	Size   uint64
}

// A header is the kind in one byte, then the script and the size in eight each.
const (
	scriptOffset = 1
	sizeOffset   = scriptOffset + 8
	headerSize   = sizeOffset + 8
)

// ReadBuffer is how many bytes each side reads from its pipe at a time.
const ReadBuffer = 64 << 10

// ReadHeader reads the start of the next frame.
func ReadHeader(r io.Reader) (Header, error) {
	var b [headerSize]byte
	if _, err := io.ReadFull(r, b[:]); err != nil {
		return Header{}, err
	}
	return Header{
		Kind:   Kind(b[0]),
		Script: binary.LittleEndian.Uint64(b[scriptOffset:]),
		Size:   binary.LittleEndian.Uint64(b[sizeOffset:]),
	}, nil
}

// ReadPayload reads the rest of the frame. The caller has checked its size.
func (h Header) ReadPayload(r io.Reader) ([]byte, error) {
	payload := make([]byte, h.Size)
	_, err := io.ReadFull(r, payload)
	return payload, err
}

// Signal returns a frame with no payload.
func Signal(kind Kind, script uint64) []byte { return newEncoder().frame(kind, script) }
