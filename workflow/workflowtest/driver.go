package workflowtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/replay"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

const (
	// mostEffects ends a workflow that goes round for ever and never waits.
	mostEffects = 1_000_000
	// The run is brought back at each rest and each repeated step until it has so many entries. From then on that is
	// done each time that they have doubled, or a loop would take time in the square of its length.
	entriesAlwaysReplayed = 200
	// A small map gives the same order seven times in eight, so one replay proves little. A workflow that has ended
	// is replayed up to mostReplays times, as long as that makes no more than mostReplayedCalls calls in all.
	mostReplays       = 50
	mostReplayedCalls = 2000
)

// driver does for a run what its actor and the store do.
type driver struct {
	t   testing.TB
	def *step.Definition
	run *step.Run
	now time.Time

	// stored holds each agent's head and whole journal, the root first, and byUID the same.
	stored []*store.Agent
	byUID  map[uuid.UUID]*store.Agent
	// entries counts those of all the journals.
	entries int
	// entriesAtLoad is what that was at the last load, and entriesAtReplay at the last replay for a repeated step.
	entriesAtLoad, entriesAtReplay int

	// queue holds the effects that are planned and have not been performed.
	queue   []step.Effect
	scripts map[step.Key]script

	// wakeAt is when the run next has something to do, or zero.
	wakeAt time.Time
	calls  []string
	// end is set once the workflow has ended.
	end *step.Reply
}

// post gives the run an item of its inbox, and runs it until it is at rest.
func (d *driver) post(s journal.Signal) error {
	s.At = d.now
	d.run.Signal(s)
	return d.pass(0)
}

// pass moves the clock from one wake-up time to the next, and leaves the run at rest with no script open.
func (d *driver) pass(duration time.Duration) error {
	defer d.forgetScripts()
	until := d.now.Add(duration)
	hadEnded := d.end != nil
	for {
		if err := d.runToRest(); err != nil {
			return err
		}
		if isDue(d.entries, d.entriesAtLoad) || (!d.wakesBy(until) && d.entries > d.entriesAtLoad) {
			if err := d.reload(); err != nil {
				return err
			}
		}
		if !d.wakesBy(until) {
			break
		}
		d.tick(d.wakeAt)
	}
	d.tick(until)
	if d.end != nil && !hadEnded {
		return d.replayEnded()
	}
	return nil
}

func (d *driver) tick(now time.Time) {
	d.now = now
	d.run.Tick(now)
}

func (d *driver) wakesBy(t time.Time) bool { return d.wakeAt.After(d.now) && !d.wakeAt.After(t) }

// isDue reports that a run with so many entries is to be brought back again, given how many it had the last time.
func isDue(entries, atLastTime int) bool {
	return entries > atLastTime && (entries < entriesAlwaysReplayed || entries >= 2*atLastTime)
}

// runToRest performs effects until none is left.
func (d *driver) runToRest() error {
	for range mostEffects {
		d.commit()
		if len(d.queue) == 0 {
			return d.checkNotHeld()
		}
		effect := d.queue[0]
		d.queue = d.queue[1:]
		result := d.perform(effect)
		d.run.Finish(result)
		d.replayIfNameRepeats(result.Workflow.Calls)
	}
	return fmt.Errorf("the workflow has taken %d steps without waiting for anything, and may never end", mostEffects)
}

// replayIfNameRepeats has a step that is named like an earlier one take its function from a replay, as it would after a
// crash. No replay can tell such steps apart, so only the effects can show that a loop's order has changed.
func (d *driver) replayIfNameRepeats(made []program.Call) {
	isRepeat := func(c program.Call) bool {
		isNew := c.Call == ""
		return isNew && c.Kind == event.KindStep && slices.Contains(d.calls, c.Tool)
	}
	isNothingInFlight := len(d.queue) == 0
	if isNothingInFlight && isDue(d.entries, d.entriesAtReplay) && slices.ContainsFunc(made, isRepeat) {
		d.forgetScripts()
		d.entriesAtReplay = d.entries
	}
}

func (d *driver) forgetScripts() {
	d.closeScripts()
	d.run.ForgetScripts()
}

