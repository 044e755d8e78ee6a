package engine

import (
	"math/bits"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/memory"
)

const (
	// sharedBytes is how much a VM may take from the allocator that all VMs share. That one is quick for a
	// small VM, but a page of it goes back to the system only when every VM that uses the page has ended.
	sharedBytes = 1 << 20
	// trimBytes is how much a VM may free before its empty pages go back to the system.
	trimBytes = 1 << 20
	// largestSlot is the largest block that an allocator rounds up to a power of two and packs with others.
	largestSlot = 16 << 10
)

// block is a piece of memory that the engine asked for.
type block struct {
	address uintptr
	// size is what the engine last asked for, and capacity is what the block takes up.
	size, capacity int
	shared         bool
}

// storage is where a VM's blocks come from. It knows roughly how much real memory they take.
type storage struct {
	own memory.Allocator
	// shared is the capacity of the blocks that are not from own.
	shared int
	// untrimmed is the capacity that went back to own since it was last trimmed.
	untrimmed int

	// slots is the capacity of the blocks that are packed together, and large is that of the others.
	slots, large int
	// mostSlots is the most that slots has been. A freed slot stays in memory while its neighbours are in use.
	mostSlots int
}

func (s *storage) resident() int { return s.mostSlots + s.large }

// resize returns a block that has the contents of old, which may be the zero block.
func (s *storage) resize(tls *libc.TLS, old block, size int) block {
	if canResizeInPlace(old, size) {
		s.count(old, -1)
		old.size = size
		old.capacity = max(old.capacity, size)
		s.count(old, +1)
		return old
	}
	b := s.allocate(tls, size)
	if old.address != 0 {
		copy(b.bytes(), old.bytes())
		s.free(tls, old)
	}
	return b
}

// canResizeInPlace refuses a block that would be more than half empty, since the heap's limit counts only sizes.
func canResizeInPlace(b block, size int) bool {
	if size <= b.capacity {
		return size >= b.capacity/2
	}
	return !b.shared && size <= memory.UintptrUsableSize(b.address)
}

func (s *storage) allocate(tls *libc.TLS, size int) block {
	b := block{size: size, capacity: size}
	if size <= largestSlot {
		b.capacity = 1 << bits.Len(uint(size-1))
	}
	b.shared = b.capacity <= sharedBytes-s.shared
	if b.shared {
		b.address = libc.Xmalloc(tls, lib.Tsize_t(b.capacity))
	} else {
		b.address, _ = s.own.UintptrMalloc(b.capacity) // gives no address if it fails
	}
	if b.address == 0 {
		Abandon(ErrMemory)
	}
	s.count(b, +1)
	return b
}

func (s *storage) free(tls *libc.TLS, b block) {
	s.count(b, -1)
	if b.shared {
		libc.Xfree(tls, b.address)
		return
	}
	// These fail only if the system will not take pages back, which then stay in use.
	_ = s.own.UintptrFree(b.address)
	s.untrimmed += b.capacity
	if s.untrimmed >= trimBytes {
		_ = s.own.Trim()
		s.untrimmed = 0
	}
}

// count adds a block to the totals if sign is +1, and takes it from them if sign is -1.
func (s *storage) count(b block, sign int) {
	change := sign * b.capacity
	if b.shared {
		s.shared += change
	}
	if b.capacity > largestSlot {
		s.large += change
		return
	}
	s.slots += change
	s.mostSlots = max(s.mostSlots, s.slots)
}

// close frees the blocks, which must be all that are left.
func (s *storage) close(tls *libc.TLS, blocks map[uintptr]block) {
	for _, b := range blocks {
		if b.shared {
			libc.Xfree(tls, b.address)
		}
	}
	_ = s.own.Close() // fails only if the system will not take pages back
}

func (b block) bytes() []byte { return unsafe.Slice(at[byte](b.address), b.size) }
