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
	"github.com/legion-go/legion/internal/program"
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

// advanceScript opens a snippet's script, feeds it new results, or ends the snippet.
func (r *Run) advanceScript(c *call) {
	s := c.script
	switch {
	case s.ended != nil:
		r.endSnippet(c)
	case s.isOpen && !s.hasNewResults():
		// The script waits for its calls.
	case r.mayStart():
		r.start(c, r.runScript(c))
	}
}

func (s *script) hasNewResults() bool { return s.fed < len(s.results) }

// runScript returns the effect that gives a script the results that it has not had. If the script is not open, the
// effect opens it and gives it all of them, which replays it.
func (r *Run) runScript(c *call) *RunScript {
	s := c.script
	effect := &RunScript{Key: c.key(), Call: r.callInfo(c)}
	if !s.isOpen {
		code := c.node.def.Code
		effect.Sandbox = code.Sandbox
		effect.Open = c.toSnippet()
		if len(s.calls) == 0 {
			// Code that has made a call has passed the guard already.
			effect.Guard = code.Guard
		}
		s.isOpen = true
		s.fed = 0
		s.made = 0
	}
	effect.Settlements = slices.Clip(s.results[s.fed:])
	s.fed = len(s.results)
	return effect
}

// toSnippet returns what the sandbox needs to run c. Its clock and seed are the same in every replay.
func (c *call) toSnippet() *agent.Snippet {
	def := c.node.def
	seed := fnv.New64a()
	seed.Write([]byte(c.idempotencyKey()))
	return &agent.Snippet{
		Code:            c.code().Code,
		Tools:           c.toolNames(),
		Now:             c.madeAt,
		Seed:            seed.Sum64(),
		Bindings:        c.node.bindings,
		KeepBindings:    def.Code.BindingScope != agent.ScopeIteration,
		Timeout:         def.Code.Timeout,
		Memory:          def.Code.Memory,
		MaxCalls:        def.Code.MaxCalls,
		MaxBindingBytes: def.Code.MaxBindingBytes,
	}
}

// closeScript has the owner close c's script. If the snippet goes on, the script is opened anew and replayed.
func (r *Run) closeScript(c *call) {
	r.stop(c)
	c.script.isOpen = false
}

// Early returns the effects that feed new results to the open scripts of the agent whose effect had a key.
// Those touch nothing outside, so they can start before the results are committed, and the
// calls that they make can share that commit.
func (r *Run) Early(key Key) (early []Effect) {
	if r.draining {
		return nil
	}
	n, _ := r.find(key)
	for _, c := range n.ready {
		if !c.canBeFed() {
			continue
		}
		c.markInFlight()
		if c.isWorkflowCode() {
			early = append(early, runWorkflow(n))
		} else {
			early = append(early, r.runScript(c))
		}
	}
	return early
}

// canBeFed reports that c is a snippet or a workflow whose script is open and idle, and has results to take.
func (c *call) canBeFed() bool {
	if c.script == nil || c.over || c.inFlight {
		return false
	}
	return c.script.isOpen && c.script.ended == nil && c.script.hasNewResults()
}

// scriptFinished records what a script did with the results that it was fed.
func (r *Run) scriptFinished(c *call, result Result) {
	s := c.script
	c.markReady()
	progress := result.Progress
	if result.Err != nil {
		r.closeScript(c)
		s.losses++
		if s.losses < mostLosses {
			return
		}
		progress = agent.Progress{Done: true, Error: "the sandbox failed: " + result.Err.Error()}
	}
	s.losses = 0
	if err := r.recordCalls(c, progress); err != nil {
		progress = agent.Progress{Done: true, Error: err.Error()}
	}
	if progress.Done {
		r.closeScript(c)
		s.ended = &progress
		// The code never saw the results that were left over when it ended.
		unused := min(max(progress.Unused, 0), s.fed)
		s.fed -= unused
	}
}

// recordCalls journals the calls that a script made. In a replay, it checks them against the journal instead.
func (r *Run) recordCalls(c *call, progress agent.Progress) error {
	const replayed = "the snippet was run again after an interruption"
	s := c.script
	for _, made := range progress.Calls {
		e, err := c.entryForInnerCall(made)
		if err != nil {
			return err
		}
		if s.made >= len(s.calls) {
			r.emit(c.node, e)
		} else if was := s.calls[s.made]; !was.isSameAs(e) {
			return fmt.Errorf("%s, and its call %d was %s(%s) instead of %s(%s)",
				replayed, s.made+1, e.Tool, brief(e.Arguments), was.tool, brief(was.written))
		}
		s.made++
	}
	if s.made < len(s.calls) && progress.Error == "" {
		return fmt.Errorf("%s, and made %d calls instead of %d", replayed, s.made, len(s.calls))
	}
	if most := c.node.def.Limits.SnippetResultBytes; !progress.Done && c.turn.heldByCalls > most {
		return fmt.Errorf("the results of the calls are over the limit of %d bytes: go on in another snippet", most)
	}
	if !progress.Done && s.unanswered == 0 && !s.hasNewResults() {
		return errors.New("the snippet waits for something that will never happen")
	}
	return nil
}

// entryForInnerCall returns the entry for the next call of the snippet c.
func (c *call) entryForInnerCall(made agent.ScriptCall) (*event.CallMade, error) {
	e := &event.CallMade{
		Call:    c.id + "." + strconv.Itoa(c.script.made+1),
		Snippet: c.id,
		Tool:    text.Valid(made.Tool),
		Sleep:   made.Tool == "",
	}
	if e.Sleep {
		e.Tool = sleep
		made.Arguments = text.Marshal(program.Sleep{Milliseconds: max(made.Sleep, 0).Milliseconds()})
	}
	var err error
	if e.Arguments, err = text.JSON(made.Arguments, c.node.def.Limits.JSONDepth); err != nil {
		return nil, fmt.Errorf("the arguments of %.64q: %w", e.Tool, err)
	}
	if e.Arguments == nil || string(e.Arguments) == "null" {
		e.Arguments = json.RawMessage("{}")
	}
	return e, nil
}

func (c *call) isSameAs(e *event.CallMade) bool {
	return c.tool == e.Tool && c.isSleep == e.Sleep && bytes.Equal(c.written, e.Arguments)
}

// endSnippet gives a snippet whose code has ended its result, once none of its calls is under way.
func (r *Run) endSnippet(c *call) {
	s := c.script
	underWay := false
	for _, inner := range s.calls {
		switch {
		case inner.over || inner.detached || inner.inDoubt():
			// The call has ended, or it outlives the snippet.
		case inner.heldResult() != nil:
			underWay = true
		case inner.inFlight && !inner.hook.inFlight, inner.childID != "", inner.attempts.open:
			underWay = true
		case inner.wait != nil || inner.isSleep || inner.mayHaveRun() || s.ended.Error != "":
			// The snippet does not stay for a wait or a retry, and code that threw starts no further call.
			r.refuse(inner, "not run: the snippet had ended")
		default:
			// The code made the call and did not await it. It has yet to start.
			underWay = true
		}
	}
	if underWay {
		return
	}
	result := c.scriptResult()
	if result.Final != nil && r.checksReplies(c.node) {
		r.holdResult(c, event.HookReply, result)
	} else {
		r.end(c, result)
	}
}
