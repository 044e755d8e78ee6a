package step

import (
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
)

// isUnfinishedTask reports that c is a background task that has no result yet.
func (c *call) isUnfinishedTask() bool { return c.isTask && c.report == nil && c.heldResult() == nil }

// taskInDoubt clears a background task that the rule for outcomes leaves in doubt, and tells the model.
func (r *Run) taskInDoubt(c *call, cause error) {
	r.clearTask(c, cause, c.guarantee() == agent.GuaranteeReadOnly)
}

// taskStopped clears a task that was cancelled, or whose process stopped. It is in doubt too,
// unless its tool is safe to repeat: then a repeat by the model keeps its key.
func (r *Run) taskStopped(c *call, cause error) { r.clearTask(c, cause, c.isRepeatable()) }

// clearTask journals that a task will have no result, and tells the model. If the task may have acted and is not
// repeatable, its call is put in doubt.
func (r *Run) clearTask(c *call, cause error, repeatable bool) {
	n := c.node
	const news = "Background task %s (%s) will have no result: %s. %s"
	fate := "It may have been partly or wholly carried out."
	if c.isQueuedTask && c.attempts.failed == 0 && !c.mayHaveRun() {
		fate = "It had not begun."
	}
	why := outcome.ForLog(cause)
	if r.meetsHook(c, event.HookResult) {
		// The cause may quote the tool.
		why = "it was stopped, or gave no certain answer"
	}
	r.stop(c)
	r.emit(n, &event.TaskLost{Call: c.id, Reason: errorText(cause.Error()), Repeatable: repeatable})
	r.emit(n, &event.Notice{Text: fmt.Sprintf(news, c.id, c.tool, why, fate)})
	r.warn(n, "background task lost", fmt.Sprintf("%s (%s): %s", c.id, c.tool, outcome.ForLog(cause)))
	if !c.over {
		r.putInDoubt(c, cause)
	}
}

// postReport has a task's result posted to the root's inbox, where it takes its turn like any message.
func (r *Run) postReport(c *call) {
	if !c.posted && r.mayStart() {
		// The post has the call's own key, since two tasks can share a kept key and each has a report.
		r.start(c, &PostReport{Key: c.key(), Name: r.root.name, IdempotencyKey: c.ownKey(), Message: *c.report})
	}
}
