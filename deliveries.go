package legion

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/store"
)

// DeliveryStatus is where a delivery stands.
type DeliveryStatus = store.DeliveryStatus

const (
	// DeliveryPending means that it is to be sent, now or at its next retry.
	DeliveryPending = store.DeliveryPending
	// DeliveryStarted means that a send has begun.
	DeliveryStarted = store.DeliveryStarted
	// DeliveryUnknown means that it may have arrived, and that is being found out.
	DeliveryUnknown = store.DeliveryUnknown
	// DeliverySent means that it arrived.
	DeliverySent = store.DeliverySent
	// DeliveryFailed means that only [Runtime.RetryDelivery] sends it again.
	DeliveryFailed = store.DeliveryFailed
	// DeliveryDiscarded means that a person gave it up.
	DeliveryDiscarded = store.DeliveryDiscarded
)

// Delivery is an item of the outbox.
type Delivery struct {
	ID      string `json:"id"`
	AgentID string `json:"agent_id"`
	// Agent is the name of that root's definition.
	Agent     string         `json:"agent,omitempty"`
	Channel   string         `json:"channel"`
	Status    DeliveryStatus `json:"status"`
	Attempts  int            `json:"attempts"`
	LastError string         `json:"last_error,omitempty"`
	// Stalled says why an open delivery is not being sent, if no live process has its channel.
	Stalled string `json:"stalled,omitempty"`
	// DueAt is when a pending delivery is next tried.
	DueAt   time.Time        `json:"due_at,omitzero"`
	Message delivery.Message `json:"message"`
	// Unreadable, unless empty, says why what is stored of Message cannot be read.
	Unreadable string    `json:"unreadable,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
}

// DeliveryFilter selects the deliveries that meet every condition that is set.
// Cursor and Limit are as in [Filter].
type DeliveryFilter struct {
	ID, AgentID string
	Status      DeliveryStatus
	// Stalled selects those that have [Delivery.Stalled].
	Stalled bool
	// Retrying selects those that are still to be sent, although an attempt has failed.
	Retrying bool
	Cursor   string
	Limit    int
}

var deliveryStatuses = []DeliveryStatus{
	DeliveryPending, DeliveryStarted, DeliveryUnknown, DeliverySent, DeliveryFailed, DeliveryDiscarded,
}

// Deliveries returns a page of the outbox.
func (rt *Runtime) Deliveries(ctx context.Context, f DeliveryFilter) (Page[Delivery], error) {
	page := Page[Delivery]{Items: []Delivery{}}
	stalls := rt.newStallFinder()
	stored, more, err := rt.deliveries(ctx, f)
	if err != nil {
		return page, err
	}
	if more {
		page.Next = strconv.FormatInt(stored[len(stored)-1].N, 10)
	}
	names, err := rt.agentNames(ctx, stored)
	if err != nil {
		return page, err
	}
	for _, s := range stored {
		d := deliveryOf(s, names[s.AgentID])
		if d.Stalled, err = stalls.whyNotSent(ctx, s); err != nil {
			return page, err
		}
		page.Items = append(page.Items, d)
	}
	return page, nil
}

func deliveryOf(s store.Delivery, agentName string) Delivery {
	d := Delivery{
		ID:        s.ID.String(),
		AgentID:   s.AgentID,
		Agent:     agentName,
		Channel:   s.Channel,
		Status:    s.Status,
		Attempts:  s.Attempts,
		LastError: s.LastError,
		CreatedAt: s.CreatedAt.UTC(),
		UpdatedAt: s.UpdatedAt.UTC(),
	}
	if err := json.Unmarshal(s.Body, &d.Message); err != nil {
		d.Unreadable = err.Error()
	}
	if s.Status == DeliveryPending {
		d.DueAt = s.DueAt.UTC()
	}
	return d
}

// agentNames returns, by id, the names of the definitions of the roots that some deliveries come from.
func (rt *Runtime) agentNames(ctx context.Context, deliveries []store.Delivery) (map[string]string, error) {
	names := map[string]string{}
	for _, d := range deliveries {
		names[d.AgentID] = ""
	}
	if len(names) == 0 {
		return names, nil
	}
	heads, err := rt.settings.Store.List(ctx, store.Filter{IDs: slices.Collect(maps.Keys(names))})
	if err != nil {
		return nil, actors.Unavailable(ctx, err)
	}
	for _, head := range heads {
		names[head.ID] = head.Name
	}
	return names, nil
}

// deliveries returns a page as it is stored, and whether another follows.
func (rt *Runtime) deliveries(ctx context.Context, f DeliveryFilter) (page []store.Delivery, more bool, err error) {
	filter, err := f.forStore()
	if err != nil {
		return nil, false, err
	}
	s, err := rt.store()
	if err != nil || !storedIDCharacters(f.AgentID) {
		return nil, false, err
	}
	if f.Stalled {
		roster, err := actors.ReadRoster(ctx, s)
		if err != nil {
			return nil, false, err
		}
		filter.Open = true
		filter.ExceptChannels = roster.Channels()
	}
	if page, err = s.Deliveries(ctx, filter); err != nil {
		return nil, false, actors.Unavailable(ctx, err)
	}
	size := filter.Limit - 1
	return page[:min(len(page), size)], len(page) > size, nil
}

// forStore asks for one delivery more than the page holds, to learn whether another page follows.
func (f DeliveryFilter) forStore() (store.DeliveryFilter, error) {
	size, err := pageSize(f.Limit)
	filter := store.DeliveryFilter{AgentID: f.AgentID, Status: f.Status, Limit: size + 1}
	filter.Open = f.Retrying
	filter.Erred = f.Retrying
	if err != nil {
		return filter, err
	}
	if f.Status != "" && !slices.Contains(deliveryStatuses, filter.Status) {
		return filter, refuse(ErrInvalid, "status %.40q is not one of %q", f.Status, deliveryStatuses)
	}
	if f.ID != "" {
		filter.ID, err = uuid.Parse(f.ID)
		if err != nil || filter.ID == uuid.Nil {
			return filter, errNoDelivery(f.ID)
		}
	}
	if f.Cursor != "" {
		filter.Before, err = strconv.ParseInt(f.Cursor, 10, 64)
		if err != nil || filter.Before < 1 {
			return filter, errCursor(f.Cursor)
		}
	}
	return filter, nil
}

func errNoDelivery(id string) error {
	return refuse(ErrNotFound, "there is no delivery with id %.64q in this store", id)
}

// DeliveryOption adds to a retry or a discard.
type DeliveryOption func(*deliveryMove)

// OnlyAsOf has a retry or a discard refuse with [ErrSettled] if the delivery has changed since it had
// this [Delivery.UpdatedAt]. Give it what the person saw, so that they do not undo what another has just done.
func OnlyAsOf(updatedAt time.Time) DeliveryOption {
	return func(m *deliveryMove) { m.asOf = updatedAt }
}

// RetryDelivery has a failed or discarded delivery sent again, with the same id,
// and returns once that is stored. If its outcome was unknown, it may then arrive
// twice. One that waits for its next retry is sent now. Any other delivery gets [ErrSettled].
func (rt *Runtime) RetryDelivery(ctx context.Context, id string, options ...DeliveryOption) error {
	return rt.moveDelivery(ctx, id, options, deliveryMove{
		from: [2]DeliveryStatus{DeliveryFailed, DeliveryDiscarded},
		to:   DeliveryPending,
		verb: "retried",
	})
}

// DiscardDelivery gives up a failed or pending delivery, which stays listed as
// discarded. Any other delivery gets [ErrSettled].
func (rt *Runtime) DiscardDelivery(ctx context.Context, id string, options ...DeliveryOption) error {
	return rt.moveDelivery(ctx, id, options, deliveryMove{
		from: [2]DeliveryStatus{DeliveryFailed, DeliveryPending},
		to:   DeliveryDiscarded,
		verb: "discarded",
	})
}

// deliveryMove is a change of status that a person may ask for.
type deliveryMove struct {
	from [2]DeliveryStatus
	to   DeliveryStatus
	// verb names the change in a refusal.
	verb string
	// asOf, unless zero, is when the delivery must last have changed.
	asOf time.Time
}

func (rt *Runtime) moveDelivery(ctx context.Context, id string, options []DeliveryOption, move deliveryMove) error {
	for _, apply := range options {
		apply(&move)
	}
	found, _, err := rt.deliveries(ctx, DeliveryFilter{ID: id, Limit: 1})
	if err != nil {
		return err
	}
	if id == "" || len(found) == 0 {
		return errNoDelivery(id)
	}
	d := found[0]
	if !move.asOf.IsZero() && !move.asOf.Equal(d.UpdatedAt) {
		return refuse(ErrSettled, "delivery %s has changed, and is now %s: it was not %s", id, d.Status, move.verb)
	}
	host, err := rt.host(ctx)
	if err != nil {
		return err
	}
	awaitsRetry := d.Status == DeliveryPending && d.Attempts > 0 && d.DueAt.After(host.Now())
	if !slices.Contains(move.from[:], d.Status) && !awaitsRetry {
		return refuse(ErrSettled, "delivery %s is %s, and only a %s or %s one can be %s",
			id, d.Status, move.from[0], move.from[1], move.verb)
	}
	update := store.DeliveryUpdate{ID: d.ID, Version: d.Version, Status: move.to, LastError: d.LastError}
	// A retry counts its attempts from zero, so that its delays start short again.
	if move.to != DeliveryPending {
		update.Attempts = d.Attempts
	}
	switch err := host.Store.UpdateDelivery(ctx, update); {
	case errors.Is(err, store.ErrFenced):
		return refuse(ErrSettled, "delivery %s has just changed: look at it again", id)
	case errors.Is(err, store.ErrNotFound):
		return errNoDelivery(id)
	case err != nil:
		return actors.Unavailable(ctx, err)
	}
	rt.ownStore().outbox.Added(d.AgentID)
	return nil
}
