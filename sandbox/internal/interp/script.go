// Package interp runs one snippet in a VM of this process.
package interp

import (
	"bytes"
	"encoding/json"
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
	vm *engine.VM
	// commands is the prelude's function, which runs a command by its name.
	commands engine.Value
	snippet  *agent.Snippet

	spending wire.Spending
	// open maps each call that awaits its result to whether it is a sleep.
	open map[int]bool
	// made counts the calls so far, and so is the index of the next.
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
	s.commands = loadPrelude(s.vm)
	return s
}

// Close frees the script.
func (s *Script) Close() { s.vm.Close() }

// Resident returns roughly how much real memory the script's heap takes.
func (s *Script) Resident() int { return s.vm.Resident() }

// FreeStack frees the call stack of a script that waits.
func (s *Script) FreeStack() { s.vm.FreeStack() }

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
				s.applySettlement(settlement)
			}
		}
	})
	progress := agent.Progress{Calls: s.output.takeCalls()}
	switch {
	case stopped != nil:
		progress.Error = explainStop(stopped, s.snippet)
	case s.ended:
		progress.Result = s.result
		progress.Error = s.failure
		progress.Unused = unused
		progress.Unhandled = s.vm.Unhandled()
		progress.Bindings = s.keepVariables()
	default:
		return progress
	}
	progress.Done = true
	progress.Log = s.output.text()
	return progress
}

func (s *Script) begin(snippet *agent.Snippet) {
	s.snippet = snippet
	s.vm.LimitMemory(snippet.Memory)
	s.vm.Seed(rand.NewPCG(snippet.Seed, 0).Uint64() | 1)
	code := orAbandon(rewrite.Snippet(strings.ToValidUTF8(snippet.Code, "\uFFFD"), s.vm.Check))
	s.command("begin", snippet.Now.UnixMilli(), snippet.Tools, slices.Sorted(maps.Keys(snippet.Bindings)))
	s.command("watch", orAbandon(s.vm.Start(code)))
	s.runJobs()
}

// applySettlement resolves or rejects a call's promise, and runs the code on from there.
func (s *Script) applySettlement(settlement agent.Settlement) {
	index := settlement.Index
	at := settlement.At.UnixMilli()
	sleep, open := s.open[index]
	if !open {
		engine.Abandon(fmt.Errorf("the replay diverged: the code is not waiting for call %d", index))
	}
	delete(s.open, index)

	value := validUTF8(settlement.Value)
	if settlement.Error != "" {
		s.command("reject", index, at, settlement.Error)
	} else if sleep || len(value) == 0 {
		s.command("resolve", index, at)
	} else if err := wire.CheckJSON(value); err != nil {
		s.command("reject", index, at, "the call ran, but its result "+err.Error())
	} else if number.HasLong(value) {
		s.command("resolveLong", index, at, string(value))
	} else {
		s.command("resolve", index, at, value)
	}
	s.runJobs()
}

func validUTF8(value json.RawMessage) json.RawMessage {
	return bytes.ToValidUTF8(value, []byte("\uFFFD"))
}

// runJobs runs the code until it has ended or can only wait.
func (s *Script) runJobs() {
	for !s.ended {
		if ran := s.vm.RunJob(); !ran {
			break
		}
	}
	if !s.ended && len(s.open) == 0 {
		s.fail("the code waits for a promise that nothing can settle")
	}
}
