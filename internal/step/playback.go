package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/store"
)

// A playback applies one agent's whole journal under today's definition, and looks at the state on the way. It
// decides nothing and plans nothing. What has to be run or asked is handed back, for package replay to try.

// Playback is what one agent's journal shows of today's definition.
type Playback struct {
	// Differences are those that took no sandbox and no model to find.
	Differences []Difference
	// Snippets are the snippets to run again.
	Snippets []*RecordedSnippet
	// Steps are the model's replies.
	Steps []*RecordedStep
	// Workflows are the executions of a workflow's function, in order.
	Workflows []*RecordedWorkflow
	// Calls counts the recorded calls.
	Calls int
	// Changes says how today's definition differs from the one behind the last reply.
	Changes []string
}

// Position is a place in an agent's journal.
type Position struct {
	Turn int64
	// Seq is the number of the entry.
	Seq int64
	// Call is the id of the call, if the place is one.
	Call string
}

// Difference is one thing that today's code does otherwise than the journal says.
type Difference struct {
	Position
	Summary string
	// Recorded lists the calls that only the journal has, and Today those that only today's code makes.
	Recorded, Today []MadeCall
}

// journalPlayer holds what one call of Play has found so far.
type journalPlayer struct {
	Playback
	node *node
	// copied is how many leading entries a fork copied from another conversation.
	copied int64
	// lastReply is the model's last reply.
	lastReply *event.ModelReplied
	// lastSetup is the setup that it was written under, if it had one.
	lastSetup *event.TurnPrepared
	// reported holds the summaries so far. A tool that is gone is reported once, however often it was called.
	reported map[string]bool
}

// Play goes through the whole journal of one agent, a root or a sub-agent, whose definition is def today.
// It returns an error if the journal cannot be read.
func Play(def *Definition, stored store.Agent) (playback Playback, err error) {
	n := nodeOf(def, stored.Head)
	p := &journalPlayer{node: n, copied: copiedByFork(stored.Entries), reported: map[string]bool{}}
	for _, body := range stored.Entries {
		// An entry that cannot be decoded, or that is out of place, is reported as it is applied.
		entry, _, err := journal.Decode(body)
		if err == nil && n.isWorkflow() {
			p.lookAtWorkflow(entry)
		} else if err == nil && (n.turn != nil || !needsOpenTurn(entry)) {
			p.lookBefore(entry)
		}
		if err := n.replay([][]byte{body}); err != nil {
			return Playback{}, err
		}
		p.lookAfter(entry)
	}
	if n.workflow() != nil {
		p.Workflows = append(p.Workflows, n.recordWorkflow(nil))
	}
	for _, c := range inOrder(n.calls) {
		if c.report == nil && !n.isWorkflow() {
			p.checkCall(c, nil)
		}
	}
	if n.recorded != nil {
		p.Changes = n.asRecorded(p.lastSetup, n.recorded).record.Changes(n.recorded)
	}
	return p.Playback, nil
}

// Find returns the definition of a stored name among those that a run of d can reach, or nil.
func (d *Definition) Find(name string) *Definition { return d.find(name) }

func copiedByFork(entries [][]byte) int64 {
	for i, body := range slices.Backward(entries) {
		if typeName, _ := journal.Heading(body); typeName == (*event.Forked)(nil).Type() {
			return int64(i)
		}
	}
	return 0
}

// lookBefore looks at the state that an entry is about to change.
func (p *journalPlayer) lookBefore(entry event.Data) {
	n := p.node
	switch e := entry.(type) {
	case *event.ModelReplied:
		p.lastReply = e
		p.lastSetup = n.turn.prepared
		if !e.Withheld {
			p.Steps = append(p.Steps, n.recordStep(e))
		}
	case *event.CallEnded:
		n.withCall(e.Call, func(c *call) { p.checkCall(c, e) })
	case *event.TaskLost:
		n.withCall(e.Call, func(c *call) { p.checkCall(c, nil) })
	case *event.TurnEnded:
		p.checkReply(e)
	}
}

