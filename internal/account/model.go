package account

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/story"
)

// never is the time of something that is not due.
var never time.Time

// modelCalls is what is known of the open turn's calls of its model.
type modelCalls struct {
	// dueAt is when the next one is presumed to begin, or never.
	dueAt time.Time
	// lost lists those since the last answer that were interrupted or stopped. The next one repeats them.
	lost []*story.Item
	// lastReply is the last one, if that was a reply with no calls.
	lastReply *story.Item
	// held is the last message or reply that was put to a hook.
	held *story.Item
	// awaitsSetup reports that Prepare has yet to answer for the turn.
	awaitsSetup bool
}

func (m *modelCalls) isDue(now time.Time) bool { return !m.dueAt.IsZero() && !m.dueAt.After(now) }

// addModelCall adds the call that was due, now that it is known to have begun or to be lost. The next is due at once.
func (r *reader) addModelCall(name string, end story.End) *story.Item {
	m := &r.model
	attempt := story.Attempt{From: r.at, To: r.at, End: end, Again: len(m.lost) > 0}
	if m.isDue(r.at) {
		attempt.From = m.dueAt
	}
	for _, earlier := range m.lost {
		repeat := repeatOf([]story.Attempt{earlier.Step.Attempts[0], attempt})
		if earlier.Step.Repeat != story.RanAgain {
			earlier.Step.Repeat = repeat
			earlier.Changed = r.seq
		}
	}
	step := &story.Step{Name: name, State: stateAfter(end), Attempts: []story.Attempt{attempt}}
	item := r.add(story.Item{Kind: story.Model, Step: step})
	m.dueAt = r.at
	m.lastReply = nil
	m.lost = nil
	if IsCutShort(attempt) {
		m.lost = []*story.Item{item}
	}
	return item
}

// lastModelCall adds the model call that ended with its turn, if one did.
func (r *reader) lastModelCall(how event.LastModelCall, failure string) {
	switch {
	case how == event.ModelCallFailed:
		r.addModelCall("", story.Erred).Step.Error = failure
	case how == event.ModelCallStopped:
		r.addModelCall("", story.Stopped)
	case how == event.ModelCallLost && r.model.isDue(r.at):
		r.addModelCall("", story.Interrupted)
	}
}

// addReply adds the model call that gave a reply.
func (r *reader) addReply(e *event.ModelReplied) *story.Item {
	if e.Definition != nil {
		r.define(e.Definition)
	}
	item := r.addModelCall(e.Model, story.Succeeded)
	item.Text = e.Text
	item.Step.Usage = e.Usage
	item.Step.Truncated = e.Truncated
	if e.HasRepair() {
		r.note(story.Warning, "From here on, the model sees the earlier messages changed", e.Describe())
	}
	return item
}

func (r *reader) modelReplied(e *event.ModelReplied) {
	item := r.model.held
	if e.AfterHook && item != nil && item.Step != nil {
		item.Text = e.Text
		item.Changed = r.seq
		r.model.dueAt = r.at
	} else {
		item = r.addReply(e)
	}
	if len(e.Calls) == 0 {
		r.model.lastReply = item
		return
	}
	r.model.dueAt = never
	for _, made := range e.Calls {
		c := r.addCall(made.Call, made.Name, made.Arguments)
		r.calls.awaited[c] = true
	}
}

// define notes what the model is given from here on, if that has changed.
func (r *reader) define(d *event.Definition) {
	before := r.definition
	r.definition = d
	r.calls.define(d)
	if before == nil {
		return
	}
	changes := d.Changes(before)
	if len(changes) == 0 {
		return
	}
	instructions := ""
	if d.Instructions != before.Instructions {
		instructions = d.Instructions
	}
	r.note(story.Info, "From here on: "+strings.Join(changes, ", "), instructions)
}

func (r *reader) modelFailed(e *event.ModelFailed) {
	if e.Cause == event.Shutdown {
		r.cutShort = append(r.cutShort, r.addModelCall(e.Model, story.Stopped).N)
		return
	}
	if e.Cause == event.OverBudget {
		r.model.dueAt = latest(r.at, e.RetryAt)
		r.note(story.Warning, "The tenant's budget is spent, and the run is put off", e.Error)
		return
	}
	step := r.addModelCall(e.Model, story.Erred).Step
	step.Error = e.Error
	step.Usage = e.Usage
	r.model.dueAt = latest(r.at, e.RetryAt)
	r.note(story.Warning, describeFailure(e), e.Error)
}

// describeFailure says that a model call failed, and what happens next.
func describeFailure(e *event.ModelFailed) string {
	failed := cmp.Or(e.Model, "The model") + " failed"
	switch {
	case e.Fallback != "":
		return failed + ", and " + e.Fallback + " takes over"
	case e.Deferred:
		return failed + ", and the run is put off"
	case e.HasRepair():
		return "Refused, and tried again with " + e.Describe()
	case !e.RetryAt.IsZero():
		return failed + ", and is asked again"
	default:
		return failed
	}
}

func (r *reader) modelProbed(e *event.ModelProbed) {
	r.addModelCall(e.Model, story.Succeeded).Step.Usage = e.Usage
	r.note(story.Info, "A harmless request was taken, so the cause is in the conversation", "")
}

func (r *reader) summarized(e *event.Summarized) {
	r.addModelCall(e.Model, story.Succeeded).Step.Usage = e.Usage
	title := fmt.Sprintf("The model sees a summary of the turns up to %d", e.Through)
	if e.Trial {
		title = fmt.Sprintf("A summary of the turns up to %d is tried", e.Through)
	}
	r.note(story.Info, title, e.Text)
}
