package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
)

// compensation returns the call that undoes something, and reports whether there is anything to undo.
type compensation func() (undo program.Call, isNeeded bool)

// OnFailure registers a step that undoes what the workflow has just done. If the workflow returns an error or is
// cancelled, its compensations run one after another, the last first. One that fails is retried as its
// [agent.Retry] says, and then waits for a person. Otherwise each is a [Step] like any other.
//
// Use this, and not defer: a deferred function also runs whenever the workflow is put aside to wait.
func (w *Context) OnFailure(name string, undo func(context.Context) error, options ...agent.ToolOption) {
	w.register(func() (program.Call, bool) { return stepCall(name, withNoResult(undo), options), true })
}

// CallOnFailure is [Context.OnFailure] for a call of a tool.
func (w *Context) CallOnFailure(tool agent.Tool, input any) {
	undo := w.callOf(tool, input)
	w.register(func() (program.Call, bool) { return undo, true })
}

// OnFailure is [Context.OnFailure] for a call that may not be over yet. The compensation runs only if the call
// succeeds, even after the workflow's function has returned, and gets its result.
func (f *Future[T]) OnFailure(name string, undo func(context.Context, T) error, options ...agent.ToolOption) {
	f.w.register(func() (program.Call, bool) {
		if f.call.result.Error != "" {
			return program.Call{}, false
		}
		value := f.value()
		return stepCall(name, withNoResult(func(ctx context.Context) error { return undo(ctx, value) }), options), true
	})
}

func (w *Context) register(c compensation) {
	if w.mayCall() {
		w.compensations = append(w.compensations, c)
	}
}

// runToEnd runs the workflow's function, and then all that follows from how it returned.
func (w *Context) runToEnd(fn function) program.End {
	value, err := w.callFunction(fn)
	if w.isPanicking {
		w.hold("a deferred function made a call during a panic", "")
	}
	_, startsAfresh := errors.AsType[afresh](err)
	hasFailed := err != nil && !startsAfresh
	w.finishOpenCalls(hasFailed || w.metCancel)

	end := program.End{Outcome: program.StartsAfresh, Value: value}
	switch {
	case w.metCancel, startsAfresh && w.start.Cancelled:
		end = program.End{Outcome: event.Cancelled, NotUndone: w.compensate()}
	case hasFailed:
		end = program.End{Outcome: event.Failed, Error: cmp.Or(err.Error(), "an error with no text")}
		end.Cause = program.CauseOf(err)
		end.NotUndone = w.compensate()
	case !startsAfresh:
		end.Outcome = event.Replied
	}
	w.checkReplayIsOver("the code returns")
	return end
}

func (w *Context) callFunction(fn function) (value json.RawMessage, err error) {
	defer func() {
		if w.refused > mostRefused {
			_ = recover() // It is the panic ignoredCancel.
			w.isPanicking = false
		}
	}()
	return fn(w)
}

// waitingKinds has the kinds of call that do nothing but wait.
var waitingKinds = []event.CallKind{event.KindSleep, event.KindSignal, event.KindApproval}

// finishOpenCalls waits until every call is over, so that no effect comes after the compensations or the end.
func (w *Context) finishOpenCalls(cancelAll bool) {
	open := slices.DeleteFunc(slices.Clone(w.calls), (*call).isOver)
	for _, c := range open {
		if cancelAll || c.hasLost || slices.Contains(waitingKinds, c.made.Kind) {
			w.cancel(c)
		}
	}
	for _, c := range open {
		_ = w.take(c) // The function did not wait for it, so its error changes nothing.
	}
}

// compensate runs the compensations, and returns the names of those that ended in an error.
func (w *Context) compensate() (notUndone []string) {
	for _, next := range slices.Backward(w.compensations) {
		undo, isNeeded := next()
		if !isNeeded {
			continue
		}
		undo.Undo = true
		c := w.make(undo)
		if err := w.take(c); err != nil && c.result.Outcome != event.CallDone {
			notUndone = append(notUndone, undo.Tool)
		}
	}
	return notUndone
}
