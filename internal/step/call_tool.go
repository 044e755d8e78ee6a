package step

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// identify returns what c's effects read from their context.
func (r *Run) identify(c *call) agent.Call {
	return agent.Call{Key: c.idempotencyKey(), AgentID: c.node.id, RootID: r.root.id, Metadata: c.turn.metadata}
}

// definition returns c's tool, or nil if this process does not define it.
func (c *call) definition() *tool {
	if c.node.def == nil {
		return nil
	}
	return c.node.def.tools[c.tool]
}

// guarantee returns what c's tool states. A tool that is gone states nothing.
func (c *call) guarantee() agent.Guarantee {
	if t := c.definition(); t != nil {
		return t.Guarantee
	}
	return ""
}

// isRepeatable reports that c's tool has been declared safe to run again.
func (c *call) isRepeatable() bool {
	guarantee := c.guarantee()
	return guarantee == agent.GuaranteeReadOnly || guarantee == agent.GuaranteeAtLeastOnce
}

// startTool begins an attempt at c, once there is a place for it.
func (r *Run) startTool(c *call, t *tool) {
	n := c.node
	becomesTask := t.Background && n == r.root && !c.detached
	needsPlace := !becomesTask && !c.isTask
	if !r.mayStart() || (needsPlace && !n.tools.enter(c, n.def.MaxParallelCalls)) {
		return
	}
	var deadline time.Time
	if t.Guarantee != agent.GuaranteeReadOnly {
		deadline = r.now.Add(t.Timeout)
		r.emit(n, &event.CallStarted{Call: c.id, Deadline: deadline, Repeats: r.keyToKeep(c)})
	}
	if becomesTask {
		r.emit(n, &event.TaskStarted{Call: c.id, Tool: c.tool})
	}
	r.start(c, &RunTool{Key: c.key(), Tool: &t.Tool, Call: r.identify(c), Arguments: c.arguments, Deadline: deadline})
}

func (r *Run) toolFinished(c *call, result Result) {
	if result.Err != nil {
		r.attemptFailed(c, result.Err)
		return
	}
	r.succeed(c, result.Output)
}

func (r *Run) succeed(c *call, out agent.Output) {
	out, err := r.root.def.Limits.Clean(out)
	if err != nil {
		r.failAs(c, outcome.Done, err.Error())
		return
	}
	r.end(c, event.CallEnded{Output: out})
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
