package account

import (
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/story"
)

func (r *reader) recovered(e *event.Recovered) {
	isCrash := e.Attempt > 0
	mayHaveBegun := func(step string) bool {
		// A turn that was queued has no step that a crash could have interrupted.
		if isCrash && len(e.Interrupted) > 0 {
			return true
		}
		// Format version 1 did not journal what a shutdown cut short, and recorded no definition.
		mayBeVersion1 := r.definition == nil && r.workflow == nil
		return mayBeVersion1 && len(r.cutShort) == 0 && slices.Contains(e.Interrupted, step)
	}
	takeover := &story.Takeover{Process: e.Process, SubAgents: e.SubAgents}
	if running := r.calls.snippets.presumed; len(running) > 0 {
		takeover.Snippet = running[0].item.N
	}
	if r.model.isDue(r.at) {
		if mayHaveBegun("model") {
			takeover.Interrupted = append(takeover.Interrupted, r.addModelCall("", story.Interrupted).N)
		}
		r.model.dueAt = r.at
	}
	for _, c := range r.calls.inOrder() {
		if c.item.Kind == story.Call && !mayHaveBegun(c.step.Call) {
			c.leaveLine()
		}
		if r.interrupt(c) {
			takeover.Interrupted = append(takeover.Interrupted, c.item.N)
		}
	}
	takeover.Interrupted = append(r.cutShort, takeover.Interrupted...)
	r.cutShort = nil

	item := story.Item{Kind: story.Handover, Level: story.Info, Title: "Handover", Takeover: takeover}
	if isCrash {
		item = story.Item{Kind: story.Crash, Level: story.Failure, Title: "Crash", Takeover: takeover}
	}
	r.add(item)
}

// interrupt leaves c as a process that takes over finds it, and reports whether it had an attempt under way.
// A snippet is replayed, and a sub-agent goes on from its own journal, so neither is interrupted as a whole.
func (r *reader) interrupt(c *call) (wasUnderWay bool) {
	if c.item.Kind != story.Call || c.step.State == story.Waiting || c.step.State.IsOver() {
		return false
	}
	c.confirmStart()
	wasUnderWay = c.hasOpenAttempt()
	if wasUnderWay {
		c.item.Changed = r.seq
		r.endAttempt(c, story.Interrupted, "")
	}
	c.makeReady()
	return wasUnderWay
}

// describeTakeover gives a crash or a handover its text, once it is known what became of the steps that it interrupted.
func (r *reader) describeTakeover(item *story.Item) {
	takeover := item.Takeover
	// In format version 1, only its later start shows that a call was a sub-agent's, which had not begun.
	isSubAgent := func(n int) bool { return r.items[n].Kind == story.SubAgent }
	takeover.Interrupted = slices.DeleteFunc(takeover.Interrupted, isSubAgent)
	namesByFate := map[string][]string{}
	for _, n := range takeover.Interrupted {
		interrupted := r.items[n]
		item.Changed = max(item.Changed, interrupted.Changed)
		name := interrupted.Step.Name
		if interrupted.Kind == story.Model {
			name = "the model call"
		}
		fate := fateOf(interrupted.Step)
		namesByFate[fate] = append(namesByFate[fate], name)
	}
	const shortID = 8
	process := takeover.Process[max(len(takeover.Process)-shortID, 0):]
	sentences := []string{"Process " + process + " took over."}
	for _, fate := range []string{ranAgain, mayHaveRunAgain, ranOnce, inDoubt, notRepeated} {
		if names := namesByFate[fate]; len(names) > 0 {
			sentences = append(sentences, fate+": "+listNames(names)+".")
		}
	}
	if len(takeover.Interrupted) == 0 {
		sentences = append(sentences, "No step of this "+r.noun("agent")+" was under way.")
	}
	item.Text = strings.Join(sentences, " ")
}

// The fates of a step that was interrupted.
const (
	ranAgain        = "Ran again"
	mayHaveRunAgain = "Started again, and so may have run twice"
	ranOnce         = "Proved to have done nothing, and so started again"
	inDoubt         = "In doubt"
	notRepeated     = "Interrupted, and not repeated"
)

func fateOf(step *story.Step) string {
	switch {
	case step.Repeat == story.RanAgain:
		return ranAgain
	case step.Repeat == story.MayHaveRunAgain:
		return mayHaveRunAgain
	case step.State == story.Waiting && !slices.ContainsFunc(step.Attempts, isAccepted):
		return inDoubt
	case len(step.Attempts) > 1 && step.Attempts[0].End == story.NoEffect:
		return ranOnce
	default:
		return notRepeated
	}
}

// listNames gives each name once, as in "lookup (3 calls), pay".
func listNames(names []string) string {
	times := map[string]int{}
	var distinct []string
	for _, name := range names {
		if times[name] == 0 {
			distinct = append(distinct, name)
		}
		times[name]++
	}
	for i, name := range distinct {
		if times[name] > 1 {
			distinct[i] = fmt.Sprintf("%s (%d calls)", name, times[name])
		}
	}
	return strings.Join(distinct, ", ")
}
