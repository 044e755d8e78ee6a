package workflow

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
)

// This file matches the calls that the code makes with those of the journal, and gives them their results.
// All of it runs on the workflow's goroutine.

// call is a call as the workflow's code knows it.
type call struct {
	made event.CallMade
	// index is its position among the journal's calls. It is notJournaled for one that was refused.
	index int
	// result is nil until the call is over.
	result *program.Result
	// order is the position of that result among all of the workflow's.
	order int
	// hasLost reports that the call was in a First, and that the code has not waited for it since.
	hasLost bool
	// isCancelled reports that the code itself has cancelled the call.
	isCancelled bool
}

const notJournaled = -1

func (c *call) isOver() bool { return c.result != nil || c.made.Kind.IsInstant() }

func (c *call) String() string {
	return fmt.Sprintf("call %d, %s,", c.index+1, program.Describe(c.made))
}

// mostRefused is how many calls a cancelled workflow may try. One that ignores their errors is then made to return.
const mostRefused = 1000

// ignoredCancel is the panic that does so.
type ignoredCancel struct{}

// make makes a call. In a replay, that only checks it against the journal.
func (w *Context) make(made program.Call) *call {
	if !w.mayCall() {
		return w.refuse(made, "not run: only the workflow's own function may make a call")
	}
	if err := program.CheckName(made.Tool); err != nil {
		w.hold(fmt.Sprintf("call %d has no usable name", len(w.calls)+1), err.Error())
	}
	recorded, isReplay := w.nextRecorded(made.CallMade)
	isPastCancel := w.start.Cancelled && len(w.calls) >= w.start.CancelledAfter
	if isPastCancel && !made.Undo && !made.Kind.IsInstant() {
		w.metCancel = true
		w.refused++
		if w.refused > mostRefused {
			panic(ignoredCancel{})
		}
		return w.refuse(made, "not run: the workflow was cancelled")
	}
	if isReplay {
		w.checkAgainst(recorded, made)
		made.CallMade = recorded
	}
	return w.add(made)
}

func (w *Context) add(made program.Call) *call {
	c := &call{made: made.CallMade, index: len(w.calls)}
	w.calls = append(w.calls, c)
	w.progress.Calls = append(w.progress.Calls, made)
	w.script.calls.Add(1)
	return c
}

// refuse returns a call that has ended as cancelled, without reaching the journal.
func (w *Context) refuse(made program.Call, reason string) *call {
	result := &program.Result{
		Settlement: agent.Settlement{Error: reason},
		Outcome:    event.CallNotDone,
		Cause:      event.CallCancelled,
	}
	return &call{made: made.CallMade, index: notJournaled, result: result, order: math.MaxInt}
}

// nextRecorded returns the journal's next call, and reports whether there is one. It passes over
// the markers of retired changes, unless one of them is what the code asks for.
func (w *Context) nextRecorded(asked event.CallMade) (recorded event.CallMade, found bool) {
	for len(w.calls) < len(w.start.Recorded) {
		recorded = w.start.Recorded[len(w.calls)]
		if recorded.Kind != event.KindRetiredChange || isSameChange(recorded, asked) {
			return recorded, true
		}
		w.changes[recorded.Tool] = true
		w.add(program.Call{CallMade: recorded})
	}
	return event.CallMade{}, false
}

func isSameChange(a, b event.CallMade) bool {
	isMarker := func(kind event.CallKind) bool { return kind == event.KindChange || kind == event.KindRetiredChange }
	return isMarker(a.Kind) && isMarker(b.Kind) && a.Tool == b.Tool
}

// comparedByArguments has the kinds of call whose arguments say what is done. A change to the length
// of a sleep or of a timeout is no divergence: the run keeps what it has recorded.
var comparedByArguments = []event.CallKind{
	event.KindTool, event.KindAgent, event.KindWorkflow, event.KindApproval, event.KindCancel,
}

