package engine

import (
	"bytes"
	"strconv"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// Value is a JavaScript value. It lasts until it is passed to [VM.Call] as an
// argument, or until its VM is closed.
type Value = lib.TJSValue

// SnippetFile is the file name under which [VM.Start] shows code in stack traces.
const SnippetFile = "snippet"

// sizeBytes is the room for a size_t that the engine writes.
const sizeBytes = 8

// Exception is an error that the engine threw. Line and Column count from 1,
// in characters, and are set for syntax errors.
type Exception struct {
	Text         string
	Line, Column int
}

func (e *Exception) Error() string { return e.Text }

// Check compiles code as [VM.Start] would, without running it.
func (vm *VM) Check(code string) error {
	compiled, err := vm.eval(SnippetFile, code, lib.MJS_EVAL_FLAG_ASYNC|lib.MJS_EVAL_FLAG_COMPILE_ONLY)
	vm.free(compiled)
	return err
}

// Start runs global code, which may use await. It returns a promise of an
// object whose property "value" is the code's completion value.
func (vm *VM) Start(code string) (Value, error) {
	return vm.eval(SnippetFile, code, lib.MJS_EVAL_FLAG_ASYNC)
}

// Compile returns code as bytecode for [VM.Load].
func (vm *VM) Compile(file, code string) ([]byte, error) {
	compiled, err := vm.eval(file, code, lib.MJS_EVAL_FLAG_COMPILE_ONLY)
	if err != nil {
		return nil, err
	}
	size := vm.tls.Alloc(sizeBytes)
	defer vm.tls.Free(sizeBytes)
	p := lib.XJS_WriteObject(vm.tls, vm.context, size, compiled, lib.MJS_WRITE_OBJ_BYTECODE)
	return bytes.Clone(unsafe.Slice(at[byte](p), *at[lib.Tsize_t](size))), nil
}

// Load runs bytecode, which must come from [VM.Compile], and returns its value.
func (vm *VM) Load(bytecode []byte) (Value, error) {
	p := toC(vm, bytecode)
	defer libc.Xfree(vm.tls, p)
	read := lib.XJS_ReadObject(vm.tls, vm.context, p, lib.Tsize_t(len(bytecode)), lib.MJS_READ_OBJ_BYTECODE)
	compiled, err := vm.result(read)
	if err != nil {
		return compiled, err
	}
	return vm.result(lib.XJS_EvalFunction(vm.tls, vm.context, compiled))
}

// Parse makes a value from JSON.
func (vm *VM) Parse(json []byte) (Value, error) { return vm.result(vm.parse(json)) }

// Call calls a function and frees the arguments.
func (vm *VM) Call(function Value, args ...Value) (Value, error) {
	size := len(args) * int(unsafe.Sizeof(function))
	argv := vm.tls.Alloc(size)
	defer vm.tls.Free(size)
	copy(unsafe.Slice(at[Value](argv), len(args)), args)
	value := lib.XJS_Call(vm.tls, vm.context, function, vm.undefined, int32(len(args)), argv)
	for _, arg := range args {
		vm.free(arg)
	}
	return vm.result(value)
}

// RunJob runs the next promise reaction, and reports whether there was one.
func (vm *VM) RunJob() bool {
	vm.checkInterrupt()
	status := lib.XJS_ExecutePendingJob(vm.tls, vm.runtime, 0)
	if status < 0 {
		vm.free(lib.XJS_GetException(vm.tls, vm.context))
	}
	return status != 0
}

// HostFunction returns a function that calls the VM's [Host].
func (vm *VM) HostFunction() Value {
	return lib.XJS_NewCFunction2(vm.tls, vm.context, funcPointer(callHost), 0, 0, lib.EJS_CFUNC_generic, 0)
}

func callHost(tls *libc.TLS, _ uintptr, _ Value, argc int32, argv uintptr) Value {
	vm := vmOf(tls)
	args := make([]string, argc)
	for i, arg := range unsafe.Slice(at[Value](argv), argc) {
		args[i] = vm.text(arg)
	}
	if json := vm.host(args); json != nil {
		return vm.parse(json)
	}
	return vm.undefined
}

var jsonFile = [...]byte{'J', 'S', 'O', 'N', 0}

func (vm *VM) parse(json []byte) Value {
	p := toC(vm, json)
	defer libc.Xfree(vm.tls, p)
	return lib.XJS_ParseJSON(vm.tls, vm.context, p, lib.Tsize_t(len(json)), uintptr(unsafe.Pointer(&jsonFile)))
}

func (vm *VM) eval(file, code string, flags int32) (Value, error) {
	name, p := toC(vm, file), toC(vm, code)
	defer libc.Xfree(vm.tls, name)
	defer libc.Xfree(vm.tls, p)
	return vm.result(lib.XJS_Eval(vm.tls, vm.context, p, lib.Tsize_t(len(code)), name, lib.MJS_EVAL_TYPE_GLOBAL|flags))
}

func (vm *VM) result(value Value) (Value, error) {
	if value != vm.thrown {
		return value, nil
	}
	thrown := lib.XJS_GetException(vm.tls, vm.context)
	defer vm.free(thrown)
	return vm.undefined, &Exception{
		Text:   vm.text(thrown),
		Line:   vm.intProperty(thrown, "lineNumber"),
		Column: vm.intProperty(thrown, "columnNumber"),
	}
}

func (vm *VM) intProperty(object Value, name string) int {
	p := toC(vm, name)
	defer libc.Xfree(vm.tls, p)
	value := lib.XJS_GetPropertyStr(vm.tls, vm.context, object, p)
	defer vm.free(value)
	n, _ := strconv.Atoi(vm.text(value))
	return n
}

// text converts a value as String does, to valid UTF-8. It is empty if that throws.
func (vm *VM) text(value Value) string {
	size := vm.tls.Alloc(sizeBytes)
	defer vm.tls.Free(sizeBytes)
	p := lib.XJS_ToCStringLen2(vm.tls, vm.context, size, value, 0)
	if p == 0 {
		vm.free(lib.XJS_GetException(vm.tls, vm.context))
		return ""
	}
	defer lib.XJS_FreeCString(vm.tls, vm.context, p)
	return strings.ToValidUTF8(string(unsafe.Slice(at[byte](p), *at[lib.Tsize_t](size))), "\uFFFD")
}

func (vm *VM) free(value Value) { lib.XFreeValue(vm.tls, vm.context, value) }

// toC returns a copy that ends in NUL, for the caller to free.
func toC[T string | []byte](vm *VM, data T) uintptr {
	p := libc.Xmalloc(vm.tls, lib.Tsize_t(len(data)+1))
	if p == 0 {
		Abandon(ErrMemory)
	}
	buffer := unsafe.Slice(at[byte](p), len(data)+1)
	copy(buffer, data)
	buffer[len(data)] = 0
	return p
}
