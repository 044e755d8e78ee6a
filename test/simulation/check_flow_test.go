package simulation

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// The checks of workflows, signals and posted results. They go by what the steps showed to the record.

func (c *checker) flowsKeepThePromises() {
	for _, round := range c.scenario.rounds() {
		c.replaysLearnTheSame(round)
		c.factsAreTrue(round)
		c.failuresAreUndone(round)
	}
	for _, name := range c.scenario.signalNames() {
		if c.scenario.isRound(name) {
			c.signalsAreTakenOnceAndInOrder(name)
		}
	}
	c.flowsEndAsTheyRan()
	c.cancelledFlowsOnlyUndo()
	c.heldRunsStartNothing()
	c.signalsAreStored()
	c.postedResultsEndTheirCalls()
}

// factsOf returns the most that any step of a round has shown.
func (c *checker) factsOf(round string) (facts []fact) {
	for _, e := range c.began {
		if e.round == round && len(e.facts) > len(facts) {
			facts = e.facts
		}
	}
	return facts
}

// hasSucceeded reports that a workflow has learnt of a call's success.
func (c *checker) hasSucceeded(label string) bool {
	isSuccess := func(f fact) bool { return f.label == label && f.failure == "" }
	return slices.ContainsFunc(c.factsOf(callerOf(label)), isSuccess)
}

// firstOf returns the first of some effects that has a label, and reports whether there is one.
func firstOf(effects []effect, label string) (effect, bool) {
	i := slices.IndexFunc(effects, func(e effect) bool { return e.label == label })
	if i < 0 {
		return effect{}, false
	}
	return effects[i], true
}

func (c *checker) ran(round, kind string) bool {
	return slices.ContainsFunc(c.applied, func(e effect) bool { return e.label == round && e.kind == kind })
}

// outcomeOf says, by its steps, whether the workflow that begins with a round succeeded or was undone.
func (c *checker) outcomeOf(round string) (succeeded, undone bool) {
	switch {
	case c.ran(round, kindUndone):
		return false, true
	case c.scenario.endings[round] == startsAfresh:
		return c.outcomeOf(nextRound(round))
	default:
		return c.ran(round, kindClose), false
	}
}

func isSameFact(a, b fact) bool {
	return a.label == b.label && a.value == b.value && a.failure == b.failure && a.now.Equal(b.now)
}

// replaysLearnTheSame covers results, errors, the winners of races, the clock and ids.
func (c *checker) replaysLearnTheSame(round string) {
	all := c.factsOf(round)
	for _, e := range c.began {
		if e.round == round {
			c.require(slices.EqualFunc(e.facts, all[:len(e.facts)], isSameFact), 2,
				"the replays of %s differ: %s began with %v, and another step with %v", round, e.label, e.facts, all)
		}
	}
}

func (c *checker) factsAreTrue(round string) {
	for _, f := range c.factsOf(round) {
		tool := c.scenario.tools[f.label]
		switch {
		case f.label == round:
			// It is the random id.
		case f.failure != "":
			c.require(c.mayFailInFlow(f), 2, "%s failed: %s", f.label, f.failure)
		case f.value == timeIsUp:
			c.require(!f.now.Before(c.earliestEnd(f.label)), 5, "%s ended too soon, at %v", f.label, f.now)
		case tool == consent:
			c.require(c.approved[f.label] > 0, 3, "%s was passed, and nobody had approved it", f.label)
		case tool != "" && !takesSignal(tool):
			c.checkValue(f.label, f.value)
		}
	}
}

func (c *checker) mayFailInFlow(f fact) bool {
	// A workflow that has ended cancels its children.
	isChild := c.scenario.flowCallAbove(firstRound(callerOf(f.label))) != "" ||
		c.scenario.flowCallAbove(firstRound(strings.Fields(f.label)[0])) != ""
	wasCancelled := strings.HasSuffix(f.failure, "cancelled") || strings.HasSuffix(f.failure, "cancelled the call")
	_, failure, _ := strings.Cut(f.failure, ": ")
	return (isChild && wasCancelled) || c.mayFail(f.label, failure)
}

