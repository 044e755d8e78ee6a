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
// A value that is a [Panic] already, because it was caught and raised again, is returned as it is.
func AsPanic(recovered any) *Panic {
	if p, ok := recovered.(*Panic); ok {
		return p
	}
	return &Panic{Value: fmt.Sprint(recovered), Stack: string(debug.Stack())}
}

// Catch calls fn, and returns its panic, or nil if it had none.
func Catch(fn func()) (p *Panic) {
	defer func() {
		if recovered := recover(); recovered != nil {
			p = AsPanic(recovered)
		}
	}()
	fn()
	return nil
}

// Try calls fn, and returns its error, or its panic as a [Panic].
func Try(fn func() error) (err error) {
	if p := Catch(func() { err = fn() }); p != nil {
		return p
	}
	return err
}
