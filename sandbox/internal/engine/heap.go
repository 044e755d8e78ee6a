package engine

import (
	"math"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// heap records every block that a VM holds. The engine carves small values out
// of larger blocks, so there are few. Sizes are counted as requested, which
// makes the point at which code runs out of memory the same on every run.
type heap struct {
	storage storage
	blocks  map[uintptr]block
	used    lib.Tsize_t
	limit   lib.Tsize_t
}

func newHeap() heap {
	return heap{blocks: make(map[uintptr]block, 128), limit: math.MaxInt}
}

// LimitMemory abandons the VM with [ErrMemory] when it needs more than limit bytes.
func (vm *VM) LimitMemory(limit int) { vm.heap.limit = lib.Tsize_t(max(limit, 0)) }

// Resident returns roughly how much real memory the VM's heap takes.
func (vm *VM) Resident() int { return vm.heap.storage.resident() }

func (h *heap) release(tls *libc.TLS) {
	h.storage.close(tls, h.blocks)
	h.blocks = nil
}

var allocator = lib.TJSMallocFunctions{
	Fjs_malloc:             funcPointer(malloc),
	Fjs_free:               funcPointer(free),
	Fjs_realloc:            funcPointer(realloc),
	Fjs_malloc_usable_size: funcPointer(usableSize),
}

func malloc(tls *libc.TLS, state uintptr, size lib.Tsize_t) uintptr {
	return realloc(tls, state, 0, size)
}

func realloc(tls *libc.TLS, state, address uintptr, size lib.Tsize_t) uintptr {
	if size == 0 {
		free(tls, state, address)
		return 0
	}
	vm := vmOf(tls)
	vm.checkInterrupt()
	h := &vm.heap
	old := h.blocks[address]
	others := h.used - lib.Tsize_t(old.size)
	if size > h.limit || others+size > h.limit {
		Abandon(ErrMemory)
	}
	resized := h.storage.resize(tls, old, int(size))
	delete(h.blocks, address)
	h.blocks[resized.address] = resized
	h.used = others + size
	at[lib.TJSMallocState](state).Fmalloc_size = h.used
	vm.collectBeforeLimit()
	return resized.address
}

// collectBeforeLimit brings the next collection of cycles forward if the engine
// put it past the limit, so that garbage does not count as running out of memory.
func (vm *VM) collectBeforeLimit() {
	if vm.runtime == 0 {
		return
	}
	h := &vm.heap
	next := &at[lib.TJSRuntime](vm.runtime).Fmalloc_gc_threshold
	nearLimit := h.limit - h.limit/32
	if *next > nearLimit {
		*next = h.used + (h.limit-h.used)/2
	}
}

func free(tls *libc.TLS, state, address uintptr) {
	if address == 0 {
		return
	}
	h := &vmOf(tls).heap
	b := h.blocks[address]
	h.used -= lib.Tsize_t(b.size)
	delete(h.blocks, address)
	at[lib.TJSMallocState](state).Fmalloc_size = h.used
	h.storage.free(tls, b)
}

func usableSize(tls *libc.TLS, address uintptr) lib.Tsize_t {
	return lib.Tsize_t(vmOf(tls).heap.blocks[address].size)
}
