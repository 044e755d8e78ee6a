package actors

import (
	"encoding/json"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// mostOpening bounds a message that is sent twice on the chance that its conversation is new.
const mostOpening = 16 << 10

// opening is the first plan of a new conversation, made ahead so that it can share the commit of its message.
type opening struct {
	state  *step.Run
	plan   step.Plan
	sentAt time.Time
}

// open plans the start of p's turn, unless the conversation is known to exist.
func (a *runActor) open(p *post, claims bool) *store.Opening {
	var m event.Message
	if !claims || p.Lane != store.Message || a.head.Epoch > 0 || len(p.Body) > mostOpening || json.Unmarshal(p.Body, &m) != nil {
		return nil
	}
	// A resend has the same plan, since the store may have taken that already.
	if p.opening == nil {
		state := step.New(a.host.Catalog.Get(p.Name), p.UID, p.ID)
		state.Tick(a.host.Now())
		state.Start(m)
		p.opening = &opening{state: state, plan: state.Plan()}
	}
	p.opening.sentAt = time.Now()
	first := p.opening.plan.Changes[0]
	return &store.Opening{Entry: first.Entries[0], Execution: first.Execution}
}

// openedBy reports that a root stands as p's opening left it. The answer to a resend does not say so itself.
func openedBy(p *post, root store.Head) bool {
	return p.opening != nil && root.UID == p.UID && root.Epoch == 1 && root.Writes == 0 && root.Seq == 1
}

// opened goes on as after the commit of the plan, which the post was.
func (a *runActor) opened(o *opening) {
	c := &commit{plan: o.plan, write: store.Write{Changes: o.plan.Changes}, sentAt: o.sentAt}
	// If a shutdown has begun since the plan was made, its model call does not start, and the run is loaded to be let go.
	if a.fresh = false; a.stage == serving {
		a.state, a.signalsRead = o.state, 0
		c.starts = a.flightsFor(o.plan)
	}
	a.follow(c)
}
