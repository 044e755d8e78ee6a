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
	open map[queue][]*store.Delivery
	// leaders holds the oldest open delivery of each queue, by channel, the longest due first.
	leaders map[string][]*store.Delivery
	// owned holds the deliveries of each queue that have an owner.
	owned  map[queue][]*store.Delivery
	failed map[uuid.UUID]struct{}
}

func newOutbox() outbox {
	return outbox{
		byID:    map[uuid.UUID]*store.Delivery{},
		byAgent: map[string][]*store.Delivery{},
		open:    map[queue][]*store.Delivery{},
		leaders: map[string][]*store.Delivery{},
		owned:   map[queue][]*store.Delivery{},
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
	o.changeQueue(queueOf(d), func() { o.setStatus(d, store.DeliveryPending) })
}

// changeQueue runs change, which changes deliveries of q, and brings the leaders up to date.
func (o *outbox) changeQueue(q queue, change func()) {
	leaders := o.leaders[q.channel]
	if open := o.open[q]; len(open) > 0 {
		i, _ := slices.BinarySearchFunc(leaders, open[0], longestDueFirst)
		leaders = without(leaders, i)
	}
	change()
	if open := o.open[q]; len(open) > 0 {
		i, _ := slices.BinarySearchFunc(leaders, open[0], longestDueFirst)
		leaders = slices.Insert(leaders, i, open[0])
	}
	setList(o.leaders, q.channel, leaders)
}

// without removes item i. It moves those before it, since deliveries mostly leave from the front.
func without(list []*store.Delivery, i int) []*store.Delivery {
	copy(list[1:], list[:i])
	list[0] = nil
	return list[1:]
}

// setList keeps no empty list.
func setList[K comparable](lists map[K][]*store.Delivery, key K, list []*store.Delivery) {
	if len(list) == 0 {
		delete(lists, key)
	} else {
		lists[key] = list
	}
}

func (o *outbox) setOwner(d *store.Delivery, owner uuid.UUID) {
	d.Owner = owner
	q := queueOf(d)
	owned := slices.DeleteFunc(o.owned[q], func(other *store.Delivery) bool { return other == d })
	if owner != uuid.Nil {
		owned = append(owned, d)
	}
	setList(o.owned, q, owned)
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
		setList(o.open, q, without(o.open[q], i))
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
		q := queueOf(d)
		delete(o.owned, q)
		o.changeQueue(q, func() { delete(o.open, q) })
	}
	delete(o.byAgent, agentID)
}

func oldestFirst(a, b *store.Delivery) int { return cmp.Compare(a.N, b.N) }

func longestDueFirst(a, b *store.Delivery) int {
	return cmp.Or(a.DueAt.Compare(b.DueAt), oldestFirst(a, b))
}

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
			s.outbox.setOwner(d, c.Process)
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
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(c.Channels))) {
		enough := len(found) + c.Limit
		for _, d := range s.outbox.leadersOf(channel, c.AgentIDs) {
			if len(found) >= enough || d.DueAt.After(now) {
				break
			}
			if !slices.ContainsFunc(s.outbox.owned[queueOf(d)], isWorkedOn) {
				found = append(found, d)
			}
		}
	}
	slices.SortFunc(found, longestDueFirst)
	return found
}

// leadersOf returns a channel's leaders, the longest due first. Nil agentIDs stand for all agents.
func (o *outbox) leadersOf(channel string, agentIDs []string) (leaders []*store.Delivery) {
	if agentIDs == nil {
		return o.leaders[channel]
	}
	for _, agentID := range agentIDs {
		if open := o.open[queue{agentID: agentID, channel: channel}]; len(open) > 0 {
			leaders = append(leaders, open[0])
		}
	}
	slices.SortFunc(leaders, longestDueFirst)
	return slices.Compact(leaders)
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
		s.outbox.setOwner(d, uuid.Nil)
		d.UpdatedAt = now
		d.Attempts = u.Attempts
		d.LastError = u.LastError
		s.outbox.changeQueue(queueOf(d), func() {
			d.DueAt = now.Add(u.Delay)
			s.outbox.setStatus(d, u.Status)
		})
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
		var open []*store.Delivery
		for channel, leaders := range o.leaders {
			if slices.Contains(f.ExceptChannels, channel) {
				continue
			}
			for _, leader := range leaders {
				open = append(open, o.open[queueOf(leader)]...)
			}
		}
		slices.SortFunc(open, oldestFirst)
		return open
	}
	return slices.SortedFunc(maps.Values(o.byID), oldestFirst)
}
