package step

import (
	"cmp"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
)

// doubt has a call whose outcome is unknown wait for its reconciler or a person.
func (r *Run) doubt(c *call, cause error) { r.doubtWith(c, cause, c.remedy()) }

func (r *Run) doubtWith(c *call, cause error, remedy string) {
	reason, logged := errorText(cause.Error()), outcome.ForLog(cause)
	if remedy != "" {
		reason, logged = reason+"\n"+remedy, logged+". "+remedy
	}
	w := event.WaitStarted{Kind: agent.WaitInDoubt, Reason: reason}
	if c.reconciler() != nil {
		w.Until = r.now
	}
	r.startWait(c, w)
	r.warn(c.node, "call in doubt", fmt.Sprintf("%s (request %s): %s", c.tool, c.wait.Request, logged))
}

const stateAGuarantee = "The tool states no guarantee. If it is safe to repeat, declare it read_only or at_least_once"

// remedy says what would spare a person from looking c up, if anything would.
func (c *call) remedy() string {
	isAwaited := !c.detached && c.isWanted()
	switch {
	case c.statesNothing() && isAwaited:
		return stateAGuarantee + ", and resume."
	case c.statesNothing():
		return stateAGuarantee + "."
	case c.isRepeatable() && isAwaited:
		return "The tool is safe to repeat: resume tries it again under the same key."
	default:
		return ""
	}
}

func (c *call) statesNothing() bool { return c.definition() != nil && c.guarantee() == "" }

// doubted reports whether a call of the tool was left in doubt by its turn or snippet, and has
// no outcome yet. That bars the tool for the whole run, or a new sub-agent could repeat the call.
func (r *Run) doubted(tool string) bool {
	for _, n := range r.nodes {
		for _, c := range n.detached {
			if c.tool == tool && !c.isTask {
				return true
			}
		}
	}
	return false
}

// announceSettled tells the root's model what became of such a call.
func (r *Run) announceSettled(c *call, e event.CallEnded) {
	news := fmt.Sprintf("The earlier call of %s with %s, whose outcome was unknown, is settled: %s. %s",
		c.tool, briefArguments(c.arguments), fateWords[c.fate], asToolOutput(r.root.resultText(e.Output, e.Error)))
	r.emit(r.root, &event.Notice{Text: news, Settled: c.records(), MadeAt: c.madeAt})
	if c.fate == event.FateDone {
		// The tool is no longer barred, so a reply written without this news could repeat the call.
		r.stopThinking(r.root)
	}
}

// reconsider is what a resume does to a call in doubt.
func (r *Run) reconsider(c *call) {
	switch {
	case c.isRepeatable() && !c.detached:
		r.resend(c, "resume")
	case c.guarantee() == agent.GuaranteeReadOnly:
		// Nobody waits for its result, and it can have changed nothing.
		r.decide(c, journal.Settlement{Decision: event.Fail, By: "resume", Reason: "the tool is read-only"})
	case c.reconciler() != nil:
		c.node.schedule(c, r.now)
	}
}

// reconciler returns c's tool if that has a reconciler, and otherwise nil.
func (c *call) reconciler() *agent.Tool {
	if t := c.definition(); t != nil && t.Reconcile != nil {
		return &t.Tool
	}
	return nil
}

func (r *Run) askReconciler(c *call) {
	switch t := c.reconciler(); {
	case t == nil:
		r.emit(c.node, &event.Reconciled{Call: c.id, Status: agent.VerdictUnknown, Error: "the tool no longer has a reconciler"})
	case r.mayStart():
		r.start(c, &AskReconciler{Key: c.key(), Tool: t, Call: r.identify(c), Final: r.now.After(c.attempts.deadline)})
	}
}

// A reconciler that fails is asked again after 15 s, then twice as long each time.
const (
	firstRecheck = 15 * time.Second
	mostRechecks = 10
)

// mostReruns is how often a reconciler's "not done" has a call run again. After
// that the model is told, since a tool that always fails would go round for ever.
const mostReruns = 5

func (r *Run) reconciled(c *call, asked *AskReconciler, result Result) {
	const by = "reconciler"
	e := &event.Reconciled{Call: c.id, Status: agent.VerdictUnknown}
	switch status := result.Verdict.Status; {
	case result.Err != nil:
		e.Error = errorText(result.Err.Error())
		r.warn(c.node, "reconciler failed", c.tool+": "+outcome.ForLog(result.Err))
		if c.wait.checks < mostRechecks {
			e.Until = r.now.Add(firstRecheck << c.wait.checks)
		}
	case status == agent.VerdictDone:
		r.decide(c, journal.Settlement{Decision: event.Done, Value: result.Verdict.Result, By: by})
		return
	case status == agent.VerdictNotDone && asked.Final && c.detached:
		r.decide(c, journal.Settlement{Decision: event.Fail, By: by})
		return
	case status == agent.VerdictNotDone && asked.Final && c.attempts.reruns >= mostReruns:
		r.decide(c, journal.Settlement{Decision: event.Fail, By: by, Reason: c.wait.Reason})
		return
	case status == agent.VerdictNotDone && asked.Final:
		r.decide(c, journal.Settlement{Decision: event.Retry, By: by})
		return
	case !asked.Final:
		// The call may still be under way somewhere.
		e.Until = c.attempts.deadline.Add(time.Millisecond)
		if status == agent.VerdictNotDone {
			e.Status = status
		}
	}
	if c.wait.checks == 0 {
		r.announced = append(r.announced, c)
	}
	r.emit(c.node, e)
}

// lateResult settles a call with the outcome that one of its attempts did report in the end.
func (r *Run) lateResult(late *journal.LateResult) {
	var c *call
	n := r.byID(late.AgentID)
	if n != nil {
		c = n.calls[late.Call]
	}
	tookEffect := late.Error == "" || late.Outcome == outcome.Done
	switch {
	case c == nil || !c.mayHaveRun() || (c.running && !c.inDoubt() && !late.Repeatable):
		if tookEffect && !late.Repeatable {
			// If a person had it retried or failed, this is the only sign that they were wrong.
			r.plan.Warnings = append(r.plan.Warnings, Warning{late.AgentID, "a call took effect, but was settled before its result came", "call " + late.Call})
		}
	case late.Error == "":
		r.succeed(c, late.Output)
	case tookEffect:
		r.failAs(c, outcome.Done, late.Error)
	case c.attempts.unanswered || !late.Deadline.Equal(c.attempts.deadline):
		// Proof that one attempt did nothing says nothing of another.
	case late.CutShort && !c.detached:
		r.stop(c)
		r.emit(n, &event.CallReset{Call: c.id})
	default:
		r.failAs(c, cmp.Or(late.Outcome, outcome.NotDone), late.Error)
	}
}
