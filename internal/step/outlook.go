package step

import (
	"fmt"
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
)

// Outlook says what the definitions that a run was loaded with would do to it. Each sentence is listed once.
type Outlook struct {
	// Losses are the open calls and sub-agents that could not go on.
	Losses []string
	// Changes are the ways in which the open turns would go on under other instructions, models or tools.
	Changes []string
	// Workflows are the open ones. Whether one could go on shows only when its code is replayed.
	Workflows []OpenWorkflow
}

// OpenWorkflow is a workflow of a run that has not ended.
type OpenWorkflow struct {
	*RecordedWorkflow
	// Prefix begins a sentence about it. It is empty for the root.
	Prefix string
}

// Outlook looks at a run that was just loaded, with a definition. The run is of no further use.
func (r *Run) Outlook() (o Outlook) {
	add := func(list *[]string, n *node, sentence string) {
		sentence = r.prefixOf(n) + sentence
		if !slices.Contains(*list, sentence) {
			*list = append(*list, sentence)
		}
	}
	for _, n := range r.nodes {
		if n.def == nil {
			add(&o.Losses, r.root, DescribeChild(n.name)+" is not defined")
			continue
		}
		if n.workflow() != nil {
			recorded := n.recordWorkflow(nil)
			recorded.isOutlook = true
			o.Workflows = append(o.Workflows, OpenWorkflow{RecordedWorkflow: recorded, Prefix: r.prefixOf(n)})
		}
		for _, c := range inOrder(n.calls) {
			if loss := c.loss(); loss != "" {
				add(&o.Losses, n, loss)
			}
		}
		for _, hook := range n.lostHooks() {
			add(&o.Losses, n, fmt.Sprintf("the open turn began with %s, which is no longer defined", hook.Describe()))
		}
		if n.turn != nil && n.recorded != nil {
			for _, change := range n.asRecorded(n.turn.prepared, n.recorded).record.Changes(n.recorded) {
				add(&o.Changes, n, change)
			}
		}
	}
	return o
}

// lostHooks returns those that n's open turn began with, and that its definition lacks.
func (n *node) lostHooks() []event.Hook {
	if n.turn == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.turn.hooks), n.def.has)
}

func (r *Run) prefixOf(n *node) string {
	if n == r.root {
		return ""
	}
	return "in " + DescribeChild(n.name) + ", "
}

// DescribeChild is [journal.Describe] for a descendant, as in "the sub-agent helper".
func DescribeChild(stored string) string {
	if journal.IsWorkflow(stored) {
		return journal.Describe(stored)
	}
	return "the sub-agent " + stored
}

// loss says why an open call could not go on under its agent's definition. It returns "" if it could.
func (c *call) loss() string {
	hasResult := c.report != nil || c.heldResult() != nil
	if needsNoTool := c.node.isWorkflow() || c.isSleep || c.childID != "" || hasResult; needsNoTool {
		return ""
	}
	_, err := c.node.check(c)
	switch {
	case err != nil && c.wait != nil && c.wait.Kind == agent.WaitSignal:
		return fmt.Sprintf("it waits for the signal %q, which is no longer listed, and no other will do", c.wait.Signal)
	case err != nil && c.script != nil:
		return "a snippet is open, and code mode is off"
	case c.script != nil:
		return c.snippetLoss()
	case c.definition() == nil:
		return fmt.Sprintf("a call of %.64q is open, and there is no such tool or alias", c.tool)
	case err != nil:
		return fmt.Sprintf("a call of %.64q is open, and its model would be told: %v", c.tool, err)
	case c.awaitsRetry() && c.mayHaveRun() && !c.isRepeatable():
		return fmt.Sprintf("a call of %.64q waits to be retried, and the tool is no longer safe to repeat", c.tool)
	default:
		return ""
	}
}

// snippetLoss names a tool that the open snippet c may yet call, and that its agent no longer has under any name.
func (c *call) snippetLoss() string {
	if c.madeUnder == nil {
		return ""
	}
	isDefined := func(name string) bool { return c.node.def.tools[name] != nil }
	for _, t := range c.madeUnder.Tools {
		if !isDefined(t.Name) && !slices.ContainsFunc(t.Aliases, isDefined) {
			return fmt.Sprintf("a snippet is open that may call %q, and there is no such tool or alias", t.Name)
		}
	}
	return ""
}
