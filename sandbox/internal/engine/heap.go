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
	blocks map[uintptr]lib.Tsize_t
	used   lib.Tsize_t
	limit  lib.Tsize_t
}

func newHeap() heap {
	return heap{blocks: make(map[uintptr]lib.Tsize_t, 128), limit: math.MaxInt}
}

// LimitMemory abandons the VM with [ErrMemory] when it needs more than limit bytes.
func (vm *VM) LimitMemory(limit int) { vm.heap.limit = lib.Tsize_t(max(limit, 0)) }

func (h *heap) release(tls *libc.TLS) {
	for block := range h.blocks {
		libc.Xfree(tls, block)
	}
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

func realloc(tls *libc.TLS, state, block uintptr, size lib.Tsize_t) uintptr {
	if size == 0 {
		free(tls, state, block)
		return 0
	}
	vm := vmOf(tls)
	vm.checkInterrupt()
	h := &vm.heap
	others := h.used - h.blocks[block]
	if size > h.limit || others+size > h.limit {
		Abandon(ErrMemory)
	}
	moved := libc.Xrealloc(tls, block, size)
	if moved == 0 {
		Abandon(ErrMemory)
	}
	delete(h.blocks, block)
	h.blocks[moved] = size
	h.used = others + size
	at[lib.TJSMallocState](state).Fmalloc_size = h.used
	vm.collectBeforeLimit()
	return moved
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

func free(tls *libc.TLS, state, block uintptr) {
	h := &vmOf(tls).heap
	h.used -= h.blocks[block]
	delete(h.blocks, block)
	at[lib.TJSMallocState](state).Fmalloc_size = h.used
	libc.Xfree(tls, block)
}

func usableSize(tls *libc.TLS, block uintptr) lib.Tsize_t {
	return vmOf(tls).heap.blocks[block]
}