// earliestEnd returns when a sleep or a timeout is over at the soonest, by the workflow's clock before its group.
func (c *checker) earliestEnd(label string) time.Time {
	group := label[:len(label)-1]
	var before time.Time
	for _, f := range c.factsOf(callerOf(label)) {
		if f.label[:len(f.label)-1] == group {
			break
		}
		before = f.now
	}
	return before.Add(c.scenario.waits(label))
}

// failuresAreUndone demands that a round which failed or was cancelled has undone all that it did and nothing else,
// the last first, and only after its last effect. Any other round has undone nothing.
func (c *checker) failuresAreUndone(round string) {
	isUndone := c.ran(round, kindUndone)
	calls := slices.Concat(c.scenario.steps[round]...)
	var last effect
	for _, e := range c.applied {
		if callerOf(e.label) == round && !isUndo(e.label) && c.scenario.tools[undoOf(e.label)] != "" {
			last, _ = firstOf(c.applied, e.label)
		}
	}
	for _, made := range slices.Backward(calls) {
		if c.scenario.tools[undoOf(made.label)] == "" {
			continue
		}
		_, isDone := firstOf(c.applied, made.label)
		if made.tool == flow {
			isDone, _ = c.outcomeOf(made.label)
		}
		undo, hasUndo := firstOf(c.applied, undoOf(made.label))
		c.require(hasUndo || !isUndone || !isDone, 3, "%s took effect, and was not undone", made.label)
		c.require(!hasUndo || (isUndone && isDone), 3, "%s was undone without cause", made.label)
		if hasUndo {
			c.require(undo.tick > last.tick, 3, "%s came out of order, before %s", undo.label, last.label)
			last = undo
		}
	}
}

// signalsAreTakenOnceAndInOrder holds what the rounds of a workflow received against what was sent to it.
func (c *checker) signalsAreTakenOnceAndInOrder(name string) {
	sent := c.scenario.signalsFor(name)
	var taken []string
	for round := name; c.scenario.isRound(round); round = nextRound(round) {
		for _, f := range c.factsOf(round) {
			switch {
			case f.failure != "":
			case f.value == timeIsUp && len(taken) < len(sent):
				c.timerDidNotOvertake(f.label, sent[len(taken)])
			case f.value != timeIsUp && takesSignal(c.scenario.tools[f.label]):
				taken = append(taken, f.value)
			}
		}
	}
	c.require(len(taken) <= len(sent) && slices.Equal(taken, sent[:len(taken)]), 1,
		"%s was sent the signals %q, and took %q", name, sent, taken)

	ids := map[int64]bool{}
	isOwn := func(e entry) bool { return e.kind == "signal_received" && e.Name == name }
	for _, e := range c.find(rootOf(name), isOwn) {
		ids[e.ID] = true
	}
	spent := c.find(rootOf(name), func(e entry) bool { return e.kind == "signal_taken" && ids[e.ID] })
	c.require(len(spent) == len(taken), 1, "%d signals of %s are spent, and its code got %q", len(spent), name, taken)
}

// newsTime is how long the owner of a run may take to hear of a signal that another process has stored.
const newsTime = 1500 * time.Millisecond

// timerDidNotOvertake demands that a timeout, or a sleep that raced a wait, did not beat a signal that had come.
func (c *checker) timerDidNotOvertake(label, next string) {
	s := c.scenario
	isRivalOfSignal := s.tools[label] == waitSome
	for _, group := range s.steps[callerOf(label)] {
		if s.races[group[0].label] && slices.Contains(group, call{tool: nap, label: label}) {
			isRivalOfSignal = slices.ContainsFunc(group, func(rival call) bool { return takesSignal(rival.tool) })
		}
	}
	for _, sent := range c.signals {
		if isRivalOfSignal && sent.value == next {
			cameLate := sent.at.Add(newsTime).After(c.earliestEnd(label))
			c.require(cameLate, 1, "%s timed out, although %q had come", label, next)
		}
	}
}

