package step

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// laterRequests says what later requests do with a turn that failed. They leave it out if its own content is the cause.
type laterRequests int

const (
	keepTurn laterRequests = iota
	leaveTurnOut
)

// turnRefused returns the entry for a turn whose own content a model will not take.
func turnRefused(by *Model, reason string) *event.TurnFailed {
	e := &event.TurnFailed{Error: reason, Refused: true}
	if by.isFallback {
		e.Fallback = by.Name
	}
	return e
}

// failedBefore reports that m's history holds an earlier turn that got no reply. That history may then be the cause
// of a failure that says nothing of the request, such as a firewall's 403.
func (n *node) failedBefore(m *Model) bool {
	items := n.histories.of(m.Name).items()
	return lastAnswered(items)+1 < startOfLastTurn(items)
}

// refused decides what follows a request that the provider would not take as it stood.
func (r *Run) refused(n *node, asked *Generate, refusal *agent.ModelError, e *event.ModelFailed) {
	t := n.trialOf(asked.Model)
	switch {
	case asked.probe == event.ProbeBare:
		e.Error += " (a harmless message with no history was refused too, " +
			"so look at the account, the model's options, the instructions and the tools)"
		r.giveUpOn(n, asked.Model, e, keepTurn)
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
		switch {
		case found:
			r.tryRepair(n, t, repair, e)
		case t.takesBare:
			// A bare request passes and no repair does, so the cause is the turn's own message.
			r.giveUpOn(n, asked.Model, e, leaveTurnOut)
		default:
			r.giveUpOn(n, asked.Model, e, keepTurn)
		}
	}
}

// tryRepair has the next request make a repair. If the repair loses anything, a probe must first show that the
// history is the cause.
func (r *Run) tryRepair(n *node, t trial, repair event.Repair, e *event.ModelFailed) {
	needsNoProbe := t.takesBare || (isLossless(repair) && e.Cause != event.Rejected)
	switch {
	case needsNoProbe:
		e.Repair = repair
	case e.Cause == event.TooLong, e.Cause == event.Filtered:
		e.Probe = event.ProbeBare
		e.Repair = repair
	default:
		// The refusal may have been a passing fault, so the same request follows the probe once more.
		e.Probe = event.ProbeBare
		e.Repair = t.repair
	}
	r.emit(n, e)
}

// filtered fails a turn that a content policy has refused. If earlier turns may be the cause, it first probes with
// those alone, since they would fail every turn to come.
func (r *Run) filtered(n *node, asked *Generate, t trial, e *event.ModelFailed) {
	items := n.histories.of(asked.Model.Name).items()
	opening := startOfLastTurn(items)
	// The earlier turns are not the cause if there are none, or if this turn has had a reply with them.
	if opening == 0 || items[opening].answered {
		r.failOnModel(n, asked.Model, e, leaveTurnOut)
		return
	}
	e.Probe = event.ProbeEarlier
	e.Repair = t.repair
	r.emit(n, e)
}

// probeAnswered goes on from a probe that the model took. Its reply is thrown away.
func (r *Run) probeAnswered(n *node, asked *Generate, usage agent.Usage) {
	refusal := n.turn.modelCalls.refusal
	r.emit(n, &event.ModelProbed{Model: asked.Model.Name, Probe: asked.probe, Usage: usage})
	if asked.probe == event.ProbeEarlier {
		// The earlier turns pass, so the open turn is the cause.
		r.failTurnWith(n, turnRefused(asked.Model, refusal))
	}
}
