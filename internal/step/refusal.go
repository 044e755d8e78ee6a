package step

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
)

// refused decides what follows a request that the provider would not take as it stood.
func (r *Run) refused(n *node, asked *Generate, refusal *agent.ModelError, e *journal.ModelFailed) {
	t := n.trialOf(asked.Model)
	switch {
	case asked.probe == journal.ProbeBare:
		e.Error += " (a harmless message with no history was refused too, so look at the account, the model's options, the instructions and the tools)"
		r.giveUpOn(n, asked.Model, e, false)
	case asked.Purpose == ForSummary:
		repair, shrinks := n.shorter(asked, t)
		if refusal.TooLong && shrinks {
			r.tryRepair(n, t, repair, e)
			return
		}
		e.Cause = journal.SummaryRefused
		r.emit(n, e)
	case refusal.Filtered && asked.Purpose == ForReply && !t.refusesEarlier:
		r.filtered(n, asked, t, e)
	default:
		repair, found := n.nextRepair(asked, refusal)
		if found {
			r.tryRepair(n, t, repair, e)
			return
		}
		// If a bare request passes and no repair does, the cause is the turn's own message.
		r.giveUpOn(n, asked.Model, e, t.takesBare)
	}
}

// tryRepair has the next request make a repair, after a probe if that loses anything.
func (r *Run) tryRepair(n *node, t trial, repair journal.Repair, e *journal.ModelFailed) {
	e.Repair = repair
	if !t.takesBare && !isLossless(repair) {
		e.Probe = journal.ProbeBare
	}
	r.emit(n, e)
}

// filtered fails a turn that a content policy has refused. If earlier turns may be
// the cause, it first asks about those alone, or they would fail every turn to come.
func (r *Run) filtered(n *node, asked *Generate, t trial, e *journal.ModelFailed) {
	items := n.conversation.of(asked.Model.Name).items()
	opening := startOfLastTurn(items)
	if opening == 0 || items[opening].answered {
		r.failOver(n, e, true)
		return
	}
	e.Repair, e.Probe = t.repair, journal.ProbeEarlier
	r.emit(n, e)
}

// probeAnswered goes on from a probe that the model took. Its reply is thrown away.
func (r *Run) probeAnswered(n *node, asked *Generate, usage agent.Usage) {
	refusal := n.turn.asking.refusal
	r.emit(n, &journal.ModelProbed{Model: asked.Model.Name, Probe: asked.probe, Usage: usage})
	if asked.probe == journal.ProbeEarlier {
		r.stopTurn(n, &journal.TurnFailed{Error: refusal, Refused: true})
	}
}
