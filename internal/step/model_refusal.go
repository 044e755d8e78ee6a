package step

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// blame says whether later requests leave out a turn that fails.
type blame int

const (
	blameNothing blame = iota
	blameTurn
)

func turnRefused(by *Model, reason string) *event.TurnFailed {
	e := &event.TurnFailed{Error: reason, Refused: true}
	if by.isFallback {
		e.Fallback = by.Name
	}
	return e
}

// failedBefore reports that an earlier turn got no reply from m's history. A failure that
// says nothing of the request, such as a firewall's 403, may then be caused by that history.
func (n *node) failedBefore(m *Model) bool {
	items := n.conversation.of(m.Name).items()
	return lastAnswered(items)+1 < startOfLastTurn(items)
}

// refused decides what follows a request that the provider would not take as it stood.
func (r *Run) refused(n *node, asked *Generate, refusal *agent.ModelError, e *event.ModelFailed) {
	t := n.trialOf(asked.Model)
	switch {
	case asked.probe == event.ProbeBare:
		e.Error += " (a harmless message with no history was refused too, so look at the account, the model's options, the instructions and the tools)"
		r.giveUpOn(n, asked.Model, e, blameNothing)
	case asked.Purpose == ForSummary:
		repair, shrinks := n.shorter(asked, t)
		if refusal.TooLong && shrinks {
			r.tryRepair(n, t, repair, e)
			return
		}
		e.Cause = event.SummaryRefused
		r.emit(n, e)
	case refusal.Filtered && asked.Purpose == ForReply && !t.refusesEarlier:
		r.filtered(n, asked, t, e)
	default:
		repair, found := n.nextRepair(asked, refusal)
		if found {
			r.tryRepair(n, t, repair, e)
			return
		}
		cause := blameNothing
		if t.takesBare {
			// A bare request passes and no repair does, which leaves the turn's own message.
			cause = blameTurn
		}
		r.giveUpOn(n, asked.Model, e, cause)
	}
}

// tryRepair has the next request make a repair. Nothing is lost until a probe has shown
// that the history is the cause.
func (r *Run) tryRepair(n *node, t trial, repair event.Repair, e *event.ModelFailed) {
	switch {
	case t.takesBare, isLossless(repair) && e.Cause != event.Rejected:
		e.Repair = repair
	case e.Cause == event.TooLong, e.Cause == event.Filtered:
		e.Repair, e.Probe = repair, event.ProbeBare
	default:
		// The refusal may have been a passing fault, so the same request follows the probe once more.
		e.Repair, e.Probe = t.repair, event.ProbeBare
	}
	r.emit(n, e)
}

// filtered fails a turn that a content policy has refused. If earlier turns may be
// the cause, it first asks about those alone, or they would fail every turn to come.
func (r *Run) filtered(n *node, asked *Generate, t trial, e *event.ModelFailed) {
	items := n.conversation.of(asked.Model.Name).items()
	opening := startOfLastTurn(items)
	if opening == 0 || items[opening].answered {
		r.failOnModel(n, asked.Model, e, blameTurn)
		return
	}
	e.Repair, e.Probe = t.repair, event.ProbeEarlier
	r.emit(n, e)
}

// probeAnswered goes on from a probe that the model took. Its reply is thrown away.
func (r *Run) probeAnswered(n *node, asked *Generate, usage agent.Usage) {
	refusal := n.turn.asking.refusal
	r.emit(n, &event.ModelProbed{Model: asked.Model.Name, Probe: asked.probe, Usage: usage})
	if asked.probe == event.ProbeEarlier {
		r.stopTurn(n, turnRefused(asked.Model, refusal))
	}
}