// lookAfter looks at the calls that an entry has just made.
func (p *journalPlayer) lookAfter(entry event.Data) {
	switch e := entry.(type) {
	case *event.ModelReplied:
		p.Calls += len(e.Calls)
	case *event.CallMade:
		p.Calls++
	}
}

func (p *journalPlayer) report(d Difference) {
	if !p.reported[d.Summary] {
		p.reported[d.Summary] = true
		p.Differences = append(p.Differences, d)
	}
}

func (c *call) position() Position {
	at := Position{Seq: c.seq, Call: c.id}
	if c.turn != nil {
		at.Turn = c.turn.number
	}
	return at
}

// checkCall asks whether today's definition would take a call, which ended as given or, if that is nil, has not.
func (p *journalPlayer) checkCall(c *call, ended *event.CallEnded) {
	if c.isSleep {
		return
	}
	made := []MadeCall{{Tool: c.tool, Arguments: displayJSON(c.written)}}
	differs := func(format string, args ...any) {
		p.report(Difference{Position: c.position(), Summary: fmt.Sprintf(format, args...), Recorded: made})
	}
	_, err := p.node.check(c)
	switch {
	case err == nil && ended != nil && failedItsCheck(ended):
		differs("a call of %.64q was refused, and would now be made", c.tool)
	case err == nil && c.script != nil:
		p.addSnippet(c, ended)
	case err == nil || !c.passedItsCheck(ended):
		// The call fares as it did, or the journal does not say how it fared.
	case c.script != nil:
		differs("a snippet ran, and code mode is now off")
	case c.definition() == nil:
		differs("%.64q was called, and there is now no such tool or alias", c.tool)
	default:
		differs("a call of %.64q would now be refused: %s", c.tool, strings.TrimPrefix(err.Error(), "not run: "))
	}
}

// failedItsCheck reports that a call was refused for its tool's name or its arguments.
func failedItsCheck(ended *event.CallEnded) bool {
	isNamed := func(prefix string) bool { return strings.HasPrefix(ended.Error, prefix) }
	// Format version 1 recorded no outcome.
	isRefusal := cmp.Or(ended.Outcome, outcome.NotDone) == outcome.NotDone
	return isRefusal && (isNamed("there is no tool ") || isNamed("not run: the arguments are "))
}

// passedItsCheck reports that the journal shows that c had a tool, and arguments that fitted it.
func (c *call) passedItsCheck(ended *event.CallEnded) bool {
	switch {
	case c.approved || c.wait != nil || c.childID != "" || c.isTask:
		return true
	case c.script != nil && len(c.script.calls) > 0:
		return true
	case ended == nil:
		return !c.cutOff && !c.wasNotOffered()
	default:
		return ended.Error == "" || (ended.Outcome != "" && ended.Outcome != outcome.NotDone)
	}
}

// addSnippet keeps a snippet, as it stands when it ends. Only its own end changes the variables that it began with.
func (p *journalPlayer) addSnippet(c *call, ended *event.CallEnded) {
	snippet := c.recordSnippet(ended)
	// A snippet's random numbers derive from its agent's UID, and a fork does not know that of its original.
	if c.seq > p.copied {
		p.Snippets = append(p.Snippets, snippet)
	}
	for _, s := range slices.Backward(p.Steps) {
		if s.Seq == c.seq {
			s.snippets = append(s.snippets, snippet)
			return
		}
	}
}

// checkReply asks whether today's output schema takes the reply that ends a turn.
func (p *journalPlayer) checkReply(e *event.TurnEnded) {
	n := p.node
	if e.Outcome != event.Replied || n.turn == nil || n.def.output == nil {
		return
	}
	var err error
	if n.turn.final != nil {
		_, err = n.def.conform(n.turn.final, n.def.output)
	} else if p.lastReply != nil {
		_, err = n.def.resultOf(p.lastReply.Text)
	}
	if err != nil {
		summary := fmt.Sprintf("the reply would now be rejected: it is %v", err)
		p.report(Difference{Position: Position{Turn: e.Turn, Seq: n.seq + 1}, Summary: summary})
	}
}
