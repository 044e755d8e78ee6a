package workflow

import (
	"fmt"
	"iter"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Go has no way to ask which goroutine is running, or whether it is panicking. Both decide whether a call may be
// journaled, so they are read from the stack.

const panicFunction = "runtime.gopanic"

var (
	thisPackage      = reflect.TypeFor[Nothing]().PkgPath()
	workflowFunction = thisPackage + ".runWorkflow"
	stepFunction     = thisPackage + ".runStep"
)

// place is what the stack says of the code that is running.
type place struct {
	isWorkflow bool
	isStep     bool
	// isPanicking reports a deferred function that a panic has called.
	isPanicking bool
}

func whereAmI() (p place) {
	for _, pc := range callers(make([]uintptr, usualDepth)) {
		// A return address is that of the instruction after the call.
		switch runtime.FuncForPC(pc - 1).Name() {
		case workflowFunction:
			p.isWorkflow = true
		case stepFunction:
			p.isStep = true
		case panicFunction:
			p.isPanicking = true
		}
	}
	return p
}

const usualDepth = 32

// callers returns the whole stack, in room if it fits.
func callers(room []uintptr) []uintptr {
	for {
		if depth := runtime.Callers(0, room); depth < len(room) {
			return room[:depth]
		}
		room = make([]uintptr, 2*len(room))
	}
}

func frames() iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		all := runtime.CallersFrames(callers(make([]uintptr, usualDepth)))
		for {
			frame, more := all.Next()
			if !yield(frame) || !more {
				return
			}
		}
	}
}

// placeOfPanic returns the file and line of the panic that is under way, as in "returns.go:42".
func placeOfPanic() string {
	isBelowPanic := false
	for frame := range frames() {
		isLibrary := strings.HasPrefix(frame.Function, "runtime.") ||
			strings.HasPrefix(frame.Function, "internal/") ||
			strings.HasPrefix(frame.Function, thisPackage+".")
		if isBelowPanic && !isLibrary {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
		isBelowPanic = isBelowPanic || frame.Function == panicFunction
	}
	return "an unknown place"
}
