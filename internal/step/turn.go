package step

import (
	"errors"
	"fmt"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
)

// advanceTurn takes the next step of a turn whose calls all have results.
func (r *Run) advanceTurn(n *node) {
	t := n.turn
	switch overspent := n.checkSpending(); {
	case t.final != nil:
		r.endTurn(n, event.TurnEnded{Outcome: event.Replied, Result: t.final})
	case t.retryAt.After(r.now):
	case t.iteration >= n.def.MaxIterations:
		r.failTurn(n, fmt.Sprintf("no final reply within max_iterations (%d)", n.def.MaxIterations))
	case overspent != nil:
		r.failTurn(n, overspent.Error())
	case r.mayStart():
		t.thinking = true
		n.running++
		r.plan.Effects = append(r.plan.Effects, n.generate())
	}
}

// conclude ends the turn with a reply, or sends the model back to correct it.
func (r *Run) conclude(n *node, reply *event.ModelReplied) {
	result, err := n.def.resultOf(reply.Text)
	if reply.Truncated && n.def.output != nil {
		// What is left may be valid and still wrong, as 12 is for 1250.
		err = errors.New("cut off at the output limit")
	}
	switch {
	case err == nil:
		if reply.Truncated {
			r.warn(n, "reply cut off", "it reached the model's output limit")
		}
		r.endTurn(n, event.TurnEnded{Outcome: event.Replied, Result: result, Truncated: reply.Truncated})
	case n.turn.corrections >= n.def.MaxRetries:
		r.failTurn(n, fmt.Sprintf("the reply does not fit the output schema: it is %v", err))
	default:
		r.emit(n, &event.ReplyRejected{Reason: errorText(fmt.Sprintf("That reply is %v. Reply with only JSON that matches the schema.", err))})
	}
}

func (r *Run) failTurn(n *node, reason string) { r.stopTurn(n, &event.TurnFailed{Error: reason}) }

// stopTurn stops a root, for resume. A sub-agent's failure is its parent's to deal with.
func (r *Run) stopTurn(n *node, e *event.TurnFailed) {
	e.Turn, e.Error = n.turns, errorText(e.Error)
	r.warn(n, "turn failed", e.Error)
	if n != r.root {
		r.endTurn(n, event.TurnEnded{Outcome: event.Failed, Reason: e.Error})
		return
	}
	r.emit(n, e)
	r.plan.Ended = append(r.plan.Ended, Reply{Turn: n.turns, Outcome: event.Failed, Reason: e.Error, Usage: n.turn.usage})
	r.notify(journal.Delivery{Type: journal.DeliveryFailed, Error: e.Error})
}

// stopThinking gives up n's model call, if one is in flight.
func (r *Run) stopThinking(n *node) {
	if t := n.turn; t != nil && t.thinking {
		t.thinking = false
		n.running--
		r.stops = append(r.stops, Key{Agent: n.uid})
		// One that is only planned so far must not start either.
		r.plan.Effects = slices.DeleteFunc(r.plan.Effects, func(e Effect) bool { return e.EffectKey() == Key{Agent: n.uid} })
	}
}

// interrupt ends a turn from outside, with all that it has under way.
func (r *Run) interrupt(n *node, e event.TurnEnded) {
	r.stopThinking(n)
	// Youngest first, so that a snippet's calls end before it does.
	for _, c := range slices.Backward(inOrder(n.calls)) {
		if !c.detached {
			r.withdraw(c, "the turn was "+string(e.Outcome))
		}
	}
	r.endTurn(n, e)
}

// withdraw ends a call that has no result. One that may have run is left in
// doubt, unless its tool is safe to repeat: then the model is told that it may have.
func (r *Run) withdraw(c *call, why string) {
	switch child := c.child(); {
	case c.inDoubt():
	case c.mayHaveRun() && c.guarantee() == agent.GuaranteeAtLeastOnce:
		r.failAs(c, outcome.NoAnswer, "It may have taken effect: "+why+" while the call was under way.")
	case c.mayHaveRun() && c.guarantee() != agent.GuaranteeReadOnly:
		r.stop(c)
		remedy := ""
		if c.statesNothing() {
			// No resume would run it, since its turn is ending.
			remedy = stateAGuarantee + "."
		}
		r.doubtWith(c, outcome.Unanswered(why+" while the call was under way"), remedy)
	case child != nil:
		r.interrupt(child, event.TurnEnded{Outcome: event.Cancelled, Reason: why})
	case c.script != nil:
		r.end(c, event.CallEnded{Error: "stopped: " + why + c.script.account()})
	case c.running:
		r.failAs(c, outcome.NoAnswer, "stopped before it had a result: "+why)
	default:
		r.failAs(c, outcome.NotDone, "not run: "+why)
	}
}

func (r *Run) endTurn(n *node, e event.TurnEnded) {
	e.Turn = n.turns
	e.KeepBindings = len(n.bindings) > 0 && n.def != nil && n.def.Code != nil && n.def.Code.BindingScope == agent.ScopeConversation
	if n.turn != nil {
		e.Usage = n.turn.usage
	}
	r.emit(n, &e)
	if n != r.root {
		r.report(n, e)
		return
	}
	r.plan.Ended = append(r.plan.Ended, replyOf(&e))
	if e.Outcome == event.Replied {
		r.notify(journal.Delivery{Type: journal.DeliveryReply, Result: e.Result, Truncated: e.Truncated})
	}
}
