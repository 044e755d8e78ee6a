package step

import (
	"cmp"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
)

// RecordedSnippet is a snippet of a journal, with the calls that it made and their results.
type RecordedSnippet struct {
	Position
	// snippet is what today's sandbox is given to run it.
	snippet agent.Snippet
	def     *Definition
	calls   []MadeCall
	// results are in the order in which they came.
	results []agent.Settlement
	// succeeded reports that the snippet ended without an error.
	succeeded bool
	// cutShort reports that it has not ended, or that its turn was given up. It might have made further calls.
	cutShort bool
}

func (c *call) recordSnippet(ended *event.CallEnded) *RecordedSnippet {
	s := &RecordedSnippet{
		Position:  c.position(),
		snippet:   *c.toSnippet(),
		def:       c.node.def,
		results:   slices.Clip(c.script.results),
		succeeded: ended != nil && ended.Error == "",
		cutShort:  ended == nil || strings.HasPrefix(ended.Error, "stopped: "),
	}
	for _, inner := range c.script.calls {
		s.calls = append(s.calls, MadeCall{Tool: inner.tool, Arguments: displayJSON(inner.written)})
	}
	return s
}

// Trial returns the trial that runs the snippet's own code again, or nil if that could show nothing.
func (s *RecordedSnippet) Trial() *SnippetTrial {
	if !s.succeeded && len(s.calls) == 0 {
		return nil
	}
	t := newSnippetTrial(s.Position, matcher{def: s.def}, []*RecordedSnippet{s})
	t.toRun = []agent.Snippet{s.snippet}
	t.isRerun = true
	// A snippet that failed may have run out of time or memory, which it need not do at the same place again.
	t.mayGoOn = !s.succeeded
	return t
}

// SnippetTrial runs code against the results that recorded snippets got, and compares the calls. For each snippet
// from [SnippetTrial.Next], open a script, and advance it for as long as [SnippetTrial.Answer] says.
type SnippetTrial struct {
	at      Position
	matcher matcher
	// toRun holds the snippets that have not been opened.
	toRun []agent.Snippet
	// isRerun reports that the code is the recorded code, which must make its calls in the recorded order.
	isRerun bool
	// mayGoOn reports that calls after all the recorded ones are no difference.
	mayGoOn bool

	recorded []recordedCall
	// untaken holds, by key, the indexes of the recorded calls that the code has not made.
	untaken map[string][]int
	// taken counts those that it has made.
	taken int
	// made counts the calls of the open script.
	made int
	// due holds the results that the open script has asked for and not been given, the earliest first.
	due []recordedCall
	// unexpected lists the calls that have no recorded one.
	unexpected []MadeCall
	// thrown is the error that the code ended with.
	thrown string
}

// recordedCall is a call of a recorded snippet.
type recordedCall struct {
	MadeCall
	// result is nil if the call has none.
	result *agent.Settlement
	// order is the place of that result among the others.
	order   int
	isTaken bool
}

func newSnippetTrial(at Position, m matcher, snippets []*RecordedSnippet) *SnippetTrial {
	t := &SnippetTrial{at: at, matcher: m, untaken: map[string][]int{}}
	for _, s := range snippets {
		first := len(t.recorded)
		for i, c := range s.calls {
			key := m.keyOf(c)
			t.untaken[key] = append(t.untaken[key], first+i)
			t.recorded = append(t.recorded, recordedCall{MadeCall: c})
		}
		for i, result := range s.results {
			t.recorded[first+result.Index].result = &result
			t.recorded[first+result.Index].order = first + i
		}
	}
	return t
}

// Next opens the next snippet, and reports false if none is left to run. The caller closes the script.
func (t *SnippetTrial) Next() (agent.Script, bool) {
	if len(t.toRun) == 0 || len(t.unexpected) > 0 {
		return nil, false
	}
	snippet := t.toRun[0]
	t.toRun = t.toRun[1:]
	t.made = 0
	t.due = nil
	return t.matcher.def.Code.Sandbox.Open(snippet), true
}

// Answer takes what the open script has done, and returns the result to give it next. It returns none if the script
// has ended, or has shown all that it can.
func (t *SnippetTrial) Answer(progress agent.Progress) []agent.Settlement {
	for _, made := range progress.Calls {
		t.take(made)
	}
	if progress.Done {
		t.thrown = progress.Error
		t.passOn(progress)
	}
	hasShownAll := len(t.unexpected) > 0 || (t.mayGoOn && t.taken == len(t.recorded))
	if progress.Done || hasShownAll || len(t.due) == 0 {
		return nil
	}
	next := *t.due[0].result
	t.due = t.due[1:]
	return []agent.Settlement{next}
}

// passOn gives the variables that a snippet has left to those that follow it.
func (t *SnippetTrial) passOn(ended agent.Progress) {
	if ended.Bindings == nil {
		return
	}
	for i := range t.toRun {
		t.toRun[i].Bindings = ended.Bindings
	}
}

// take matches a call of the open script with a recorded one, whose result is then due.
func (t *SnippetTrial) take(made agent.ScriptCall) {
	c := MadeCall{Tool: made.Tool, Arguments: displayJSON(made.Arguments)}
	if made.Tool == "" {
		milliseconds := max(made.Sleep, 0).Milliseconds()
		c = MadeCall{Tool: sleep, Arguments: text.Marshal(program.Sleep{Milliseconds: milliseconds})}
	}
	index := t.made
	t.made++
	key := t.matcher.keyOf(c)
	candidates := t.untaken[key]
	if len(candidates) == 0 || (t.isRerun && candidates[0] != index) {
		if !t.mayGoOn || t.taken < len(t.recorded) {
			t.unexpected = append(t.unexpected, c)
		}
		return
	}
	t.untaken[key] = candidates[1:]
	t.taken++
	recorded := &t.recorded[candidates[0]]
	recorded.isTaken = true
	if recorded.result != nil {
		result := *recorded.result
		result.Index = index
		byOrder := func(c recordedCall, order int) int { return cmp.Compare(c.order, order) }
		place, _ := slices.BinarySearchFunc(t.due, recorded.order, byOrder)
		t.due = slices.Insert(t.due, place, recordedCall{result: &result, order: recorded.order})
	}
}

// Difference says how the calls differed, once there is no next snippet. It returns nil if they did not.
func (t *SnippetTrial) Difference() *Difference {
	d := &Difference{Position: t.at, Today: t.unexpected}
	for _, c := range t.recorded {
		if !c.isTaken {
			d.Recorded = append(d.Recorded, c.MadeCall)
		}
	}
	whose := "the model's snippet"
	if t.isRerun {
		whose = "the snippet"
	}
	switch {
	case len(d.Today) > 0:
		d.Summary = whose + " now makes other calls"
		// The code was stopped there, so nothing is known of the later ones.
		d.Recorded = d.Recorded[:min(len(d.Recorded), len(d.Today))]
	case t.thrown != "" && (len(d.Recorded) > 0 || (t.isRerun && !t.mayGoOn)):
		d.Summary = whose + " now fails: " + errorText(t.thrown)
	case len(d.Recorded) > 0:
		d.Summary = whose + " now makes fewer calls"
	default:
		return nil
	}
	return d
}