// checkAgainst holds the run unless the code makes the call that the journal has.
func (w *Context) checkAgainst(recorded event.CallMade, made program.Call) {
	hasName := recorded.Tool == made.Tool || (made.Runs != nil && slices.Contains(made.Runs.Aliases, recorded.Tool))
	isSameCall := hasName && recorded.Kind == made.Kind && recorded.Undo == made.Undo
	switch {
	case isSameChange(recorded, made.CallMade):
	case !isSameCall:
		w.diverge("the code asks for "+program.Describe(made.CallMade), "")
	case slices.Contains(comparedByArguments, made.Kind) && !isSameJSON(recorded.Arguments, made.Arguments):
		w.diverge("the code gives it other arguments", describeDifference(recorded.Arguments, made.Arguments))
	}
}

func isSameJSON(a, b []byte) bool {
	return bytes.Equal(a, b) || bytes.Equal(text.SortKeys(a), text.SortKeys(b))
}

// describeDifference quotes two texts from just before where they first differ.
func describeDifference(recorded, asked []byte) string {
	const (
		shownBefore = 60
		shown       = 200
	)
	same := 0
	for same < min(len(recorded), len(asked)) && recorded[same] == asked[same] {
		same++
	}
	from := max(same-shownBefore, 0)
	excerpt := func(arguments []byte) string {
		part := text.Valid(text.Prefix(string(arguments[from:]), shown))
		if from > 0 {
			part = "…" + part
		}
		if len(arguments)-from > shown {
			part += "…"
		}
		return part
	}
	return excerpt(asked) + " in place of " + excerpt(recorded)
}

// diverge holds the run at the journal's next call. instead says what the code does there.
func (w *Context) diverge(instead, detail string) {
	next := len(w.calls)
	const format = "the code no longer fits the journal: call %d was %s, but %s"
	w.hold(fmt.Sprintf(format, next+1, program.Describe(w.start.Recorded[next]), instead), detail)
}

// checkReplayIsOver holds the run if the journal has a call that the code has not made.
func (w *Context) checkReplayIsOver(instead string) {
	if _, isLeft := w.nextRecorded(event.CallMade{}); isLeft {
		w.diverge(instead, "")
	}
}

// awaitAny returns once one of the calls is over. Until then it gives the results to their calls, one at a time and
// in the journal's order. So what the code does next never depends on when the results reached this process.
func (w *Context) awaitAny(calls ...*call) {
	for !slices.ContainsFunc(calls, (*call).isOver) {
		if len(w.results) == 0 || w.results[0].Index >= len(w.calls) {
			w.checkReplayIsOver("the code waits for " + program.Describe(calls[0].made))
		}
		if len(w.results) > 0 {
			w.settleNext()
			continue
		}
		for _, c := range calls {
			w.progress.Awaits = append(w.progress.Awaits, c.index)
		}
		w.results = w.script.pause(w.takeProgress())
	}
}

func (w *Context) settleNext() {
	result := &w.results[0]
	w.results = w.results[1:]
	w.settled++
	c := w.calls[result.Index]
	c.result = result
	c.order = w.settled
	if result.At.After(w.now) {
		w.now = result.At
	}
}

func (w *Context) takeProgress() program.Progress {
	progress := w.progress
	w.progress = program.Progress{}
	return progress
}

// take waits for a call on behalf of the function, and returns the call's error.
func (w *Context) take(c *call) error {
	if !w.mayCall() {
		return ErrCancelled
	}
	w.awaitAny(c)
	c.hasLost = false
	if c.result.Cause == event.CallCancelled && !c.isCancelled {
		w.metCancel = true
	}
	if c.result.Error != "" {
		return &callError{name: c.made.Tool, result: c.result}
	}
	return nil
}

// cancel cancels a call that is not over.
func (w *Context) cancel(c *call) {
	if !w.mayCall() || c.isOver() || c.isCancelled {
		return
	}
	c.isCancelled = true
	made := event.CallMade{Kind: event.KindCancel, Tool: "cancel", Arguments: text.Marshal(c.index)}
	w.make(program.Call{CallMade: made})
}
