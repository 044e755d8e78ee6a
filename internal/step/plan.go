package step

import (
	"bytes"
	"slices"
	"time"

	"github.com/legion-go/legion/store"
)

// Plan is what a run has decided since the last plan. Changes and Deliveries
// are committed in one write; only then do Effects start.
type Plan struct {
	// Changes has the root first, with the status that it has if it is let go.
	Changes []store.Change
	// IDs names the agent of each change.
	IDs        []string
	Deliveries []store.NewDelivery
	// Changed reports that there is something to commit.
	Changed bool
	// Progress reports that a result is among the entries.
	Progress bool
	// Tokens were spent for Caller.
	Caller string
	Tokens int64

	Effects []Effect

	// Ended lists the root's turns that ended or failed.
	Ended []Reply
	// Resting reports that the open turn cannot go on by itself, or none is open.
	// Keep reports that the run has work in flight or near, and should stay owned.
	Resting, Keep bool
	// WakeAt is the next time at which the run has something to do, or zero.
	WakeAt time.Time
	Needs  store.Needs

	Warnings []Warning
	Tally    Tally
	Closed   []Closed
}

// Warning is an outcome that is not ok, for the log.
type Warning struct {
	AgentID, What, Cause string
}

func (r *Run) warn(n *node, what, cause string) {
	r.plan.Warnings = append(r.plan.Warnings, Warning{n.id, what, cause})
}

// Plan makes every decision that is due, and hands them over. Take [Run.Stops]
// next: a new effect may have the key of one that is given up.
func (r *Run) Plan() Plan {
	r.advance()
	r.announce()
	r.setPaces()
	p := r.plan
	r.plan = Plan{}
	for _, n := range r.nodes {
		change := store.Change{UID: n.uid, Checkpoint: r.checkpoint(n), Entries: n.entries}
		if n.isNew {
			change.New = &store.NewAgent{ID: n.id, Name: n.name, Parent: n.parent}
		}
		changed := len(n.entries) > 0 || !bytes.Equal(change.Execution, n.stored.Execution) || (n != r.root && change.Status != n.stored.Status)
		if changed || n == r.root {
			p.Changes, p.IDs = append(p.Changes, change), append(p.IDs, n.id)
		}
		p.Changed = p.Changed || changed
		p.WakeAt = earliest(p.WakeAt, r.wakeAt(n))
		p.Needs = store.Needs{Requests: p.Needs.Requests + n.needs.Requests, InDoubt: p.Needs.InDoubt + n.needs.InDoubt}
		n.entries, n.stored, n.isNew = nil, change.Checkpoint, false
	}
	p.Resting = r.root.pace != busy
	p.Keep = !p.Resting || r.root.tasks > 0
	r.nodes = slices.DeleteFunc(r.nodes, func(n *node) bool { return n != r.root && n.turn == nil && len(n.calls) == 0 })
	return p
}
