package step

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// notify adds a delivery to the root's channel, if it has one.
func (r *Run) notify(what journal.Delivery) {
	root := r.root
	if root.def.DeliverTo == "" {
		return
	}
	// A sub-agent's wait moves only that agent's journal on, so that counts too.
	name := fmt.Appendf(nil, "%s %d", what.Type, root.seq)
	for _, p := range what.Pending {
		name = fmt.Appendf(name, " %s %d", p.ID, r.byID(p.AgentID).seq)
	}
	id := uuid.NewSHA1(root.uid, name)
	what.ID, what.AgentID, what.Turn = id.String(), root.id, root.turns
	what.Pending = append([]agent.Pending{}, what.Pending...)
	r.plan.Deliveries = append(r.plan.Deliveries, store.NewDelivery{ID: id, Channel: root.def.DeliverTo, Body: text.Marshal(what)})
}

// announce tells the channel of the new requests that are still open.
func (r *Run) announce() {
	var pending []agent.Pending
	for _, c := range r.announced {
		if c.wait != nil {
			pending = append(pending, c.pending())
		}
	}
	if r.announced = nil; pending != nil {
		r.notify(journal.Delivery{Type: journal.DeliveryWaiting, Pending: pending})
	}
}
