package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Outbox holds what is to be sent to channels. Writes add to it.
type Outbox interface {
	// ClaimDeliveries takes deliveries to work on, oldest first.
	ClaimDeliveries(ctx context.Context, c DeliveryClaim) ([]Delivery, error)
	// UpdateDelivery changes a delivery that is still at Version, and raises
	// that. Otherwise it returns [ErrFenced], or [ErrNotFound].
	UpdateDelivery(ctx context.Context, u DeliveryUpdate) error
	// Deliveries lists deliveries, newest first.
	Deliveries(ctx context.Context, filter DeliveryFilter) ([]Delivery, error)
}

// DeliveryStatus is where a delivery stands.
type DeliveryStatus string

// The statuses of a delivery. It is open until it is sent, failed or discarded.
const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryStarted   DeliveryStatus = "send_attempt_started"
	DeliveryUnknown   DeliveryStatus = "unknown_after_send"
	DeliverySent      DeliveryStatus = "sent"
	DeliveryFailed    DeliveryStatus = "failed"
	DeliveryDiscarded DeliveryStatus = "discarded"
)

// NewDelivery is a delivery as a [Write] adds it.
type NewDelivery struct {
	ID      uuid.UUID
	Channel string
	Body    []byte
}

// Delivery is one item of the outbox.
type Delivery struct {
	NewDelivery
	// N rises with each delivery that is added.
	N int64
	// AgentID is the root whose write added it.
	AgentID string
	Status  DeliveryStatus
	// Version is raised by every claim and update.
	Version int64
	// Owner is the process that is working on it, or zero.
	Owner uuid.UUID
	// Attempts counts the times that it was marked started, and StartedAt is the last.
	Attempts  int
	StartedAt time.Time
	// DueAt is when it may next be claimed. It starts as CreatedAt.
	DueAt time.Time
	// LastError may hold any bytes.
	LastError            string
	CreatedAt, UpdatedAt time.Time
}

// DeliveryClaim takes up to Limit deliveries for Process. Of each agent and
// channel only the oldest open delivery can be taken, and only when it is due
// and none of that agent and channel has a live owner.
//
// A pending delivery becomes started: that is the marker, committed before the
// send. A started one, whose sender is gone, becomes unknown. An unknown one stays so.
// Its cost does not grow with the deliveries that are not open.
type DeliveryClaim struct {
	Process  uuid.UUID
	Channels []string
	// AgentIDs, unless nil, limits the claim to these roots.
	AgentIDs []string
	// Working lists the deliveries that Process is working on. Any other that it
	// owns, because an answer was lost, counts as having no live owner.
	Working []uuid.UUID
	Limit   int
}

// DeliveryUpdate sets a delivery's fields and clears its owner.
type DeliveryUpdate struct {
	ID      uuid.UUID
	Version int64
	Status  DeliveryStatus
	// Delay sets DueAt, from now.
	Delay     time.Duration
	Attempts  int
	LastError string
}

// DeliveryFilter selects deliveries that meet every condition that is set.
type DeliveryFilter struct {
	ID      uuid.UUID
	AgentID string
	Status  DeliveryStatus
	// Before continues from the last N of the previous page.
	Before int64
	// Limit bounds the page. Zero means no bound.
	Limit int
}
