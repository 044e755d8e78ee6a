// Package interp runs one snippet in a VM of this process.
package interp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/engine"
	"github.com/legion-go/legion/sandbox/internal/number"
	"github.com/legion-go/legion/sandbox/internal/rewrite"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

// Script is a VM that is ready for a snippet. It reads no clock: its owner
// calls Interrupt when the time is up.
type Script struct {
	vm      *engine.VM
	steps   engine.Value
	snippet *agent.Snippet

	budget wire.Budget
	// open maps each unsettled call to whether it is a sleep.
	open   map[int]bool
	made   int
	output output

	ended     bool
	result    json.RawMessage
	failure   string
	variables variables
}

// New does all the work that does not depend on the snippet.
func New() *Script {
	s := &Script{open: map[int]bool{}}
	s.vm = engine.New(s.host)
	s.steps = loadPrelude(s.vm)
	return s
}

// Close frees the script.
func (s *Script) Close() { s.vm.Close() }

// Interrupt ends the script as out of time. Any goroutine may call it.
func (s *Script) Interrupt() { s.vm.Interrupt() }

// Stuck is the progress of a script that an Interrupt did not stop. Any goroutine may call it.
func (s *Script) Stuck(snippet *agent.Snippet) agent.Progress {
	return agent.Progress{
		Calls: s.output.takeCalls(),
		Done:  true,
		Error: explainStop(engine.ErrInterrupted, snippet),
		Log:   s.output.text(),
	}
}

// Advance is [agent.Script.Advance], except that Bindings holds only changes.
// It must not be called after Done.
func (s *Script) Advance(request wire.Request) agent.Progress {
	unused := 0
	stopped := s.vm.Run(func() {
		if request.Snippet != nil {
			s.begin(request.Snippet)
		}
		for _, settlement := range request.Settlements {
			if s.ended {
				unused++
			} else {
				s.settle(settlement)
			}
		}
	})
	progress := agent.Progress{Calls: s.output.takeCalls()}
	switch {
	case stopped != nil:
		progress.Error = explainStop(stopped, s.snippet)
	case s.ended:
		progress.Result, progress.Error, progress.Unused = s.result, s.failure, unused
		progress.Unhandled = s.vm.Unhandled()
		progress.Bindings = s.keepVariables()
	default:
		return progress
	}
	progress.Done, progress.Log = true, s.output.text()
	return progress
}

func (s *Script) begin(snippet *agent.Snippet) {
	s.snippet = snippet
	s.vm.LimitMemory(snippet.Memory)
	s.vm.Seed(rand.NewPCG(snippet.Seed, 0).Uint64() | 1)
	code := orAbandon(rewrite.Snippet(strings.ToValidUTF8(snippet.Code, "\uFFFD"), s.vm.Check))
	s.step("begin", snippet.Now.UnixMilli(), snippet.Tools, slices.Sorted(maps.Keys(snippet.Bindings)))
	s.step("watch", orAbandon(s.vm.Start(code)))
	s.runJobs()
}

func (s *Script) settle(settlement agent.Settlement) {
	index, at := settlement.Index, settlement.At.UnixMilli()
	sleep, open := s.open[index]
	if !open {
		engine.Abandon(fmt.Errorf("the replay diverged: the code is not waiting for call %d", index))
	}
	delete(s.open, index)

	value := validUTF8(settlement.Value)
	if settlement.Error != "" {
		s.step("reject", index, at, settlement.Error)
	} else if sleep || len(value) == 0 {
		s.step("resolve", index, at)
	} else if err := wire.CheckJSON(value); err != nil {
		s.step("reject", index, at, "the call ran, but its result "+err.Error())
	} else if number.HasLong(value) {
		s.step("resolveLong", index, at, string(value))
	} else {
		s.step("resolve", index, at, value)
	}
	s.runJobs()
}

func validUTF8(value json.RawMessage) json.RawMessage {
	return bytes.ToValidUTF8(value, []byte("\uFFFD"))
}

var errDeadlock = errors.New("the code waits for a promise that nothing can settle")

// runJobs runs the code until it has ended or can only wait.
func (s *Script) runJobs() {
	for !s.ended && s.vm.RunJob() {
	}
	if !s.ended && len(s.open) == 0 {
		s.ended, s.failure = true, errDeadlock.Error()
	}
}
