package step

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
)

var errOutOfTurn = errors.New("no turn is open")

// apply moves n on by one entry.
func (n *node) apply(entry journal.Entry, at time.Time) error {
	n.seq++
	switch e := entry.(type) {
	case *journal.TurnStarted:
		n.applyTurnStarted(e)
	case *journal.TurnFailed:
		n.failed, n.lastError = true, e.Error
	case *journal.Resumed:
		n.applyResumed()
	case *journal.Notice:
		n.notices = append(n.notices, e.Text)
		n.flushNotices()
	case *journal.Forked:
		for _, c := range n.calls {
			n.forget(c)
		}
	case *journal.Recovered:
	case *journal.TurnEnded:
		n.applyTurnEnded(e)
	case *journal.ModelReplied, *journal.ModelFailed, *journal.ReplyRejected, *journal.Summarized:
		if n.turn == nil {
			return errOutOfTurn
		}
		n.applyModel(entry, at)
	default:
		n.applyCall(entry, at)
	}
	return nil
}

func (n *node) applyTurnStarted(e *journal.TurnStarted) {
	n.turns, n.failed, n.lastError = e.Turn, false, ""
	n.history.mark(e.Turn, n.seq)
	n.turn = &turn{number: e.Turn, seq: n.seq, metadata: e.Metadata, caller: e.Caller, trace: e.Trace}
	role := agent.RoleUser
	if e.Task != "" {
		role = agent.RoleSystem
		if c := n.calls[e.Task]; c != nil {
			n.forget(c)
		}
	}
	n.history.add(agent.Message{Role: role, Content: e.Content, Images: e.Images})
}

func (n *node) applyResumed() {
	n.failed, n.lastError = false, ""
	if t := n.turn; t != nil {
		t.iteration, t.retries, t.corrections, t.allowance = 0, 0, 0, t.usage.Total()
		t.retryAt, t.deferred = time.Time{}, false
	}
}

func (n *node) applyTurnEnded(e *journal.TurnEnded) {
	if t := n.turn; t != nil {
		// What is left of the step is in doubt, and outlives the turn.
		for _, c := range slices.Clone(t.step) {
			if c.answer == nil {
				n.answer(c, agent.Output{}, unknownOutcome)
				n.detach(c)
			}
		}
		if e.Outcome == journal.Replied && t.final != nil {
			n.history.add(agent.Message{Role: agent.RoleAssistant, Content: n.clip(text.Plain(e.Result))})
		}
	}
	n.turn, n.failed, n.lastError = nil, e.Outcome == journal.Failed, ""
	if n.failed {
		n.lastError = e.Reason
	}
	n.ready = append(n.ready, n.detached...)
	if !e.KeepBindings {
		n.bindings = nil
	}
	n.flushNotices()
}

const unknownOutcome = "the turn ended while this call was under way. It may have taken effect. Do not make it again: a person will find out."

func (n *node) applyModel(entry journal.Entry, at time.Time) {
	t := n.turn
	switch e := entry.(type) {
	case *journal.ModelReplied:
		n.modelAnswered(e.Usage)
		t.iteration++
		n.applyReply(e, at)
	case *journal.ModelFailed:
		n.lastError, t.retryAt, t.deferred = e.Error, e.RetryAt, e.Deferred
		switch {
		case e.Budget > 0:
			t.budget = e.Budget
		case !e.DropImages:
			t.retries++
		case n.def != nil:
			n.history.dropSuspectImages()
		}
	case *journal.ReplyRejected:
		t.corrections++
		n.history.add(agent.Message{Role: agent.RoleSystem, Content: e.Reason})
	case *journal.Summarized:
		n.modelAnswered(e.Usage)
		n.skip, n.bindings = e.Skip, e.Bindings
		if n.def != nil {
			n.history.summarize(e.Through, e.Text)
		}
	}
}

func (n *node) modelAnswered(usage agent.Usage) {
	n.spend(usage)
	n.lastError, n.turn.retries, n.turn.retryAt, n.turn.deferred = "", 0, time.Time{}, false
}

func (n *node) spend(usage agent.Usage) {
	n.usage = n.usage.Add(usage)
	if n.turn != nil {
		n.turn.usage = n.turn.usage.Add(usage)
	}
}

func (n *node) applyReply(e *journal.ModelReplied, at time.Time) {
	t := n.turn
	message := agent.Message{Role: agent.RoleAssistant, Content: e.Text, Opaque: e.Opaque}
	for i, made := range e.Calls {
		message.ToolCalls = append(message.ToolCalls, made.ToolCall)
		c := n.open(made.Call, made.Name, []byte(made.Arguments), at)
		c.providerID, c.cutOff = made.ID, e.Truncated && i == len(e.Calls)-1
		if made.Name == runCode {
			c.script = &script{}
		}
		t.step = append(t.step, c)
	}
	t.numbered += len(e.Calls)
	t.unanswered = len(e.Calls)
	n.history.add(message)
	n.history.replied(e.Usage)
}

// flushNotices adds held notices to the conversation, but never between a call and its result.
func (n *node) flushNotices() {
	if n.turn != nil && n.turn.unanswered > 0 {
		return
	}
	for _, notice := range n.notices {
		n.history.add(agent.Message{Role: agent.RoleSystem, Content: notice})
	}
	n.notices = nil
}

// clip cuts a result to what the model may see. A run that is only read keeps all.
func (n *node) clip(result string) string {
	if n.def == nil {
		return result
	}
	return text.Clip(result, n.def.MaxMessageLength)
}

// replay applies stored entries that follow n.seq.
func (n *node) replay(entries [][]byte) (err error) {
	var seq int64
	// Entries that are each well formed can still be in an order that no run writes.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("journal of %s, entry %d: it does not follow from those before it: %v", n.id, seq, p)
		}
	}()
	for _, body := range entries {
		seq = n.seq + 1
		entry, at, err := journal.Decode(body)
		if err == nil {
			err = n.apply(entry, at)
		}
		if err != nil {
			return fmt.Errorf("journal of %s, entry %d: %w", n.id, seq, err)
		}
	}
	return nil
}
