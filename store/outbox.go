package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Outbox holds the deliveries, which are what is to be sent to channels. A [Write] adds them.
type Outbox interface {
	// ClaimDeliveries takes deliveries for a process to work on, the longest due first: by DueAt, and then by N.
	ClaimDeliveries(ctx context.Context, c DeliveryClaim) ([]Delivery, error)
	// UpdateDelivery changes a delivery and raises its Version. It returns [ErrFenced] if the
	// delivery is no longer at the update's Version, and [ErrNotFound] if it is gone.
	UpdateDelivery(ctx context.Context, u DeliveryUpdate) error
	// Deliveries lists deliveries, newest first.
	Deliveries(ctx context.Context, filter DeliveryFilter) ([]Delivery, error)
}

// DeliveryStatus is where a delivery stands.
type DeliveryStatus string

// A delivery is open while it is pending, started or unknown.
const (
	// DeliveryPending means that it is to be sent when it is due.
	DeliveryPending DeliveryStatus = "pending"
	// DeliveryStarted means that a send has begun.
	DeliveryStarted DeliveryStatus = "send_attempt_started"
	// DeliveryUnknown means that a send may have arrived.
	DeliveryUnknown DeliveryStatus = "unknown_after_send"
	// DeliverySent means that it arrived.
	DeliverySent DeliveryStatus = "sent"
	// DeliveryFailed means that it is not sent again unless a person asks.
	DeliveryFailed DeliveryStatus = "failed"
	// DeliveryDiscarded means that a person gave it up.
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
	// N orders the deliveries: one that was added later has a higher N.
	N int64
	// AgentID is the root whose write added it.
	AgentID string
	Status  DeliveryStatus
	// Version is raised by every claim and update.
	Version int64
	// Owner is the process that is working on it, or zero.
	Owner uuid.UUID
	// Attempts is how often it was marked as started.
	Attempts int
	// StartedAt is when it was last marked as started.
	StartedAt time.Time
	// DueAt is when it may next be claimed. At first it equals CreatedAt.
	DueAt time.Time
	// LastError may hold any bytes, even NUL and invalid UTF-8.
	LastError string
	CreatedAt time.Time
	UpdatedAt time.Time
}

// DeliveryClaim makes Process the owner of up to Limit deliveries.
//
// The open deliveries of one agent to one channel form a queue, so that they go out in order.
// A claim can take only the oldest of a queue, and only if it is due and no delivery
// of that queue has a live owner.
//
// The claim changes the status. A pending delivery becomes started: that is the marker, which is
// committed before the send. A started one becomes unknown, since its sender is gone.
// An unknown one stays unknown.
//
// Adding, claiming and updating a delivery must each cost the same however many others are stored: whether
// those are closed, due, not yet due, behind the oldest of their queue, or for other channels.
type DeliveryClaim struct {
	Process  uuid.UUID
	Channels []string
	// AgentIDs, unless nil, limits the claim to these roots.
	AgentIDs []string
	// Working lists the deliveries that Process knows it is working on. It can own others, if the
	// answer to an earlier claim was lost. Those count as having no live owner.
	Working []uuid.UUID
	Limit   int
}

// DeliveryUpdate sets a delivery's fields and clears its owner.
type DeliveryUpdate struct {
	ID      uuid.UUID
	Version int64
	Status  DeliveryStatus
	// Delay is how long from now the delivery is next due.
	Delay     time.Duration
	Attempts  int
	LastError string
}

// DeliveryFilter selects deliveries that meet every condition that is set.
type DeliveryFilter struct {
	ID      uuid.UUID
	AgentID string
	Status  DeliveryStatus
	// Open selects the deliveries that are open. It must not get slower as the others pile up.
	Open bool
	// Erred selects those that have a LastError.
	Erred bool
	// ExceptChannels leaves out the deliveries to these channels. Together with Open, it must
	// not get slower as their deliveries pile up, as long as no other channel has an open one.
	ExceptChannels []string
	// Before selects deliveries with a lower N. Set it to the last N of the previous page.
	Before int64
	// Limit bounds the page. Zero means no bound.
	Limit int
}
