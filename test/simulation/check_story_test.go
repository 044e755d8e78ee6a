package simulation

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/legion-go/legion/internal/account"
	"github.com/legion-go/legion/story"
)

// falseStory stands in a violation for the promise that an agent's story says what ran.
const falseStory = 0

// runs is how often stories say that something ran.
type runs struct {
	least, most int
	// firstAt is when the first attempt began.
	firstAt time.Time
}

func (r runs) with(step *story.Step) runs {
	least, most := account.Runs(step.Attempts)
	r.least += least
	r.most += most
	if r.firstAt.IsZero() && most > 0 {
		r.firstAt = step.Attempts[0].From
	}
	return r
}

// storiesAreTrue holds the stories against the record. What they say began did begin. Nothing took effect more often
// than they allow. And unless a process was lost, they leave nothing open: no step only may have run.
func (c *checker) storiesAreTrue() {
	models, tools := c.told()
	c.require(models.least <= c.modelCalls && c.modelCalls <= models.most, falseStory,
		"the model was called %d times, but the stories say %d to %d", c.modelCalls, models.least, models.most)

	c.require(c.lostProcess || models.most-models.least <= c.mayBeUnsure(), falseStory,
		"no process was lost, but the stories say that the model was called %d to %d times", models.least, models.most)

	began := map[string][]effect{}
	for _, e := range c.began {
		began[e.label] = append(began[e.label], e)
	}
	applied := map[string]int{}
	for _, e := range c.applied {
		applied[e.label]++
	}
	for label, tool := range c.scenario.tools {
		if tool == flow || tool == consent {
			continue // These have a label, and no effect of their own.
		}
		told := tools[label]
		mayWaitUnseen := c.mayWaitUnseen(label)
		c.require(told.least <= len(began[label])+c.mayBeStoppedUnseen(label) || mayWaitUnseen, falseStory,
			"%s began %d times, but the stories say at least %d", label, len(began[label]), told.least)
		c.require(applied[label] <= told.most, falseStory,
			"%s ran %d times, but the stories say at most %d", label, applied[label], told.most)
		c.require(c.lostProcess || told.least == told.most || c.mayBeLeftOpen(label), falseStory,
			"no process was lost, but the stories say that %s ran %d to %d times", label, told.least, told.most)

		if !c.hadFault && c.scenario.mishaps[label] == noMishap && len(began[label]) > 0 && !mayWaitUnseen {
			lag := began[label][0].at.Sub(told.firstAt)
			c.require(lag >= 0 && lag <= mostStartLag, falseStory, "%s began %v after its story says", label, lag)
		}
	}
}

// mayWaitUnseen reports a read-only call below a root, in a scenario that has many at once. It has no marker, so
// a story takes it for begun while it waits for one of the process's slots.
func (c *checker) mayWaitUnseen(label string) bool {
	return c.scenario.hasFlows() && c.scenario.tools[label] == look && callerOf(callerOf(label)) != ""
}

// mayBeStoppedUnseen counts the attempts that a story may take for begun, although a cancel came just before:
// between a workflow's read-only call and its plan, or between the marker of its agent's call and the tool's start.
func (c *checker) mayBeStoppedUnseen(label string) int {
	above := c.scenario.flowCallAbove(label)
	isUnsure := above != label || c.scenario.tools[label] == look
	if above != "" && isUnsure && !c.hasSucceeded(above) {
		return 1
	}
	return 0
}

// mayBeLeftOpen reports a call of which a story may only say that it may have run, although no process was lost.
// A posted result can end a repeat that has only just been marked. And a process that shuts down while
// a workflow is to be replayed, as after a cancel, leaves it to the next to journal the attempts that it cut short.
func (c *checker) mayBeLeftOpen(label string) bool {
	isOfFlow := c.scenario.isRound(callerOf(label))
	wasReplayedInShutdown := isOfFlow && len(c.stopped) > 0 && c.wasInterrupted(rootOf(label))
	return c.scenario.tools[label] == keyedJob || wasReplayedInShutdown
}

// mostStartLag has room for the commit that lets a step begin.
const mostStartLag = 10 * latency

// told sums up the stories: for all model calls, and for the calls of each label.
func (c *checker) told() (models runs, tools map[string]runs) {
	tools = map[string]runs{}
	for _, s := range c.stories {
		for _, item := range s.Items {
			step := item.Step
			if step == nil {
				continue
			}
			c.require(step.State.IsOver(), falseStory, "%s %s ends as %s", step.Name, step.Call, step.State)
			var arguments struct{ Label string }
			_ = json.Unmarshal([]byte(step.Arguments), &arguments)
			// A workflow's step has no arguments, and its name is its label.
			label := cmp.Or(arguments.Label, step.Name)
			if item.Kind == story.Model {
				models = models.with(step)
			} else {
				tools[label] = tools[label].with(step)
			}
		}
	}
	return models, tools
}

// mayBeUnsure counts the model calls that a story cannot be sure of, although no process was lost. Those are
// one that a notice may have stopped, and an agent's first after a handover, which reads as format version 1 does.
func (c *checker) mayBeUnsure() (count int) {
	for _, journal := range c.journals {
		hasReplied := false
		for _, e := range journal {
			hasReplied = hasReplied || e.kind == "model_replied"
			if e.kind == "notice" || (e.kind == "recovered" && !hasReplied) {
				count++
			}
		}
	}
	return count
}
