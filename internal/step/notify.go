package step

import (
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// Notification is the body of a delivery.
type Notification struct {
	ID      string          `json:"id"`
	Type    string          `json:"type"`
	AgentID string          `json:"agent_id"`
	Turn    int64           `json:"turn"`
	Result  json.RawMessage `json:"result"`
	Pending []Pending       `json:"pending"`
	Error   string          `json:"error,omitempty"`
}

// notify adds a delivery to the root's channel, if it has one.
func (r *Run) notify(what Notification) {
	root := r.root
	if root.def.DeliverTo == "" {
		return
	}
	// A sub-agent's wait moves only that agent's journal on, so requests count too.
	name := fmt.Appendf(nil, "%s %d", what.Type, root.seq)
	for _, p := range what.Pending {
		name = append(name, p.ID...)
	}
	id := uuid.NewSHA1(root.uid, name)
	what.ID, what.AgentID, what.Turn = id.String(), root.id, root.turns
	what.Pending = append([]Pending{}, what.Pending...)
	r.plan.Deliveries = append(r.plan.Deliveries, store.NewDelivery{ID: id, Channel: root.def.DeliverTo, Body: text.Marshal(what)})
}

// announce tells the channel of the new requests that are still open.
func (r *Run) announce() {
	var pending []Pending
	for _, c := range r.announced {
		if c.wait != nil {
			pending = append(pending, c.pending())
		}
	}
	if r.announced = nil; pending != nil {
		r.notify(Notification{Type: "waiting", Pending: pending})
	}
}
