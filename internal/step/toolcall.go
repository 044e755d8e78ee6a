package step

import (
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/text"
)

// identify returns what c's effects read from their context.
func (r *Run) identify(c *call) agent.Call {
	return agent.Call{Key: c.idempotencyKey(), AgentID: c.node.id, RootID: r.root.id, Metadata: c.turn.metadata}
}

func (c *call) idempotencyKey() string { return c.node.uid.String() + "-" + c.id }

func (r *Run) startTool(c *call, t *tool) {
	n := c.node
	background := t.Background && n == r.root && !c.detached
	if !r.mayStart() || (!background && !n.tools.enter(c, n.def.MaxParallelCalls)) {
		return
	}
	if t.Guarantee == agent.GuaranteeAtMostOnce {
		r.emit(n, &journal.CallStarted{Call: c.id, Deadline: r.now.Add(t.Timeout)})
	}
	if background {
		r.emit(n, &journal.TaskStarted{Call: c.id, Tool: c.tool})
	}
	r.start(c, &RunTool{Key: c.key(), Tool: &t.Tool, Call: r.identify(c), Arguments: c.arguments, Deadline: c.deadline})
}

func (r *Run) toolFinished(c *call, result Result) {
	switch err := result.Err; {
	case err == nil:
		r.succeed(c, result.Output)
	case c.mayHaveRun() && !errors.Is(err, agent.ErrNotDone):
		if c.isTask {
			r.loseTask(c, err.Error())
		} else {
			r.doubt(c, err.Error())
		}
	default:
		r.fail(c, err.Error())
	}
}

func (r *Run) succeed(c *call, out agent.Output) {
	out, err := r.root.def.Limits.Clean(out)
	if err != nil {
		r.fail(c, err.Error())
		return
	}
	r.end(c, journal.CallEnded{Output: out})
}

// Clean makes the output of a call that succeeded fit to be stored.
func (l Limits) Clean(out agent.Output) (agent.Output, error) {
	size := len(out.Value)
	for _, image := range out.Images {
		size += len(image.Data) + len(image.URL)
	}
	for _, file := range out.Files {
		size += len(file.Data)
	}
	if size > l.ResultBytes {
		return agent.Output{}, fmt.Errorf("the call was carried out, but its result of %d bytes is over the limit of %d", size, l.ResultBytes)
	}
	value, err := text.JSON(out.Value, l.JSONDepth)
	if err != nil {
		return agent.Output{}, fmt.Errorf("the call was carried out, but its result cannot be used: %w", err)
	}
	files, err := media.Clean(out.Files)
	if err != nil {
		return agent.Output{}, fmt.Errorf("the call was carried out, but its result cannot be used: %w", err)
	}
	return agent.Output{Value: value, Images: out.Images, Files: files}, nil
}

// loseTask clears a background task, and tells the model. One with a marker stays, in doubt.
func (r *Run) loseTask(c *call, reason string) {
	r.stop(c)
	reason = errorText(reason)
	r.emit(c.node, &journal.TaskLost{Call: c.id, Reason: reason})
	r.emit(c.node, &journal.Notice{Text: fmt.Sprintf("Background task %s (%s) will have no result: %s. It may have been partly or wholly carried out.", c.id, c.tool, reason)})
	r.warn(c.node, "background task lost", fmt.Sprintf("%s (%s): %s", c.id, c.tool, reason))
	if !c.over {
		r.doubt(c, reason)
	}
}

func (r *Run) postReport(c *call) {
	if !c.posted && r.mayStart() {
		r.start(c, &PostReport{Key: c.key(), Name: r.root.name, IdempotencyKey: c.idempotencyKey(), Message: *c.report})
	}
}

// doubt has a call whose outcome is unknown wait for its reconciler or a person.
func (r *Run) doubt(c *call, reason string) {
	w := journal.WaitStarted{Kind: agent.WaitInDoubt, Reason: errorText(reason)}
	if c.node.reconciler(c) != nil {
		w.Until = r.now
	}
	r.startWait(c, w)
	r.warn(c.node, "call in doubt", fmt.Sprintf("%s (request %s): %s", c.tool, c.wait.Request, w.Reason))
}

