package step

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
)

// scriptResult returns what the model is told of a snippet that has ended.
func (c *call) scriptResult() journal.CallEnded {
	s, n := c.script, c.node
	p := *s.ended
	var e journal.CallEnded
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
			if rest := log + s.unfinished(); rest != "" || out.Value == nil {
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
	return s.list("The snippet had made these calls. Do not repeat those that are done:", func(*call, *agent.Settlement) bool { return true })
}

// unfinished lists the calls that a snippet which succeeded did not wait for.
func (s *script) unfinished() string {
	unseen := map[int]bool{}
	for _, settled := range s.settled[s.fed:] {
		unseen[settled.Index] = true
	}
	return s.list("The snippet did not wait for these calls:", func(c *call, result *agent.Settlement) bool { return result == nil || unseen[c.index] })
}

// results returns each call's result, or nil where it has none.
func (s *script) results() []*agent.Settlement {
	results := make([]*agent.Settlement, len(s.calls))
	for i := range s.settled {
		results[s.settled[i].Index] = &s.settled[i]
	}
	return results
}

func (s *script) list(title string, include func(*call, *agent.Settlement) bool) string {
	results := s.results()
	var lines []string
	for i, c := range s.calls {
		if c.isSleep || !include(c, results[i]) {
			continue
		}
		outcome := string(callUnknown)
		if result := results[i]; result != nil && result.Error != "" {
			outcome = "error: " + brief([]byte(result.Error))
		} else if result != nil {
			outcome = "done: " + brief(result.Value)
		}
		lines = append(lines, fmt.Sprintf("%s(%s) %s", c.tool, brief(c.arguments), outcome))
	}
	if len(lines) == 0 {
		return ""
	}
	// Where a long run of calls stopped matters as much as where it began.
	const each = 50
	if left := len(lines) - 2*each; left > 0 {
		lines = slices.Concat(lines[:each], []string{fmt.Sprintf("… and %d more, up to:", left)}, lines[len(lines)-each:])
	}
	return "\n\n" + title + "\n" + strings.Join(lines, "\n")
}
