package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/gotype"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// Future is a call that has been made, and whose result can be waited for. Calls begin when the workflow next waits,
// and then run at the same time. So a step's function must not read a variable that the workflow goes on to change.
//
// A workflow that succeeds first waits for the calls that are still open. It cancels those
// that only wait, and those that lost in [First]. One that fails cancels them all.
type Future[T any] struct {
	w    *Context
	call *call
}

func start[T any](w *Context, made program.Call) *Future[T] {
	if err := gotype.CheckStorable(reflect.TypeFor[T]()); err != nil {
		w.hold(fmt.Sprintf("the result of %s could not be stored", program.Describe(made.CallMade)), err.Error())
	}
	made.Fits = fitsWhole[T]
	if t := reflect.TypeFor[T](); isNothing(t) || isText(made.Kind, t) {
		made.Fits = func(json.RawMessage) error { return nil }
	}
	return &Future[T]{w: w, call: w.make(made)}
}

// fitsWhole reports why a value from outside cannot be read as a T without making part of it up.
// A value that is stored need only be readable, so that a type can gain a field.
func fitsWhole[T any](value json.RawMessage) error {
	return gotype.CheckWhole(value, reflect.TypeFor[T]())
}

func isNothing(t reflect.Type) bool { return gotype.Base(t) == reflect.TypeFor[Nothing]() }

// isText reports that the result of a kind of call is read into t as text, whatever JSON it is.
func isText(kind event.CallKind, t reflect.Type) bool {
	return (kind == event.KindAgent || kind == event.KindTool) && t.Kind() == reflect.String
}

// Get waits for the call's result. It may be called again.
func (f *Future[T]) Get() (value T, err error) {
	if err := f.w.take(f.call); err != nil {
		return value, err
	}
	return f.value(), nil
}

// value returns the result of a call that has succeeded. One that does not fit T holds the run:
// the call has taken effect, so the workflow must not take it for one that failed.
func (f *Future[T]) value() (value T) {
	result := f.call.result.Value
	t := reflect.TypeFor[T]()
	if len(result) == 0 || isNothing(t) {
		return value
	}
	isString := t == reflect.TypeFor[string]() && rawjson.Kind(result) == "string"
	if isString || isText(f.call.made.Kind, t) {
		reflect.ValueOf(&value).Elem().SetString(text.Plain(result))
		return value
	}
	// The result is shared with the runtime, and a type may keep or change what it is decoded from.
	if err := gotype.DecodeKeepingNumbers(slices.Clone(result), &value); err != nil {
		f.w.hold(fmt.Sprintf("the result of %s does not fit the type %v", f.call, t), err.Error())
	}
	return value
}

// Cancel ends the call with [ErrCancelled] if it only waits, or has not begun. An agent is stopped, and a child
// workflow is undone. A step or a tool that may have acted goes on, so call Get to learn what became of it.
func (f *Future[T]) Cancel() { f.w.cancel(f.call) }

// Awaitable is a [Future] of any type.
type Awaitable interface {
	awaited() (*Context, *call)
}

func (f *Future[T]) awaited() (*Context, *call) { return f.w, f.call }

// All waits for every one of the futures, even if some fail. It returns their values in order, and joins their errors.
func All[T any](futures ...*Future[T]) ([]T, error) {
	values := make([]T, len(futures))
	errs := make([]error, len(futures))
	for i, f := range futures {
		values[i], errs[i] = f.Get()
	}
	return values, errors.Join(errs...)
}

// First waits until one of the futures has a result or an error, and returns its index. The others go on.
// If several have one already, it picks the earliest.
func First(futures ...Awaitable) int {
	if len(futures) == 0 {
		panic("workflow.First was given no future")
	}
	var w *Context
	calls := make([]*call, len(futures))
	for i, f := range futures {
		w, calls[i] = f.awaited()
	}
	if !w.mayCall() {
		return 0
	}
	w.awaitAny(calls...)
	first := slices.IndexFunc(calls, (*call).isOver)
	for i, c := range calls {
		if c.isOver() && c.order < calls[first].order {
			first = i
		}
		c.hasLost = true
	}
	_ = w.take(calls[first]) // The caller gets the error from Get.
	return first
}