// doubted reports whether a call of the tool is in doubt with no turn or
// snippet waiting for it. That bars the tool for the whole run, or a new
// sub-agent could repeat the call.
func (r *Run) doubted(tool string) bool {
	for _, n := range r.nodes {
		for _, c := range n.detached {
			if c.tool == tool && c.mayHaveRun() && !c.isTask {
				return true
			}
		}
	}
	return false
}

func (n *node) reconciler(c *call) *agent.Tool {
	if n.def == nil || n.def.tools[c.tool] == nil || n.def.tools[c.tool].Reconcile == nil {
		return nil
	}
	return &n.def.tools[c.tool].Tool
}

func (r *Run) askReconciler(c *call) {
	switch t := c.node.reconciler(c); {
	case t == nil:
		r.emit(c.node, &journal.Reconciled{Call: c.id, Status: agent.VerdictUnknown, Error: "the tool no longer has a reconciler"})
	case r.mayStart():
		r.start(c, &AskReconciler{Key: c.key(), Tool: t, Call: r.identify(c), Final: r.now.After(c.deadline)})
	}
}

// A reconciler that fails is asked again after 15 s, then twice as long each time.
const (
	firstRecheck = 15 * time.Second
	mostRechecks = 10
)

func (r *Run) reconciled(c *call, asked *AskReconciler, result Result) {
	const by = "reconciler"
	e := &journal.Reconciled{Call: c.id, Status: agent.VerdictUnknown}
	switch status := result.Verdict.Status; {
	case result.Err != nil:
		e.Error = errorText(result.Err.Error())
		r.warn(c.node, "reconciler failed", c.tool+": "+e.Error)
		if c.wait.checks < mostRechecks {
			e.Until = r.now.Add(firstRecheck << c.wait.checks)
		}
	case status == agent.VerdictDone:
		r.decide(c, journal.Settlement{Decision: journal.Done, Value: result.Verdict.Result, By: by})
		return
	case status == agent.VerdictNotDone && asked.Final && c.detached:
		r.decide(c, journal.Settlement{Decision: journal.Fail, By: by})
		return
	case status == agent.VerdictNotDone && asked.Final:
		r.decide(c, journal.Settlement{Decision: journal.Retry, By: by})
		return
	case !asked.Final:
		// The call may still be under way somewhere.
		e.Until = c.deadline.Add(time.Millisecond)
		if status == agent.VerdictNotDone {
			e.Status = status
		}
	}
	if c.wait.checks == 0 {
		r.announced = append(r.announced, c)
	}
	r.emit(c.node, e)
}

// lateResult settles a call in doubt with the outcome that its tool did report in the end.
func (r *Run) lateResult(late *journal.LateResult) {
	var c *call
	n := r.byID(late.AgentID)
	if n != nil {
		c = n.calls[late.Call]
	}
	switch {
	case c == nil || !c.mayHaveRun() || (c.running && !c.inDoubt()):
		if late.Error == "" {
			// If a person had it retried or failed, this is the only sign that they were wrong.
			r.plan.Warnings = append(r.plan.Warnings, Warning{late.AgentID, "a call took effect, but was settled before its result came", "call " + late.Call})
		}
	case late.Error == "":
		r.succeed(c, late.Output)
	case !late.Deadline.Equal(c.deadline):
	case late.CutShort && !c.detached:
		r.stop(c)
		r.emit(n, &journal.CallReset{Call: c.id})
	default:
		r.fail(c, late.Error)
	}
}

// brief shortens JSON for a line in a message to the model.
func brief(value []byte) string {
	const most = 200
	if len(value) <= most {
		return string(value)
	}
	return text.Prefix(string(value[:most+1]), most) + "…"
}
