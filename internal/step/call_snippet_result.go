package step

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

// scriptResult returns what the model is told of a snippet that has ended.
func (c *call) scriptResult() event.CallEnded {
	s, n := c.script, c.node
	p := *s.ended
	var e event.CallEnded
	e.Set, e.Unset = n.changedBindings(p.Bindings)
	log := ""
	if p.Log != "" {
		log = "\n\nLog:\n" + text.Valid(p.Log)
	}
	if p.Error == "" {
		out, err := n.def.Limits.Clean(agent.Output{Value: p.Result})
		if err == nil && c.code().Final {
			e.Final, err = n.def.finalOf(out.Value)
		}
		if err == nil {
			e.Value = out.Value
			rest := s.unfinished()
			if e.Final != nil && s.missedAFailure() {
				// Its reply was written in the belief that all would go well.
				e.Final = nil
				rest += "\n\nThe turn has not ended, and the user has not seen that result. Await every call, and say what really happened."
			}
			if rest += log; rest != "" || out.Value == nil {
				e.Value = text.Marshal(cmp.Or(text.Plain(out.Value), "(no result)") + rest)
			}
			return e
		}
		p.Error = err.Error()
	}
	e.Error = errorText(p.Error) + s.account() + log
	return e
}

// finalOf returns a snippet's result as the turn's.
func (d *Definition) finalOf(result json.RawMessage) (json.RawMessage, error) {
	switch {
	case result == nil:
		return nil, errors.New("final was set, but the snippet has no result")
	case d.output == nil:
		return result, nil
	}
	final, err := d.conform(result, d.output)
	if err != nil {
		return nil, fmt.Errorf("final was set, but the result is %w", err)
	}
	return final, nil
}

func (n *node) changedBindings(kept map[string]json.RawMessage) (set map[string]json.RawMessage, unset []string) {
	if kept == nil {
		return nil, nil
	}
	set = map[string]json.RawMessage{}
	for name, value := range kept {
		if value, err := text.JSON(value, n.def.Limits.JSONDepth); err == nil && value != nil && !bytes.Equal(value, n.bindings[name]) {
			set[name] = value
		}
	}
	for name := range n.bindings {
		if kept[name] == nil {
			unset = append(unset, name)
		}
	}
	slices.Sort(unset)
	return set, unset
}

// account lists a failed snippet's calls, so that the model does not repeat them.
func (s *script) account() string {
	return s.list("The snippet had made these calls. "+doNotRepeat, s.calls)
}

// unfinished lists the calls of a snippet that succeeded, where its result may not tell of them.
func (s *script) unfinished() string {
	if s.ended.Unhandled > 0 {
		return fmt.Sprintf("\n\n%d error(s) were thrown that nothing awaited or caught.", s.ended.Unhandled) + s.account()
	}
	if s.didPartOfItsWork() {
		// The code may have caught the error and said only that it failed.
		return s.account()
	}
	return s.list("The snippet did not wait for these calls:", s.unseen())
}

// didPartOfItsWork reports that one call failed, and that another took effect or may have.
func (s *script) didPartOfItsWork() bool {
	acted := func(r event.CallRecord) bool { return !isHarmless(r) && r.Fate != event.FateFailed }
	threw := func(settled agent.Settlement) bool { return settled.Error != "" }
	return slices.ContainsFunc(s.settled, threw) && slices.ContainsFunc(recordsOf(s.calls), acted)
}

// unseen returns the calls whose results the code ended without.
func (s *script) unseen() []*call {
	seen := map[int]bool{}
	for _, settled := range s.settled[:s.fed] {
		seen[settled.Index] = true
	}
	return slices.DeleteFunc(slices.Clone(s.calls), func(c *call) bool { return seen[c.index] })
}

// missedAFailure reports that a call was withdrawn, failed or is in doubt, and that the code never learnt of it.
func (s *script) missedAFailure() bool {
	wentWrong := func(c *call) bool {
		return !c.isSleep && c.fate != event.FateDone && c.fate != event.FateStarted
	}
	return s.ended.Unhandled > 0 || slices.ContainsFunc(s.unseen(), wentWrong)
}

// list describes some of the snippet's calls, with their results.
func (s *script) list(title string, calls []*call) string {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return c.isSleep })
	if len(calls) == 0 {
		return ""
	}
	results := map[int]agent.Settlement{}
	for _, settled := range s.settled {
		results[settled.Index] = settled
	}
	lines := func(calls []*call) (all string) {
		for _, c := range calls {
			all += fmt.Sprintf("\n%s(%s) %s", c.tool, briefArguments(c.arguments), c.describeResult(results[c.index]))
		}
		return all
	}
	// Where a long run of calls stopped matters as much as where it began.
	const each = 50
	if len(calls) <= 2*each {
		return "\n\n" + title + lines(calls)
	}
	middle := calls[each : len(calls)-each]
	between := listing(fmt.Sprintf("\n… and %d more:", len(middle)), condense(recordsOf(middle), gapBytes))
	return "\n\n" + title + lines(calls[:each]) + between + "\n… up to:" + lines(calls[len(calls)-each:])
}

func (c *call) describeResult(result agent.Settlement) string {
	switch {
	case c.fate == "" || c.fate == event.FateUnknown:
		return fateWords[event.FateUnknown]
	case result.Error == "":
		return "done: " + brief(result.Value)
	case c.fate == event.FateDone:
		return "done: " + brief([]byte(result.Error))
	default:
		return "error: " + brief([]byte(result.Error))
	}
}
