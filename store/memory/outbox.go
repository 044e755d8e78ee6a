package memory

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// queue names the deliveries that go out one after another.
type queue struct{ agentID, channel string }

func queueOf(d *store.Delivery) queue { return queue{agentID: d.AgentID, channel: d.Channel} }

type outbox struct {
	// last is the N of the newest delivery.
	last int64
	byID map[uuid.UUID]*store.Delivery
	// byAgent holds all the deliveries of each root, oldest first.
	byAgent map[string][]*store.Delivery
	// open holds the open deliveries of each queue, oldest first.
	open   map[queue][]*store.Delivery
	failed map[uuid.UUID]struct{}
}

func newOutbox() outbox {
	return outbox{
		byID:    map[uuid.UUID]*store.Delivery{},
		byAgent: map[string][]*store.Delivery{},
		open:    map[queue][]*store.Delivery{},
		failed:  map[uuid.UUID]struct{}{},
	}
}

func (o *outbox) checkNew(deliveries []store.NewDelivery) error {
	added := map[uuid.UUID]bool{}
	for _, d := range deliveries {
		if o.byID[d.ID] != nil || added[d.ID] {
			return fmt.Errorf("add delivery %s: %w", d.ID, store.ErrExists)
		}
		added[d.ID] = true
	}
	return nil
}

func (o *outbox) add(agentID string, n store.NewDelivery, now time.Time) {
	o.last++
	n.Body = bytes.Clone(n.Body)
	d := &store.Delivery{NewDelivery: n, N: o.last, AgentID: agentID, DueAt: now, CreatedAt: now, UpdatedAt: now}
	o.byID[d.ID] = d
	o.byAgent[agentID] = append(o.byAgent[agentID], d)
	o.setStatus(d, store.DeliveryPending)
}

// setStatus keeps d in its queue for as long as it is open.
func (o *outbox) setStatus(d *store.Delivery, status store.DeliveryStatus) {
	d.Status = status
	if status == store.DeliveryFailed {
		o.failed[d.ID] = struct{}{}
	} else {
		delete(o.failed, d.ID)
	}
	q := queueOf(d)
	i, queued := slices.BinarySearchFunc(o.open[q], d, oldestFirst)
	open := isOpen(status)
	switch {
	case open && !queued:
		o.open[q] = slices.Insert(o.open[q], i, d)
	case !open && queued:
		o.open[q] = slices.Delete(o.open[q], i, i+1)
		if len(o.open[q]) == 0 {
			delete(o.open, q)
		}
	}
}

func isOpen(status store.DeliveryStatus) bool {
	return !isSentOrDiscarded(status) && status != store.DeliveryFailed
}

func isSentOrDiscarded(status store.DeliveryStatus) bool {
	return status == store.DeliverySent || status == store.DeliveryDiscarded
}

func (o *outbox) allSentOrDiscarded(agentID string) bool {
	return !slices.ContainsFunc(o.byAgent[agentID], func(d *store.Delivery) bool {
		return !isSentOrDiscarded(d.Status)
	})
}

func (o *outbox) removeAgent(agentID string) {
	for _, d := range o.byAgent[agentID] {
		delete(o.byID, d.ID)
		delete(o.failed, d.ID)
		delete(o.open, queueOf(d))
	}
	delete(o.byAgent, agentID)
}

func oldestFirst(a, b *store.Delivery) int { return cmp.Compare(a.N, b.N) }

func cloneDelivery(d *store.Delivery) store.Delivery {
	clone := *d
	clone.Body = bytes.Clone(d.Body)
	return clone
}

// ClaimDeliveries implements [store.Outbox].
func (s *Store) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) (claimed []store.Delivery, err error) {
	err = s.locked(ctx, func(now time.Time) error {
		for _, d := range window(s.claimable(c, now), 0, c.Limit) {
			if d.Status == store.DeliveryPending {
				d.Status = store.DeliveryStarted
				d.StartedAt = now
				d.Attempts++
			} else {
				d.Status = store.DeliveryUnknown
			}
			d.Version++
			d.Owner = c.Process
			d.UpdatedAt = now
			claimed = append(claimed, cloneDelivery(d))
		}
		return nil
	})
	return claimed, err
}

func (s *Store) claimable(c store.DeliveryClaim, now time.Time) (found []*store.Delivery) {
	isWorkedOn := func(d *store.Delivery) bool {
		answerWasLost := d.Owner == c.Process && !slices.Contains(c.Working, d.ID)
		return s.registered(d.Owner) && !answerWasLost
	}
	for q, open := range s.outbox.open {
		wantsAgent := c.AgentIDs == nil || slices.Contains(c.AgentIDs, q.agentID)
		if !wantsAgent || !slices.Contains(c.Channels, q.channel) {
			continue
		}
		if !open[0].DueAt.After(now) && !slices.ContainsFunc(open, isWorkedOn) {
			found = append(found, open[0])
		}
	}
	slices.SortFunc(found, oldestFirst)
	return found
}

// UpdateDelivery implements [store.Outbox].
func (s *Store) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	return s.locked(ctx, func(now time.Time) error {
		d := s.outbox.byID[u.ID]
		if d == nil {
			return store.ErrNotFound
		}
		if d.Version != u.Version {
			return store.ErrFenced
		}
		d.Version++
		d.Owner = uuid.Nil
		d.DueAt = now.Add(u.Delay)
		d.UpdatedAt = now
		d.Attempts = u.Attempts
		d.LastError = u.LastError
		s.outbox.setStatus(d, u.Status)
		return nil
	})
}

// Deliveries implements [store.Outbox].
func (s *Store) Deliveries(ctx context.Context, f store.DeliveryFilter) (page []store.Delivery, err error) {
	err = s.locked(ctx, func(time.Time) error {
		for _, d := range slices.Backward(s.outbox.candidates(f)) {
			if !deliveryMatches(d, f) {
				continue
			}
			page = append(page, cloneDelivery(d))
			if len(page) == f.Limit {
				break
			}
		}
		return nil
	})
	return page, err
}

// deliveryMatches checks every condition of f except ID.
func deliveryMatches(d *store.Delivery, f store.DeliveryFilter) bool {
	switch {
	case f.AgentID != "" && d.AgentID != f.AgentID:
		return false
	case f.Status != "" && d.Status != f.Status:
		return false
	case f.Erred && d.LastError == "":
		return false
	case f.Open && !isOpen(d.Status), slices.Contains(f.ExceptChannels, d.Channel):
		return false
	}
	return f.Before == 0 || d.N < f.Before
}

// candidates returns a list, oldest first, that holds every delivery that f selects. All of them meet f.ID.
func (o *outbox) candidates(f store.DeliveryFilter) []*store.Delivery {
	switch d := o.byID[f.ID]; {
	case f.ID != uuid.Nil && d == nil:
		return nil
	case f.ID != uuid.Nil:
		return []*store.Delivery{d}
	case f.AgentID != "":
		return o.byAgent[f.AgentID]
	case f.Open:
		open := slices.Concat(slices.Collect(maps.Values(o.open))...)
		slices.SortFunc(open, oldestFirst)
		return open
	}
	return slices.SortedFunc(maps.Values(o.byID), oldestFirst)
}
