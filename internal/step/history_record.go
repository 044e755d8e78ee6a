package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
)

// A model that cannot see a call makes it again. So each result in a history carries
// the records of its calls, and whatever shortens or replaces the result lists them.

var fateWords = map[event.Fate]string{
	event.FateDone:      "done",
	event.FateFailed:    "ended in an error",
	event.FateNotDone:   "not done",
	event.FateUnknown:   "outcome unknown; it may have taken effect",
	event.FateStarted:   "started in the background; it may have taken effect",
	event.FateUndone:    "cancelled, and its compensations have run",
	event.FateCancelled: "cancelled; do not carry it out unless you are asked again",
	event.FateAbandoned: "failed before it was finished; do no more of it unless you are asked again",
}

// fateOf returns what the entry that ends a call says of it.
func fateOf(e *event.CallEnded) event.Fate {
	switch {
	case e.Error == "", e.Outcome == outcome.Done:
		return event.FateDone
	case e.Outcome.DidNothing():
		return event.FateNotDone
	case e.Outcome == outcome.NoAnswer:
		return event.FateUnknown
	default:
		return event.FateFailed
	}
}

// onlyReads reports that c itself changes nothing. The calls of a sub-agent have records of their own.
func (c *call) onlyReads() bool {
	if c.isOfWorkflow() {
		return c.isReadOnly || (c.kind != event.KindStep && c.kind != event.KindTool)
	}
	t := c.definition()
	return t != nil && (t.Guarantee == agent.GuaranteeReadOnly || t.isBuiltIn())
}

// records returns the records of c, with those of its snippet's calls or its sub-agent's.
func (c *call) records() []event.CallRecord {
	if c.script != nil {
		return recordsOf(c.script.calls)
	}
	toolIsMadeUp := !c.isOfWorkflow() && c.definition() == nil && c.fate == event.FateNotDone
	if c.isSleep || toolIsMadeUp {
		return nil
	}
	own := event.CallRecord{
		Tool:      c.tool,
		Arguments: c.shownArguments(orEmptyObject(c.written)),
		Fate:      cmp.Or(c.fate, event.FateUnknown),
		Times:     1,
		ReadOnly:  c.onlyReads(),
	}
	return append([]event.CallRecord{own}, c.subAgentCalls...)
}

func recordsOf(calls []*call) (records []event.CallRecord) {
	for _, c := range calls {
		records = append(records, c.records()...)
	}
	return records
}

func recordsIn(items []item) (records []event.CallRecord) {
	for _, it := range items {
		records = append(records, it.calls...)
	}
	return records
}

// isHarmless reports whether a call can be made again without doing anything twice.
func isHarmless(r event.CallRecord) bool { return r.ReadOnly || r.Fate == event.FateNotDone }

// withoutHarmless returns the records of the calls that may have changed something. No model may lose sight of those.
func withoutHarmless(records []event.CallRecord) []event.CallRecord {
	return slices.DeleteFunc(slices.Clone(records), isHarmless)
}

// describe returns the line that tells a model of a record.
func describe(r event.CallRecord) string {
	by := ""
	if r.Agent != "" {
		by = " by " + r.Agent
	}
	switch {
	case r.Tool == "" && r.Arguments == "":
		return fmt.Sprintf("%d earlier request(s) of the user's: %s", r.Times, fateWords[r.Fate])
	case r.Tool == "":
		return fmt.Sprintf("the user's request %q: %s", r.Arguments, fateWords[r.Fate])
	case r.Arguments == "":
		return fmt.Sprintf("%s%s, %d call(s): %s", r.Tool, by, r.Times, fateWords[r.Fate])
	default:
		return fmt.Sprintf("%s(%s)%s: %s", r.Tool, r.Arguments, by, fateWords[r.Fate])
	}
}

// listing returns a heading with a line for each record, or nothing if there are none.
func listing(heading string, records []event.CallRecord) string {
	if len(records) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(heading)
	for _, r := range records {
		b.WriteString("\n" + describe(r))
	}
	return b.String()
}

// byImportance picks out the records that get room first, second and last.
var byImportance = []func(event.CallRecord) bool{
	func(r event.CallRecord) bool { return !isHarmless(r) && r.Fate != event.FateDone },
	func(r event.CallRecord) bool { return !isHarmless(r) && r.Fate == event.FateDone },
	isHarmless,
}

// condense keeps as many records whole as fit in room bytes, the most important and
// then the latest first. It counts the others by tool and fate.
func condense(records []event.CallRecord, room int) []event.CallRecord {
	staysWhole := make([]bool, len(records))
	for _, isNext := range byImportance {
		for i := len(records) - 1; i >= 0 && room > 0; i-- {
			if r := records[i]; r.Arguments != "" && isNext(r) {
				room -= len(describe(r)) + len("\n")
				staysWhole[i] = room >= 0
			}
		}
	}
	var counted, whole []event.CallRecord
	for i, r := range records {
		if staysWhole[i] {
			whole = append(whole, r)
		} else {
			counted = addToCounts(counted, r)
		}
	}
	return append(counted, whole...)
}

// addToCounts adds a record, without its arguments, to the count of those that are otherwise the same.
func addToCounts(counts []event.CallRecord, r event.CallRecord) []event.CallRecord {
	r.Arguments = ""
	i := slices.IndexFunc(counts, func(other event.CallRecord) bool {
		other.Times = r.Times
		return other == r
	})
	if i < 0 {
		return append(counts, r)
	}
	counts[i].Times += r.Times
	return counts
}
