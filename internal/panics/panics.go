// Package panics turns a panic into an error that keeps its stack.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Panic is a recovered panic, as an error. Its text leaves the stack out.
type Panic struct {
	Value string
	Stack string
}

func (p *Panic) Error() string { return "panic: " + p.Value }

// AsPanic describes what recover returned. Call it in the deferred function, while the stack still stands.
// A value that is a [Panic] already, such as the error of [Try], is returned as it is.
func AsPanic(recovered any) *Panic {
	if p, ok := recovered.(*Panic); ok {
		return p
	}
	return &Panic{Value: fmt.Sprint(recovered), Stack: string(debug.Stack())}
}

// Try calls fn, and returns its panic as a [Panic].
func Try(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = AsPanic(p)
		}
	}()
	return fn()
}
