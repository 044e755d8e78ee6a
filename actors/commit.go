package actors

import (
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// commit is a write, with what follows once it is durable.
type commit struct {
	write store.Write
	plan  step.Plan
	// results are recorded in the write; starts are the effects that wait for it.
	results, starts []*flight
	sentAt          time.Time
	// aborts is set when the write fails the run from outside.
	aborts bool
}

// verify has a run prove, with a write, that it is still owned.
type verify struct{}

func (verify) handle(a *runActor) { a.mustWrite = a.owned }

// step has the run decide, and commits what it decided.
func (a *runActor) step() {
	h := a.host
	if wait := time.Until(a.earlyUntil); wait > 0 && a.early != nil {
		a.after(wait)
		return
	}
	a.early = nil
	a.state.Tick(h.Now())
	plan := a.state.Plan()
	a.takeStops()
	a.planned = !plan.Resting && plan.WakeAt.IsZero() && a.stage == serving

	c := &commit{plan: plan, results: a.recorded, starts: a.flightsFor(plan)}
	a.badge.update(func() { a.badge.subAgents = a.state.SubAgents() })
	release := !plan.Keep && !a.behind() && len(a.posts) == 0
	if a.stage != serving {
		release = len(a.flights) == 0
	}
	// An effect starts only after a write, since that is what proves ownership.
	needed := plan.Changed || release || len(c.starts) > 0 || a.mustWrite || len(plan.Warnings) > 0 ||
		a.seen != a.head.Counts || a.signalsRead != a.head.SignalsRead || (len(a.unstarted) > 0 && h.Leased(time.Now()))
	if !needed {
		a.recorded = nil
		a.wait(plan)
		return
	}
	c.write = a.writeFor(plan, release)
	c.write.SignalsRead = a.signalsRead
	if plan.Needs != a.head.Needs {
		c.write.Needs = &c.plan.Needs
	}
	if release && a.stage != serving {
		a.handOver(c)
	}
	c.starts = append(a.unstarted, c.starts...)
	a.sent, a.recorded, a.unstarted, a.mustWrite, a.fresh, a.resume = c, nil, nil, false, false, false
	a.send()
}

// wait is what follows a plan with nothing to write.
func (a *runActor) wait(plan step.Plan) {
	if plan.Resting {
		a.tellResting()
	}
	switch {
	case len(a.unstarted) > 0:
		a.after(fastPoll)
	case !plan.WakeAt.IsZero() && a.stage == serving:
		a.after(max(plan.WakeAt.Sub(a.host.Now()), time.Millisecond))
	}
}

func (a *runActor) writeFor(plan step.Plan, release bool) store.Write {
	// Coming to rest is progress, unless on a call in doubt: its reconciler may have it run, and kill, again.
	rests := release && !plan.Keep && plan.Needs.InDoubt == 0
	w := store.Write{Epoch: a.head.Epoch, N: a.head.Writes + 1, Changes: plan.Changes, Seen: a.head.Counts, SignalsRead: a.head.SignalsRead,
		Progress: plan.Progress || rests, Release: release,
		Deliveries: plan.Deliveries, Caller: plan.Caller, Tokens: plan.Tokens}
	if release {
		w.WakeAt = plan.WakeAt
	} else {
		w.Changes[0].Status = store.Running
	}
	return w
}

func (a *runActor) send() {
	a.sent.sentAt = time.Now()
	a.host.commits.add(a.sent.write, reply(a, (*runActor).committed))
}

func (a *runActor) committed(res store.Committed, err error) {
	if a.failed(err, res.Err) {
		return
	}
	c := a.sent
	switch {
	case errors.Is(res.Err, store.ErrFenced):
		a.lose(ErrElsewhere)
	case res.Err != nil && c.aborts:
		a.host.Log.Error("cannot mark a run as failed", "agent_id", a.id, "error", res.Err, "cause", a.doom)
		a.lose(res.Err)
	case res.Err != nil:
		a.doom = fmt.Errorf("the store refused a step: %w", res.Err)
		a.discard()
	default:
		a.sent = nil
		a.head.Checkpoint, a.head.Writes, a.head.SignalsRead = c.write.Changes[0].Checkpoint, c.write.N, c.write.SignalsRead
		if c.write.Needs != nil {
			a.head.Needs = *c.write.Needs
		}
		a.seen, a.owned = c.write.Seen, !c.write.Release
		a.learn(a.head.UID, res.Counts)
		a.follow(c)
	}
}

// follow does all that had to wait for a commit.
func (a *runActor) follow(c *commit) {
	h := a.host
	if c.write.Progress {
		a.failures = 0
		a.endTrial()
	}
	a.publish(c)
	if len(c.starts) > 0 && !h.Leased(c.sentAt) {
		// The process may have been taken for dead since the write, and the run taken over.
		a.unstarted = c.starts
	} else {
		for _, f := range c.starts {
			a.launch(f)
		}
	}
	a.tell(c)
	if !c.write.Release {
		return
	}
	a.discard()
	if a.doom = nil; a.state != nil {
		a.state.Park()
	}
	if due := c.write.WakeAt; a.seen != a.head.Counts || (!due.IsZero() && !due.After(h.Now())) {
		wake{a.head}.handle(a)
	}
	if a.stage != serving {
		h.handedOver.Store(true)
		a.dismissWatchers(ErrClosed)
	}
	a.dismissWatchers(ErrElsewhere)
}

// publish tells telemetry, the log, subscribers and the outbox of a commit.
func (a *runActor) publish(c *commit) {
	h := a.host
	h.Telemetry.Committed(a.head.Name, &c.plan)
	h.Telemetry.Leave(&a.spans, c.plan.Closed)
	for _, w := range c.plan.Warnings {
		h.Log.Warn(w.What, "agent_id", w.AgentID, "cause", w.Cause)
	}
	if c.aborts {
		h.Log.Error("turn failed", "agent_id", a.id, "cause", a.head.LastError)
	}
	for i, change := range c.write.Changes {
		id := c.plan.IDs[i]
		h.Changed(id)
		if h.OnEvent == nil {
			continue
		}
		for j, body := range change.Entries {
			if record, err := journal.Split(body); err == nil {
				h.OnEvent(Event{id, change.Seq - int64(len(change.Entries)-1-j), record})
			}
		}
	}
	if len(c.write.Deliveries) > 0 && h.OnDelivery != nil {
		h.OnDelivery(a.id)
	}
}
