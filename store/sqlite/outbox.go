package sqlite

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

const deliveryColumns = `n, id, agent_id, channel, status, revision, owner, attempts,
	started_at, due_at, created_at, updated_at, coalesce(last_error, ''), body`

func deliveryFields(d *store.Delivery) []any {
	return []any{
		&d.N, &d.ID, &d.AgentID, &d.Channel, (*string)(&d.Status), &d.Version, &d.Owner, &d.Attempts,
		(*stamp)(&d.StartedAt), (*stamp)(&d.DueAt), (*stamp)(&d.CreatedAt), (*stamp)(&d.UpdatedAt),
		&d.LastError, &d.Body,
	}
}

func (t *tx) addDelivery(agentID string, d store.NewDelivery) error {
	err := t.exec(`
		INSERT INTO legion_deliveries (id, agent_id, channel, body, status, due_at, created_at, updated_at)
		VALUES (?1, ?2, ?3, ?4, 'pending', ?5, ?5, ?5)`, d.ID[:], agentID, d.Channel, d.Body, micros(t.now))
	return asTaken(err, "delivery", d.ID.String())
}

// ClaimDeliveries implements [store.Outbox]. When there is nothing to take it only reads.
func (s *Store) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) ([]store.Delivery, error) {
	found, err := fetch(ctx, s, reading, func(t *tx) ([]int64, error) { return t.claimable(c) })
	if len(found) == 0 {
		return nil, err
	}
	return fetch(ctx, s, writing, func(t *tx) ([]store.Delivery, error) {
		found, err := t.claimable(c)
		if err != nil {
			return nil, err
		}
		taken := make([]store.Delivery, len(found))
		for i, n := range found {
			args := []any{n, idOrNull(c.Process), micros(t.now)}
			if _, err := t.row(takeDelivery, args, deliveryFields(&taken[i])...); err != nil {
				return nil, err
			}
		}
		return taken, nil
	})
}

const takeDelivery = `
	UPDATE legion_deliveries SET
		owner = ?2, updated_at = ?3, revision = revision + 1,
		status = iif(status = 'pending', 'send_attempt_started', 'unknown_after_send'),
		attempts = attempts + (status = 'pending'),
		started_at = iif(status = 'pending', ?3, started_at)
	WHERE n = ?1 RETURNING ` + deliveryColumns

// claimable returns the numbers of the deliveries that c may take.
func (t *tx) claimable(c store.DeliveryClaim) ([]int64, error) {
	query, args := claimableQuery(c, t.now)
	return collect(t, func(n *int64) []any { return []any{n} }, query, args...)
}

// deliveryIsOpen is the condition of the index legion_deliveries_open.
const deliveryIsOpen = `status <> 'sent' AND status <> 'failed' AND status <> 'discarded'`

func claimableQuery(claim store.DeliveryClaim, now time.Time) (query string, args []any) {
	var c conditions
	c.add(deliveryIsOpen)
	c.add(`channel IN (SELECT value FROM json_each(?))`, array(claim.Channels))
	c.addIf(claim.AgentIDs != nil, `agent_id IN (SELECT value FROM json_each(?))`, array(claim.AgentIDs))
	// The inner query has a row for each queue. Beside a lone min(), SQLite takes
	// due_at from the row that has the minimum, which is the queue's oldest delivery.
	query = `
		SELECT oldest FROM (
			SELECT min(n) AS oldest, due_at, sum(
				` + ownerIsLive + ` AND (owner <> ? OR id IN (SELECT unhex(value, '-') FROM json_each(?)))
			) AS worked_on
			FROM legion_deliveries INDEXED BY legion_deliveries_open` + c.where() + ` GROUP BY agent_id, channel
		) WHERE worked_on = 0 AND due_at <= ? ORDER BY oldest` + limit
	return query, slices.Concat(
		[]any{claim.Process[:], array(claim.Working)},
		c.args,
		[]any{micros(now), max(claim.Limit, 0)},
	)
}

// UpdateDelivery implements [store.Outbox].
func (s *Store) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	return s.transact(ctx, writing, func(t *tx) error {
		var version int64
		found, err := t.row(`SELECT revision FROM legion_deliveries WHERE id = ?`, []any{u.ID[:]}, &version)
		switch {
		case err != nil:
			return err
		case !found:
			return store.ErrNotFound
		case version != u.Version:
			return store.ErrFenced
		}
		return t.exec(`
			UPDATE legion_deliveries SET
				owner = NULL, revision = revision + 1,
				status = ?, due_at = ?, attempts = ?, last_error = ?, updated_at = ?
			WHERE id = ?`,
			string(u.Status), micros(t.now.Add(u.Delay)), u.Attempts, []byte(u.LastError), micros(t.now), u.ID[:])
	})
}

// Deliveries implements [store.Outbox].
func (s *Store) Deliveries(ctx context.Context, f store.DeliveryFilter) ([]store.Delivery, error) {
	query, args := deliveriesQuery(f)
	return fetch(ctx, s, reading, func(t *tx) ([]store.Delivery, error) {
		return collect(t, deliveryFields, query, args...)
	})
}

func deliveriesQuery(f store.DeliveryFilter) (query string, args []any) {
	var c conditions
	c.addIf(f.ID != uuid.Nil, `id = ?`, f.ID[:])
	c.addIf(f.AgentID != "", `agent_id = ?`, f.AgentID)
	c.addIf(f.Status != "", `status = ?`, string(f.Status))
	c.addIf(f.Open, deliveryIsOpen)
	c.addIf(f.Erred, `length(last_error) > 0`)
	c.addIf(len(f.ExceptChannels) > 0, `channel NOT IN (SELECT value FROM json_each(?))`, array(f.ExceptChannels))
	c.addIf(f.Before != 0, `n < ?`, f.Before)
	from := ` FROM legion_deliveries`
	switch {
	case f.ID != uuid.Nil:
		// The planner finds that index by itself.
	case f.Open:
		from += ` INDEXED BY legion_deliveries_open`
	case f.AgentID != "":
		from += ` INDEXED BY legion_deliveries_agent`
	}
	query = `SELECT ` + deliveryColumns + from + c.where() + ` ORDER BY n DESC` + limit
	return query, append(c.args, bound(f.Limit))
}
