package step

import (
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// asking is how a turn stands with the agent's models.
type asking struct {
	// fallback names the model that has taken over, and is empty until one has.
	fallback string
	// passedOutage reports that a model before that one failed in a way that may pass.
	passedOutage bool
	// retries counts the model's failures in a row, and deferrals how often in a row the run was put off.
	retries, deferrals int
	// budget, unless zero, is a size in bytes that the model took after it had refused a larger one.
	budget int
	// summaryTries counts the summaries that were of no use.
	summaryTries int
	trial        trial
	// refusal is the error that the trial is answering.
	refusal string
}

// isRepairing reports that the next request is part of the search for a repair.
func (a *asking) isRepairing() bool { return len(a.trial.tried) > 0 && a.retries == 0 }

func (n *node) applyModel(entry event.Data, at time.Time) {
	switch e := entry.(type) {
	case *event.ModelReplied:
		n.modelAnswered(e.Usage)
		n.keepRepair(e)
		n.applyReply(e, at)
	case *event.ModelFailed:
		n.applyModelFailed(e)
	case *event.ModelProbed:
		n.modelAnswered(e.Usage)
		n.turn.asking.trial.probe, n.turn.asking.trial.takesBare = "", true
	case *event.ReplyRejected:
		n.turn.corrections++
		n.say(agent.Message{Role: agent.RoleSystem, Content: e.Reason}, spokenKind)
	case *event.Summarized:
		n.modelAnswered(e.Usage)
		n.bindings = e.Bindings
		if e.Trial {
			n.turn.asking.trial.summary = e
		} else {
			n.keepSummary(e)
		}
	}
}

func (n *node) modelAnswered(usage agent.Usage) {
	n.spend(usage)
	t := n.turn
	n.lastError, t.retryAt, t.deferred = "", time.Time{}, false
	t.asking.retries = 0
}

// applyModelFailed sets up the request that an entry says comes next. An entry
// holds one decision, and each case below is one of them.
func (n *node) applyModelFailed(e *event.ModelFailed) {
	n.spend(e.Usage)
	t := n.turn
	n.lastError, t.retryAt, t.deferred = e.Error, e.RetryAt, e.Deferred
	a := &t.asking
	switch {
	case e.Fallback != "":
		*a = asking{fallback: e.Fallback, deferrals: a.deferrals, passedOutage: a.passedOutage || e.Cause == event.Unavailable}
	case e.Deferred && a.fallback != "":
		// Every model has failed. The next try begins with the first.
		*a = asking{deferrals: a.deferrals + 1}
	case e.Deferred:
		a.retries++
		a.deferrals++
	case e.Cause == event.SummaryCut:
		a.summaryTries++
	case e.Cause == event.SummaryRefused:
		a.summaryTries = mostSummaryTries
	case e.Probe != "" || e.HasRepair():
		if e.Budget != a.trial.repair.Budget {
			a.summaryTries = 0
		}
		a.refusal = e.Error
		a.trial.next(e)
	case e.DropImages && n.def != nil:
		n.conversation.rewrite((*history).withoutUnansweredImages)
	default:
		// The same request is made again.
		a.retries++
	}
}

// keepRepair ends the trial. The repair that got a reply holds from now on, for that model.
func (n *node) keepRepair(e *event.ModelReplied) {
	a := &n.turn.asking
	t, refusal := a.trial, a.refusal
	a.trial, a.refusal, a.deferrals = trial{}, "", 0
	reasoningWasCause := slices.Equal(e.Changes, []event.Change{event.NoReasoning})
	if own := n.conversation.of(e.Model); !reasoningWasCause && !own.takesNoReasoning() {
		own.reasoningRefusals = 0
	}
	if !e.HasRepair() {
		return
	}
	if t.summary != nil {
		n.keepSummary(t.summary)
	}
	a.budget = smallest(a.budget, t.ceiling)
	if n.def == nil {
		n.repairs = append(n.repairs, Repair{Turn: n.turns, Model: e.Model, Repair: e.Repair, Error: refusal})
		return
	}
	if n.def.model(e.Model) == nil {
		return
	}
	h := n.conversation.of(e.Model).changed(e.Changes)
	if e.Budget > 0 && h.size > e.Budget {
		h = h.holding(fit(h.items(), e.Budget))
	}
	if reasoningWasCause {
		h.reasoningRefusals++
	}
	n.conversation.replace(e.Model, h)
}

func (n *node) keepSummary(e *event.Summarized) {
	if !e.ByFallback {
		n.skip = e.Skip
	}
	switch {
	case n.def == nil:
	case e.ByFallback:
		n.conversation.replace(e.Model, n.conversation.of(e.Model).withSummary(e))
	default:
		n.conversation.summarize(e)
	}
}

func (n *node) applyReply(e *event.ModelReplied, at time.Time) {
	t := n.turn
	t.iteration++
	t.spent.uncounted = t.spent.uncounted || e.Usage.Total() == 0
	message := agent.Message{Role: agent.RoleAssistant, Content: e.Text, Opaque: e.Opaque, Truncated: e.Truncated}
	for i, made := range e.Calls {
		message.ToolCalls = append(message.ToolCalls, made.ToolCall)
		c := n.open(made.Call, made.Name, []byte(made.Arguments), at)
		c.providerID = made.ID
		c.cutOff = e.Truncated && i == len(e.Calls)-1
		if made.Name == runCode {
			c.script = &script{}
		}
		t.step = append(t.step, c)
	}
	t.numbered += len(e.Calls)
	t.unanswered = len(e.Calls)
	n.say(message, spokenKind)
	n.conversation.replied(e.Model, e.Usage.Total())
}
