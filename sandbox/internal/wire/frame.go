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

const headerSize = 17

// ReadHeader reads the start of the next frame.
func ReadHeader(r io.Reader) (Header, error) {
	var b [headerSize]byte
	if _, err := io.ReadFull(r, b[:]); err != nil {
		return Header{}, err
	}
	return Header{Kind(b[0]), binary.LittleEndian.Uint64(b[1:]), binary.LittleEndian.Uint64(b[9:])}, nil
}

// ReadPayload reads the rest of the frame. The caller has checked its size.
func (h Header) ReadPayload(r io.Reader) ([]byte, error) {
	payload := make([]byte, h.Size)
	_, err := io.ReadFull(r, payload)
	return payload, err
}

// Signal returns a frame with no payload.
func Signal(kind Kind, script uint64) []byte { return newEncoder().frame(kind, script) }
