package workflow

import (
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
)

// Context is one run of a workflow. Only the workflow's own goroutine may use it, and a step may not.
type Context struct {
	script *script
	start  program.Start

	// calls holds those that are journaled, or are about to be, in order.
	calls []*call
	// results holds those that the script has been given, and that no call has got yet.
	results []program.Result
	// settled counts those that calls have got.
	settled int
	now     time.Time
	// progress collects what the current Advance reports.
	progress program.Progress

	// changes holds the answers of Changed, which stay the same for the whole run.
	changes       map[string]bool
	compensations []compensation
	// refused counts the calls that were not made because the workflow is cancelled.
	refused int
	// metCancel reports that the cancel has kept the function from doing something.
	metCancel bool
	// isPanicking reports that a deferred function tried to make a call during a panic.
	isPanicking bool
}

// ID returns the id under which the workflow runs.
func (w *Context) ID() string { return w.start.AgentID }

// Metadata returns the values that the workflow was started with. Its steps read them with agent.CallFrom.
func (w *Context) Metadata() map[string]string { return maps.Clone(w.start.Metadata) }

// Now returns a time that is the same in every replay: that of the last result which the workflow
// has had, or else that of its start. It is in UTC.
func (w *Context) Now() time.Time { return w.now }

// NewID returns a random UUID that is the same in every replay.
func (w *Context) NewID() string {
	id := event.CallMade{Kind: event.KindID, Tool: "id", Arguments: text.Marshal(uuid.NewString())}
	return text.Plain(w.make(program.Call{CallMade: id}).made.Arguments)
}

// Changed lets one function serve the runs from before and after a change. It reports false in a run that had passed
// this point before the change was deployed, and true in any other:
//
//	if w.Changed("check for fraud") {
//		// the new calls
//	}
//
// The first answer for a name holds until the workflow ends or starts afresh.
func (w *Context) Changed(name string) bool { return w.mark(name, event.KindChange) }

// Retire takes the place of [Context.Changed] once no open run is from before that change, and the old side has been
// deleted. It can be deleted itself once no open run is from before its own deploy.
func (w *Context) Retire(name string) { w.mark(name, event.KindRetiredChange) }

func (w *Context) mark(name string, kind event.CallKind) bool {
	if !w.mayCall() {
		return false
	}
	if answer, isKnown := w.changes[name]; isKnown {
		return answer
	}
	marker := event.CallMade{Kind: kind, Tool: name}
	recorded, isReplay := w.nextRecorded(marker)
	isNewSide := !isReplay || isSameChange(recorded, marker)
	if isNewSide {
		w.make(program.Call{CallMade: marker})
	}
	w.changes[name] = isNewSide
	return isNewSide
}

// encode returns a value as JSON. One that has no such form is a mistake in the code, and holds the run.
func (w *Context) encode(value any, what string) []byte {
	encoded, err := encode(value)
	if err != nil {
		w.hold(fmt.Sprintf("%s cannot be stored as JSON", what), err.Error())
	}
	return encoded
}
