package step

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

// mostLosses is how often in a row a script is replayed after its sandbox lost it.
const mostLosses = 5

type runCodeArguments struct {
	Code  string `json:"code"`
	Final bool   `json:"final"`
}

// code returns the arguments of a call of run_code, which have passed its schema.
func (c *call) code() (args runCodeArguments) {
	_ = json.Unmarshal(c.arguments, &args)
	return args
}

// advanceScript opens a snippet, feeds it new results, or winds it up.
func (r *Run) advanceScript(c *call) {
	s := c.script
	switch {
	case s.ended != nil:
		r.windUp(c)
	case s.opened && s.fed == len(s.settled):
	case r.mayStart():
		r.start(c, r.runScript(c))
	}
}

func (r *Run) runScript(c *call) *RunScript {
	s, n := c.script, c.node
	e := &RunScript{Key: c.key(), Call: r.identify(c)}
	if !s.opened {
		code, seed := n.def.Code, fnv.New64a()
		seed.Write([]byte(e.Call.Key))
		e.Sandbox, e.Open = code.Sandbox, &agent.Snippet{
			Code: c.code().Code, Tools: n.def.names, Now: c.madeAt, Seed: seed.Sum64(),
			Bindings: n.bindings, KeepBindings: code.BindingScope != agent.ScopeIteration,
			Timeout: code.Timeout, Memory: code.Memory, MaxCalls: code.MaxCalls, MaxBindingBytes: code.MaxBindingBytes,
		}
		if len(s.calls) == 0 {
			e.Guard = code.Guard
		}
		s.opened, s.fed, s.made = true, 0, 0
	}
	e.Settlements, s.fed = slices.Clip(s.settled[s.fed:]), len(s.settled)
	return e
}

// Early returns the effects that feed new results to open scripts. Those touch
// nothing outside, so they can start before the results are committed, and the
// calls that they make can share that commit.
func (r *Run) Early() []Effect {
	var early []Effect
	for _, n := range r.nodes {
		for _, c := range n.ready {
			if s := c.script; s != nil && s.opened && s.ended == nil && s.fed < len(s.settled) && !c.over && !c.running && !r.draining {
				r.occupy(c)
				early = append(early, r.runScript(c))
			}
		}
	}
	return early
}

func (r *Run) scriptFinished(c *call, result Result) {
	s := c.script
	c.node.ready = append(c.node.ready, c)
	progress := result.Progress
	if result.Err != nil {
		r.stop(c)
		s.opened = false
		if s.losses++; s.losses < mostLosses {
			return
		}
		progress = agent.Progress{Done: true, Error: "the sandbox failed: " + result.Err.Error()}
	}
	s.losses = 0
	if err := r.recordCalls(c, progress); err != nil {
		progress = agent.Progress{Done: true, Error: err.Error()}
	}
	if progress.Done {
		r.stop(c)
		s.opened, s.ended, s.fed = false, &progress, min(max(s.fed-progress.Unused, 0), s.fed)
	}
}

// recordCalls journals the calls that a script made, or checks them against the journal in a replay.
func (r *Run) recordCalls(c *call, progress agent.Progress) error {
	s := c.script
	for _, made := range progress.Calls {
		e := &event.CallMade{Call: c.id + "." + strconv.Itoa(s.made+1), Snippet: c.id, Tool: text.Valid(made.Tool), Sleep: made.Tool == ""}
		if e.Sleep {
			e.Tool, made.Arguments = sleep, text.Marshal(sleepArguments{max(made.Sleep, 0).Milliseconds()})
		}
		var err error
		if e.Arguments, err = text.JSON(made.Arguments, c.node.def.Limits.JSONDepth); err != nil {
			return fmt.Errorf("the arguments of %.64q: %w", e.Tool, err)
		}
		if e.Arguments == nil || string(e.Arguments) == "null" {
			e.Arguments = json.RawMessage("{}")
		}
		if s.made >= len(s.calls) {
			r.emit(c.node, e)
		} else if was := s.calls[s.made]; was.tool != e.Tool || was.isSleep != e.Sleep || !bytes.Equal(was.written, e.Arguments) {
			return fmt.Errorf("the snippet was run again after an interruption, and its call %d was %s(%s) instead of %s(%s)",
				s.made+1, e.Tool, brief(e.Arguments), was.tool, brief(was.written))
		}
		s.made++
	}
	if s.made < len(s.calls) && progress.Error == "" {
		return fmt.Errorf("the snippet was run again after an interruption, and made %d calls instead of %d", s.made, len(s.calls))
	}
	if !progress.Done && s.open == 0 && s.fed == len(s.settled) {
		return errors.New("the snippet waits for something that will never happen")
	}
	return nil
}

// windUp gives a snippet whose code has ended its result, once none of its calls is under way.
func (r *Run) windUp(c *call) {
	s := c.script
	underWay := false
	for _, inner := range s.calls {
		switch {
		case inner.over || inner.detached || inner.inDoubt():
		case inner.running || inner.childID != "" || inner.attempts.open:
			underWay = true
		case inner.wait != nil || inner.isSleep || inner.mayHaveRun() || s.ended.Error != "":
			r.refuse(inner, "not run: the snippet had ended")
		default:
			underWay = true
		}
	}
	if !underWay {
		r.end(c, c.scriptResult())
	}
}
