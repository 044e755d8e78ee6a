package step

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
)

var errOutOfTurn = errors.New("no turn is open")

// apply moves n on by one entry.
func (n *node) apply(entry event.Data, at time.Time) error {
	n.seq++
	switch e := entry.(type) {
	case *event.TurnStarted:
		n.applyTurnStarted(e, at)
	case *event.TurnFailed:
		n.failed, n.lastError = true, e.Error
		if n.turn != nil && e.Refused {
			n.turn.refused = e
		}
	case *event.Resumed:
		n.applyResumed()
	case *event.Notice:
		n.notices = append(n.notices, e)
		n.flushNotices()
	case *event.Forked:
		for _, c := range n.calls {
			n.forget(c)
		}
	case *event.Recovered:
	case *event.TurnEnded:
		n.applyTurnEnded(e, at)
	case *event.ModelReplied, *event.ModelFailed, *event.ModelProbed, *event.ReplyRejected, *event.Summarized:
		if n.turn == nil {
			return errOutOfTurn
		}
		n.applyModel(entry, at)
	default:
		n.applyCall(entry, at)
	}
	return nil
}

func (n *node) applyTurnStarted(e *event.TurnStarted, at time.Time) {
	n.turns, n.failed, n.lastError = e.Turn, false, ""
	n.conversation.starts = append(n.conversation.starts, turnStart{e.Turn, n.seq})
	n.turn = &turn{number: e.Turn, seq: n.seq, metadata: e.Metadata, caller: e.Caller, trace: e.Trace}
	n.expireKeys(at)
	role := agent.RoleUser
	if e.Task != "" {
		role = agent.RoleSystem
		if c := n.calls[e.Task]; c != nil {
			n.forget(c)
		}
	} else {
		n.turn.request = strings.Clone(text.Prefix(e.Content, briefBytes))
	}
	n.say(agent.Message{Role: role, Content: e.Content, Images: e.Images, Files: e.Files}, spokenKind)
}

func (n *node) applyResumed() {
	n.failed, n.lastError = false, ""
	if t := n.turn; t != nil {
		t.iteration, t.corrections, t.spent = 0, 0, spending{}
		t.retryAt, t.deferred, t.refused = time.Time{}, false, nil
		t.asking = asking{refusal: t.asking.refusal}
	}
}

func (n *node) applyTurnEnded(e *event.TurnEnded, at time.Time) {
	if t := n.turn; t != nil {
		// What is left of the step is in doubt, and outlives the turn.
		for _, c := range slices.Clone(t.step) {
			if c.answer == nil {
				n.answer(c, agent.Output{}, unknownOutcome)
				n.detach(c)
			}
		}
		if e.Outcome == event.Replied && t.final != nil {
			n.say(agent.Message{Role: agent.RoleAssistant, Content: n.clip(text.Plain(e.Result))}, spokenKind)
		}
		if e.Truncated && n.def != nil {
			n.say(agent.Message{Role: agent.RoleSystem, Content: "That reply was cut off at the output limit."}, spokenKind)
		}
		if t.refused == nil || t.refused.Fallback != "" {
			n.noteGivenUp(e.Outcome)
		}
		if t.refused != nil {
			n.leaveOutTurn(t.refused)
		}
	}
	if _, isGivenUp := givenUp[e.Outcome]; isGivenUp {
		n.prolongKeys(at)
	}
	n.turn, n.failed, n.lastError = nil, e.Outcome == event.Failed, ""
	if n.failed {
		n.lastError = e.Reason
	}
	n.ready = append(n.ready, n.detached...)
	if !e.KeepBindings {
		n.bindings = nil
	}
	n.flushNotices()
}

// noteGivenUp tells the model that the turn that is ending was cancelled or abandoned.
// It would otherwise take that turn's request for a part of the next.
func (n *node) noteGivenUp(how event.Outcome) {
	fate, isGivenUp := givenUp[how]
	if !isGivenUp || n.def == nil || n.parent != "" {
		return
	}
	note := agent.Message{Role: agent.RoleSystem, Content: "The request above: " + fateWords[fate] + "."}
	record := event.CallRecord{Arguments: n.turn.request, Fate: fate, Times: 1}
	n.conversation.add(note, origin{turn: n.turns, kind: givenUpKind, calls: []event.CallRecord{record}})
}

var givenUp = map[event.Outcome]event.Fate{
	event.Cancelled: event.FateCancelled,
	event.Abandoned: event.FateAbandoned,
}

// leaveOutTurn keeps the turn that is ending, which was refused, from later requests.
func (n *node) leaveOutTurn(e *event.TurnFailed) {
	switch {
	case n.def == nil:
		refused := event.Repair{Changes: []event.Change{event.NoRefusedTurn}}
		n.repairs = append(n.repairs, Repair{Turn: n.turns, Model: e.Fallback, Repair: refused, Error: e.Error})
	case e.Fallback == "":
		n.conversation.rewrite(func(h *history) *history { return h.withoutRefusedTurn(n.turns) })
	case n.def.model(e.Fallback) != nil:
		n.conversation.replace(e.Fallback, n.conversation.of(e.Fallback).withoutRefusedTurn(n.turns))
	}
}

const unknownOutcome = "the turn ended while this call was under way. It may have taken effect. Do not make it again: a person will find out."

// say adds a message to the conversation.
func (n *node) say(m agent.Message, k kind) { n.conversation.add(m, origin{turn: n.turns, kind: k}) }

func (n *node) spend(usage agent.Usage) {
	n.usage = n.usage.Add(usage)
	if n.turn != nil {
		n.turn.usage = n.turn.usage.Add(usage)
		n.turn.spent = n.turn.spent.plus(usage)
	}
}

// flushNotices adds held notices to the conversation, but never between a call and its result.
func (n *node) flushNotices() {
	if n.turn != nil && n.turn.unanswered > 0 {
		return
	}
	for _, news := range n.notices {
		n.conversation.add(agent.Message{Role: agent.RoleSystem, Content: news.Text}, origin{turn: n.turns, kind: noticeKind, calls: news.Settled})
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

// clipFiles is clip for the text files of a result.
func (n *node) clipFiles(files []agent.File) []agent.File {
	if n.def == nil {
		return files
	}
	return clipFiles(files, n.def.MaxMessageLength)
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
