package step

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
)

// RecordedWorkflow is one execution of a workflow's function: from its start, or a fresh one, to its end or to now.
type RecordedWorkflow struct {
	// Position is that of the entry with the input.
	Position
	def   *Definition
	start *program.Start
	// results are in the order in which they came.
	results []program.Result
	// end is nil if the function has not returned. Its Error is the turn's reason.
	end *program.End
	// isOutlook reports that only what would keep the run from going on counts as a difference.
	isOutlook bool
}

// recordWorkflow returns n's open workflow as it stands, which ends as given.
func (n *node) recordWorkflow(end *program.End) *RecordedWorkflow {
	w := n.workflow()
	return &RecordedWorkflow{
		Position: Position{Turn: n.turn.number, Seq: n.turn.seq},
		def:      n.def,
		start:    w.start(),
		results:  w.code.script.resultsFrom(0),
		end:      end,
	}
}

// Open returns a script of today's code, and the results to advance it with, once. The caller closes the script.
func (w *RecordedWorkflow) Open() (program.Script, []program.Result) {
	return w.def.program.Open(*w.start), w.results
}

// Compare returns the first way in which what that script did differs from the journal, or nil.
func (w *RecordedWorkflow) Compare(progress program.Progress) *Difference {
	if progress.Hold != nil && w.isOutlook {
		// A check ends up in a pipeline's log, and the detail quotes the run's data.
		return &Difference{Position: w.Position, Summary: progress.Hold.Reason}
	} else if progress.Hold != nil {
		return &Difference{Position: w.Position, Summary: progress.Hold.String()}
	}
	recorded := w.start.Recorded
	resultOf := map[int]*program.Result{}
	for i := range w.results {
		resultOf[w.results[i].Index] = &w.results[i]
	}
	for i, made := range progress.Calls {
		if i >= len(recorded) && w.end != nil {
			break
		}
		if problem := w.whyNotMade(made, resultOf[i]); problem != "" {
			summary := fmt.Sprintf("call %d, %s, %s", i+1, program.Describe(made.CallMade), problem)
			d := &Difference{Position: w.Position, Summary: summary, Today: []MadeCall{madeByWorkflow(made)}}
			d.Call = made.Call
			return d
		}
	}
	if w.end == nil {
		return nil
	}
	return w.compareEnds(progress.Calls[len(recorded):], progress.End)
}

func madeByWorkflow(made program.Call) MadeCall {
	return MadeCall{Tool: made.Tool, Arguments: made.Arguments}
}

// whyNotMade says how a call, whose result may be nil, would fare otherwise before it began. It returns "" if it
// would not.
func (w *RecordedWorkflow) whyNotMade(made program.Call, result *program.Result) string {
	if made.Kind.IsInstant() || (w.isOutlook && result != nil) {
		return ""
	}
	if err := w.def.checkWorkflowCall(made); err != nil {
		return fmt.Sprintf("cannot be made: %v", err)
	}
	t := w.def.toolOfWorkflowCall(made)
	wasWithdrawn := result != nil && result.Cause == event.CallCancelled
	if t.schema == nil || wasWithdrawn {
		return ""
	}
	_, err := w.def.conform(orEmptyObject(made.Arguments), t.schema)
	wasRefused := result != nil && failedItsCheck(&event.CallEnded{Error: result.Error, Outcome: result.Outcome})
	switch {
	case err != nil && w.isOutlook:
		return "would be refused, since its arguments no longer fit the tool's schema"
	case err != nil && !wasRefused:
		return fmt.Sprintf("would now be refused: the arguments are %v", err)
	case err == nil && wasRefused:
		return "was refused, and would now be made"
	default:
		return ""
	}
}

// compareEnds compares the recorded end with what the code does after its last recorded call.
func (w *RecordedWorkflow) compareEnds(further []program.Call, today *program.End) *Difference {
	d := &Difference{Position: w.Position}
	const format = "after %d call(s) the recorded run %s, but today's code"
	was := fmt.Sprintf(format, len(w.start.Recorded), describeEnd(w.end))
	counts := func(made program.Call) bool { return made.Kind == event.KindChange || !made.Kind.IsInstant() }
	next := slices.IndexFunc(further, counts)
	switch {
	case next >= 0 && further[next].Kind == event.KindChange:
		// The code declares a change here. A replay cannot take its old side, since no later call shows that it was.
		return nil
	case next >= 0:
		d.Summary = was + " asks for " + program.Describe(further[next].CallMade)
		d.Today = []MadeCall{madeByWorkflow(further[next])}
	case today == nil:
		d.Summary = was + " waits"
	case isSameEnd(w.end, today):
		return nil
	case today.Outcome == w.end.Outcome && today.Value != nil:
		d.Summary = "today's code " + describeEnd(today) + " with another value"
		d.Recorded = []MadeCall{{Tool: "return", Arguments: w.end.Value}}
		d.Today = []MadeCall{{Tool: "return", Arguments: today.Value}}
	default:
		d.Summary = was + " " + describeEnd(today)
	}
	return d
}

func isSameEnd(recorded, today *program.End) bool {
	switch {
	case recorded.Outcome != today.Outcome:
		return false
	case recorded.Outcome == event.Failed:
		reason := errorText(today.Error)
		return recorded.Error == reason || strings.HasPrefix(recorded.Error, reason+"; not undone: ")
	case recorded.Outcome == event.Cancelled:
		return true
	default:
		return canonicalJSON(recorded.Value) == canonicalJSON(today.Value)
	}
}

func describeEnd(end *program.End) string {
	switch end.Outcome {
	case event.Replied:
		return "succeeds"
	case event.Failed:
		return fmt.Sprintf("fails with %q", brief([]byte(end.Error)))
	case event.Cancelled:
		return "ends as cancelled"
	default:
		return "starts afresh"
	}
}

// lookAtWorkflow keeps each execution of a workflow's function, just before the entry that ends it is applied.
func (p *journalPlayer) lookAtWorkflow(entry event.Data) {
	var end *program.End
	switch e := entry.(type) {
	case *event.StartedAfresh:
		end = &program.End{Value: json.RawMessage(e.Content)}
	case *event.TurnEnded:
		end = &program.End{Outcome: e.Outcome, Value: e.Result, Error: e.Reason}
	}
	if end != nil && p.node.workflow() != nil {
		p.Workflows = append(p.Workflows, p.node.recordWorkflow(end))
	}
}
