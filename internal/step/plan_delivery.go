package step

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// addDelivery plans a delivery to the root's channel, if it has one.
func (r *Run) addDelivery(delivery journal.Delivery) {
	root := r.root
	if root.def.DeliverTo == "" {
		return
	}
	id := r.deliveryID(delivery)
	delivery.ID = id.String()
	delivery.AgentID = root.id
	delivery.Turn = root.lastTurn
	if delivery.Pending == nil {
		delivery.Pending = []agent.Pending{} // It is stored as [], not as null.
	}
	stored := store.NewDelivery{ID: id, Channel: root.def.DeliverTo, Body: text.Marshal(delivery)}
	r.plan.Deliveries = append(r.plan.Deliveries, stored)
}

// deliveryID derives an id from how far the journals have come. A sub-agent's request moves only that agent's
// journal on, so those count too.
func (r *Run) deliveryID(delivery journal.Delivery) uuid.UUID {
	name := fmt.Appendf(nil, "%s %d", delivery.Type, r.root.seq)
	for _, p := range delivery.Pending {
		name = fmt.Appendf(name, " %s %d", p.ID, r.byID(p.AgentID).seq)
	}
	return uuid.NewSHA1(r.root.uid, name)
}

// deliverNewRequests tells the channel, in one delivery, of the new requests that are still open.
func (r *Run) deliverNewRequests() {
	var pending []agent.Pending
	for _, c := range r.newRequests {
		if c.wait != nil {
			pending = append(pending, c.pending())
		}
	}
	r.newRequests = nil
	if pending != nil {
		r.addDelivery(journal.Delivery{Type: journal.DeliveryWaiting, Pending: pending})
	}
}
