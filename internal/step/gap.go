package step

import (
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
)

const (
	// gapBytes bounds the calls that a gap lists one by one. It counts the rest.
	gapBytes = 4000
	// gapHeadingBytes is about what a gap takes besides those.
	gapHeadingBytes = 250
)

// callRecord is what a model is told of calls whose messages were left out, so
// that it does not make them again.
type callRecord struct {
	tool string
	// arguments is empty when they are not shown.
	arguments string
	outcome   callOutcome
	times     int
}

type callOutcome string

const (
	callDone    callOutcome = "done"
	callFailed  callOutcome = "ended in an error"
	callUnknown callOutcome = "outcome unknown; it may have taken effect"
)

// records returns the records of a model's call: its own, or those of its snippet's calls.
func (c *call) records(outcome callOutcome) []callRecord {
	def := c.node.def
	switch {
	case def == nil:
		return nil
	case c.script != nil:
		return condense(c.script.records(def), gapBytes)
	case outcome == callFailed && def.tools[c.tool] == nil:
		// The model made the name up.
		return nil
	default:
		return []callRecord{{c.tool, brief(c.written), outcome, 1}}
	}
}

func (s *script) records(def *Definition) (records []callRecord) {
	for i, settled := range s.results() {
		c := s.calls[i]
		outcome := callUnknown
		if settled != nil && settled.Error != "" {
			outcome = callFailed
		} else if settled != nil {
			outcome = callDone
		}
		if !c.isSleep && (outcome != callFailed || def.tools[c.tool] != nil) {
			records = append(records, callRecord{c.tool, brief(c.written), outcome, 1})
		}
	}
	return records
}

func (r callRecord) String() string {
	if r.arguments == "" {
		return fmt.Sprintf("%s, %d call(s): %s", r.tool, r.times, r.outcome)
	}
	return fmt.Sprintf("%s(%s): %s", r.tool, r.arguments, r.outcome)
}

// condense keeps the latest records that fit in room bytes, and counts the others by tool and outcome.
func condense(records []callRecord, room int) []callRecord {
	whole := len(records)
	for whole > 0 && records[whole-1].arguments != "" {
		room -= len(records[whole-1].String()) + 1
		if room < 0 {
			break
		}
		whole--
	}
	var counted []callRecord
	for _, r := range records[:whole] {
		i := slices.IndexFunc(counted, func(c callRecord) bool { return c.tool == r.tool && c.outcome == r.outcome })
		if i < 0 {
			counted = append(counted, callRecord{tool: r.tool, outcome: r.outcome, times: r.times})
		} else {
			counted[i].times += r.times
		}
	}
	return append(counted, records[whole:]...)
}

// leaveOut returns items with a gap in place of those from start up to end. The
// gap says why, and lists their calls in about room bytes.
func leaveOut(items []item, start, end int, why string, room int) []item {
	if start >= end {
		return items
	}
	var records []callRecord
	for _, it := range items[start:end] {
		records = append(records, it.calls...)
	}
	records = condense(records, room)
	var b strings.Builder
	fmt.Fprintf(&b, "Messages were left out here %s.", why)
	if len(records) > 0 {
		b.WriteString(" These calls were made in them. Do not repeat those that are done:")
	}
	for _, r := range records {
		fmt.Fprintf(&b, "\n%s", r)
	}
	note := item{
		Message: agent.Message{Role: agent.RoleSystem, Content: b.String()},
		origin:  origin{turn: items[end-1].turn, kind: gapKind, calls: records},
	}
	return slices.Concat(items[:start], []item{note}, items[end:])
}