// flowsEndAsTheyRan holds the end that each workflow's journal gives against its steps.
func (c *checker) flowsEndAsTheyRan() {
	for uid, journal := range c.journals {
		var input flowInput
		if len(journal) > 0 {
			_ = json.Unmarshal([]byte(journal[0].Content), &input) // That of an agent is not JSON.
		}
		if !c.scenario.isRound(input.Label) {
			continue
		}
		succeeded, undone := c.outcomeOf(input.Label)
		for _, e := range journal {
			if e.kind == "turn_ended" {
				c.require(succeeded == (e.Outcome == "replied") && undone != succeeded, 5,
					"%s of %s ended %s, but by its steps succeeded is %v and undone is %v",
					input.Label, c.roots[uid], e.Outcome, succeeded, undone)
			}
		}
	}
}

// cancelledFlowsOnlyUndo lets nothing of a workflow begin once its cancel is committed, but its
// compensations and the retries of calls that may have acted.
func (c *checker) cancelledFlowsOnlyUndo() {
	for _, w := range c.writes {
		for _, change := range w.Changes {
			isCancel := func(body []byte) bool { return parse(body).kind == "cancel_requested" }
			if !slices.ContainsFunc(change.Entries, isCancel) {
				continue
			}
			for _, e := range c.began {
				isOwn := strings.HasPrefix(e.key, change.UID.String())
				isRetry := deduplicates(e.kind) || e.kind == kindClose
				isCompensation := isUndo(e.label) || e.kind == kindUndone
				mayBegin := e.tick < w.tick || isCompensation || (isRetry && c.wasMarked(e, w.tick))
				c.require(!isOwn || mayBegin, 1, "%s began after its workflow was cancelled", e.label)
			}
		}
	}
}

// wasMarked reports that an attempt at an effect's call had been committed by a tick.
func (c *checker) wasMarked(e effect, tick int) bool {
	for _, w := range c.writes {
		for _, change := range w.Changes {
			for _, body := range change.Entries {
				stored := parse(body)
				if w.tick <= tick && stored.kind == "call_started" && e.key == change.UID.String()+"-"+stored.Call {
					return true
				}
			}
		}
	}
	return false
}

func (c *checker) heldRunsStartNothing() {
	bad := c.scenario.bad.round
	for _, e := range c.began {
		isOfBadRound := bad != "" && e.kind != kindModel && cmp.Or(e.round, callerOf(e.label)) == bad
		c.require(!isOfBadRound || !c.badProcesses[e.process], 2,
			"%s %s began in process %d, whose code does not fit", e.kind, e.label, e.process)
	}
	for _, w := range c.writes {
		for _, change := range w.Changes {
			for _, body := range change.Entries {
				if e := parse(body); e.kind == "workflow_held" {
					c.require(c.badProcesses[w.process], 5, "code that fits was held: %s", e.Reason)
					isLogged := c.logged("workflow held", "agent_id=")
					c.require(isLogged || c.stopped[w.process], 5, "a hold was not logged")
				}
			}
		}
	}
}

func (c *checker) signalsAreStored() {
	for _, sent := range c.signals {
		stored := c.find(rootOf(sent.name), func(e entry) bool {
			return e.kind == "signal_received" && e.Value == any(sent.value)
		})
		c.require(len(stored) == 1, 1, "the signal %q was accepted, and journaled %d times", sent.value, len(stored))
	}
}

// postedResultsEndTheirCalls allows one exception: an agent that is cancelled gives up a call that is safe to repeat.
func (c *checker) postedResultsEndTheirCalls() {
	for _, posted := range c.completions {
		ends := c.find(posted.root, func(e entry) bool {
			return e.kind == "call_ended" && e.Posted && e.Value == any(resultOf(posted.label))
		})
		wasTaken := len(ends) == 1
		isOfAgent := !c.scenario.isRound(callerOf(posted.label))
		mayBeGivenUp := posted.kind == keyedJob && isOfAgent && c.wasInterrupted(posted.root)
		c.require((wasTaken && posted.refusal == nil) || mayBeGivenUp, 1,
			"the result of %s was answered with %v, and taken is %v", posted.label, posted.refusal, wasTaken)
	}
}

// wasInterrupted reports that a cancel was sent to a root, or that one of its workflows has cancelled a call.
func (c *checker) wasInterrupted(root string) bool {
	isCancel := func(e entry) bool { return e.kind == "call_made" && e.Kind == "cancel" }
	return c.cancelled[root] || len(c.find(root, isCancel)) > 0
}