func (d *driver) checkNotHeld() error {
	standing := d.run.Standing(0)
	if !standing.IsHeld {
		return nil
	}
	message := "the run cannot go on, and in production would wait for other code: " + standing.Reason
	if hasDiverged := strings.Contains(standing.Reason, "no longer fits the journal"); hasDiverged {
		message += "\n" + mustBeDeterministic
	}
	return inOwnWords(message)
}

// commit stores the next plan, and queues its effects.
func (d *driver) commit() {
	plan := d.run.Plan()
	for _, key := range d.run.Stops() {
		d.queue = slices.DeleteFunc(d.queue, func(e step.Effect) bool { return e.EffectKey() == key })
		d.closeScript(key)
	}
	for _, change := range plan.Changes {
		d.store(change)
	}
	for _, warning := range plan.Warnings {
		d.t.Logf("%s: %s: %s", warning.AgentID, warning.What, warning.Cause)
	}
	if len(plan.Ended) > 0 {
		d.end = &plan.Ended[0]
	}
	d.wakeAt = plan.WakeAt
	d.queue = append(d.queue, plan.Effects...)
}

func (d *driver) store(change store.Change) {
	if added := change.New; added != nil {
		head := store.Head{UID: change.UID, ID: added.ID, Name: added.Name, Parent: added.Parent}
		d.byUID[change.UID] = &store.Agent{Head: head}
		d.stored = append(d.stored, d.byUID[change.UID])
	}
	stored := d.byUID[change.UID]
	stored.Head.Checkpoint = change.Checkpoint
	stored.Entries = append(stored.Entries, change.Entries...)
	d.entries += len(change.Entries)
	for _, body := range change.Entries {
		entry, _, _ := journal.Decode(body) // It has just been encoded.
		if made, ok := entry.(*event.CallMade); ok && made.Kind != "" && !made.Kind.IsInstant() {
			d.calls = append(d.calls, made.Tool)
		}
	}
}

// reload loses all that is not stored, loads the run as another process would, and has its code replayed.
func (d *driver) reload() error {
	d.closeScripts()
	var loaded store.Loaded
	for _, stored := range d.stored {
		a := store.Agent{Head: stored.Head, Entries: stored.Entries[stored.Head.Skip:]}
		if a.Head.Parent == "" {
			loaded.Agent = a
		} else if a.Head.Execution != nil || a.Head.Status == store.Waiting {
			loaded.Descendants = append(loaded.Descendants, a)
		}
	}
	run, err := step.Load(d.def, loaded)
	if err != nil {
		return err
	}
	d.run = run
	d.entriesAtLoad = d.entries
	d.run.Tick(d.now)
	return d.runToRest()
}

const mustBeDeterministic = "A workflow's function must do the same each time that it is replayed. " +
	"Put I/O, the time, random numbers and the order of a map in a step, and let no step change its variables."

// replayEnded replays every workflow of a run that has ended. A load replays only what comes before a wait.
func (d *driver) replayEnded() error {
	times := min(max(mostReplayedCalls/max(len(d.calls), 1), 1), mostReplays)
	for _, stored := range d.stored {
		if !journal.IsWorkflow(stored.Head.Name) {
			continue
		}
		playback, err := step.Play(d.def.Find(stored.Head.Name), *stored)
		if err != nil {
			return err
		}
		for _, recorded := range slices.Repeat(playback.Workflows, times) {
			difference, err := replay.Workflow(context.Background(), recorded)
			if err != nil {
				return err
			}
			if difference != nil {
				return errDoesNotReplay(stored.Head.Name, difference)
			}
		}
	}
	return nil
}

func errDoesNotReplay(name string, difference *step.Difference) error {
	found := difference.Summary
	if len(difference.Recorded) > 0 && len(difference.Today) > 0 {
		const format = ": %.500s in place of %.500s"
		found += fmt.Sprintf(format, difference.Today[0].Arguments, difference.Recorded[0].Arguments)
	}
	return fmt.Errorf("%s does not replay: %s\n%s", journal.Describe(name), found, mustBeDeterministic)
}
