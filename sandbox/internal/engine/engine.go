// Package engine is the part of QuickJS that a snippet needs.
//
// It uses the engine's C interface (modernc.org/libquickjs) rather than the Go
// wrapper over it, since only there can it supply the allocator. QuickJS turns
// a failed allocation into an exception that code can catch. Here the VM is
// abandoned instead, by a Go panic, and its memory is freed block by block.
package engine

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// The reasons for which the engine abandons a VM.
var (
	ErrMemory      = errors.New("out of memory")
	ErrInterrupted = errors.New("interrupted")
)

// Host is the one Go function that code can call. It returns JSON, or nil for undefined.
type Host func(args []string) []byte

// VM is a JavaScript realm with no I/O, module loader or weak references.
// Apart from Interrupt, its methods are for one goroutine at a time, inside Run.
type VM struct {
	tls     *libc.TLS
	runtime uintptr
	context uintptr
	heap    heap
	host    Host

	// thrown is what the engine returns in place of a value when it throws.
	thrown Value

	undefined   Value
	interrupted atomic.Bool
	// unhandled counts the rejected promises that have no handler.
	unhandled int
}

// vms finds the VM of a callback from the engine, which passes only its *libc.TLS.
var vms sync.Map

func vmOf(tls *libc.TLS) *VM {
	vm, _ := vms.Load(tls)
	return vm.(*VM)
}

// New returns a VM with no memory limit.
func New(host Host) *VM {
	vm := &VM{tls: libc.NewTLS(), heap: newHeap(), host: host}
	vms.Store(vm.tls, vm)
	vm.runtime = lib.XJS_NewRuntime2(vm.tls, uintptr(unsafe.Pointer(&allocator)), 0)
	vm.context = lib.XJS_NewContextRaw(vm.tls, vm.runtime)
	for _, add := range []func(*libc.TLS, uintptr) int32{
		lib.XJS_AddIntrinsicBaseObjects, lib.XJS_AddIntrinsicDate, lib.XJS_AddIntrinsicEval,
		lib.XJS_AddIntrinsicStringNormalize, lib.XJS_AddIntrinsicRegExp, lib.XJS_AddIntrinsicJSON,
		lib.XJS_AddIntrinsicProxy, lib.XJS_AddIntrinsicMapSet, lib.XJS_AddIntrinsicTypedArrays,
		lib.XJS_AddIntrinsicPromise,
	} {
		add(vm.tls, vm.context) // fails only for lack of memory, which panics
	}
	lib.XJS_SetInterruptHandler(vm.tls, vm.runtime, funcPointer(poll), 0)
	lib.XJS_SetHostPromiseRejectionTracker(vm.tls, vm.runtime, funcPointer(trackRejection), 0)
	vm.thrown = lib.XJS_Throw(vm.tls, vm.context, lib.XNewInt32(vm.tls, vm.context, 0))
	lib.XJS_GetException(vm.tls, vm.context)
	vm.undefined, _ = vm.eval("", "", 0)
	return vm
}

// Close frees the VM and all its values, whatever state it was left in.
func (vm *VM) Close() {
	vm.heap.release(vm.tls)
	vms.Delete(vm.tls)
	vm.tls.Close()
}

// FreeStack frees the engine's call stack, which otherwise stays as large as it has ever been.
// Unlike the other methods, it must be called outside Run.
func (vm *VM) FreeStack() {
	vms.Delete(vm.tls)
	vm.tls.Close()
	vm.tls = libc.NewTLS()
	vms.Store(vm.tls, vm)
}

// Seed decides what Math.random returns. The state must not be zero.
func (vm *VM) Seed(state uint64) { at[lib.TJSContext](vm.context).Frandom_state = state }

// Interrupt abandons the VM the next time that it allocates or has run for a
// while. Some built-in functions do neither. Any goroutine may call it, at any time.
func (vm *VM) Interrupt() { vm.interrupted.Store(true) }

type abandoned struct{ cause error }

// Abandon makes the enclosing [VM.Run] return cause at once. No catch or finally block runs.
func Abandon(cause error) { panic(abandoned{cause}) }

// Run calls f and returns the cause if the VM was abandoned meanwhile, after
// which it can only be closed. Any other panic passes through: the engine's
// memory may then be corrupt.
func (vm *VM) Run(f func()) (cause error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case abandoned:
			cause = p.cause
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

func (vm *VM) checkInterrupt() {
	if vm.interrupted.Load() {
		Abandon(ErrInterrupted)
	}
}

func poll(tls *libc.TLS, _, _ uintptr) int32 {
	vmOf(tls).checkInterrupt()
	return 0
}

// Unhandled counts the promises that are rejected and have no handler so far.
func (vm *VM) Unhandled() int { return vm.unhandled }

// trackRejection is told of a promise that is rejected with no handler, and again if it gets one later.
func trackRejection(tls *libc.TLS, _ uintptr, _, _ Value, isHandled int32, _ uintptr) {
	if isHandled == 0 {
		vmOf(tls).unhandled++
	} else {
		vmOf(tls).unhandled--
	}
}

// funcPointer is how transpiled C refers to a Go function, which must not be a closure.
func funcPointer[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// at views memory that belongs to C, and so never moves.
func at[T any](address uintptr) *T { return (*T)(unsafe.Add(nil, address)) }
