package sqlite

import (
	"cmp"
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
		&d.LastError, (*blob)(&d.Body),
	}
}

// deliveryIsOpen is the condition of the index legion_deliveries_open.
const deliveryIsOpen = `status <> 'sent' AND status <> 'failed' AND status <> 'discarded'`

// selectQueue gives the open deliveries of the agent ?1 to the channel ?2.
const selectQueue = `SELECT n FROM legion_deliveries INDEXED BY legion_deliveries_open
	WHERE agent_id = ?1 AND channel = ?2 AND ` + deliveryIsOpen + ` ORDER BY n`

func (t *tx) addDelivery(agentID string, d store.NewDelivery) error {
	err := t.exec(`
		INSERT INTO legion_deliveries (agent_id, channel, id, body, status, due_at, created_at, updated_at, leads)
		VALUES (?1, ?2, ?3, ?4, 'pending', ?5, ?5, ?5, NOT EXISTS (`+selectQueue+`))`,
		agentID, d.Channel, d.ID[:], d.Body, micros(t.now))
	return asTaken(err, "delivery", d.ID.String())
}

// ClaimDeliveries implements [store.Outbox]. When there is nothing to take it only reads.
func (s *Store) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) ([]store.Delivery, error) {
	found, err := fetch(ctx, s, reading, func(t *tx) ([]candidate, error) { return t.claimable(c) })
	if len(found) == 0 {
		return nil, err
	}
	return fetch(ctx, s, writing, func(t *tx) ([]store.Delivery, error) {
		found, err := t.claimable(c)
		if err != nil {
			return nil, err
		}
		taken := make([]store.Delivery, len(found))
		for i, d := range found {
			args := []any{d.n, idOrNull(c.Process), micros(t.now)}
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

// candidate is a delivery that a claim may take.
type candidate struct{ dueAt, n int64 }

func (c *candidate) fields() []any { return []any{&c.dueAt, &c.n} }

// claimable returns the deliveries that c takes, in order.
func (t *tx) claimable(c store.DeliveryClaim) (all []candidate, err error) {
	for _, channel := range slices.Compact(slices.Sorted(slices.Values(c.Channels))) {
		query, args := claimableQuery(c, channel, t.now)
		found, err := collect(t, (*candidate).fields, query, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.dueAt, b.dueAt), cmp.Compare(a.n, b.n))
	})
	return all[:min(len(all), max(c.Limit, 0))], nil
}

func claimableQuery(claim store.DeliveryClaim, channel string, now time.Time) (query string, args []any) {
	var c conditions
	from := `legion_deliveries d INDEXED BY legion_deliveries_due`
	if claim.AgentIDs == nil {
		c.add(`leads AND channel = ?`, channel)
	} else {
		from = `legion_deliveries d NOT INDEXED`
		c.add(`n IN (SELECT (
			SELECT min(n) FROM legion_deliveries INDEXED BY legion_deliveries_open
			WHERE agent_id = value AND channel = ? AND `+deliveryIsOpen+`
		) FROM json_each(?))`, channel, array(claim.AgentIDs))
	}
	c.add(`due_at <= ?`, micros(now))
	c.add(`NOT EXISTS (
		SELECT 1 FROM legion_deliveries o INDEXED BY legion_deliveries_owned
		WHERE agent_id = d.agent_id AND channel = d.channel AND owner IS NOT NULL AND `+ownerIsLive+`
			AND (owner <> ? OR id IN (SELECT unhex(value, '-') FROM json_each(?))))`,
		claim.Process[:], array(claim.Working))
	query = `SELECT due_at, n FROM ` + from + c.where() + ` ORDER BY due_at, n` + limit
	return query, append(c.args, max(claim.Limit, 0))
}

// UpdateDelivery implements [store.Outbox].
func (s *Store) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	return s.transact(ctx, writing, func(t *tx) error {
		var version int64
		var agentID, channel string
		const selectDelivery = `SELECT revision, agent_id, channel FROM legion_deliveries WHERE id = ?`
		found, err := t.row(selectDelivery, []any{u.ID[:]}, &version, &agentID, &channel)
		switch {
		case err != nil:
			return err
		case !found:
			return store.ErrNotFound
		case version != u.Version:
			return store.ErrFenced
		}
		err = t.exec(`
			UPDATE legion_deliveries SET
				owner = NULL, revision = revision + 1, leads = leads AND ?1 NOT IN ('sent', 'failed', 'discarded'),
				status = ?1, due_at = ?2, attempts = ?3, last_error = ?4, updated_at = ?5
			WHERE id = ?6`,
			string(u.Status), micros(t.now.Add(u.Delay)), u.Attempts, []byte(u.LastError), micros(t.now), u.ID[:])
		if err != nil {
			return err
		}
		return t.chooseLeader(agentID, channel)
	})
}

// chooseLeader gives the lead to a queue's oldest delivery.
// The second had it, if an older one has just been opened again.
func (t *tx) chooseLeader(agentID, channel string) error {
	firstTwo, err := collect(t, func(n *int64) []any { return []any{n} }, selectQueue+` LIMIT 2`, agentID, channel)
	if err != nil {
		return err
	}
	for i, n := range firstTwo {
		err := t.exec(`UPDATE legion_deliveries SET leads = ?2 WHERE n = ?1 AND leads <> ?2`, n, i == 0)
		if err != nil {
			return err
		}
	}
	return nil
}

// selectOtherChannel has a row if a channel outside a list has open deliveries. It hops from each channel to the next.
const selectOtherChannel = `
	WITH RECURSIVE open (name) AS (
		SELECT min(channel) FROM legion_deliveries INDEXED BY legion_deliveries_due WHERE leads
		UNION ALL
		SELECT (
			SELECT min(channel) FROM legion_deliveries INDEXED BY legion_deliveries_due WHERE leads AND channel > name
		) FROM open WHERE name IS NOT NULL
	) SELECT 1 FROM open WHERE name NOT IN (SELECT value FROM json_each(?))`

// Deliveries implements [store.Outbox].
func (s *Store) Deliveries(ctx context.Context, f store.DeliveryFilter) ([]store.Delivery, error) {
	query, args := deliveriesQuery(f)
	return fetch(ctx, s, reading, func(t *tx) ([]store.Delivery, error) {
		if f.Open && len(f.ExceptChannels) > 0 {
			found, err := t.row(selectOtherChannel, []any{array(f.ExceptChannels)}, new(int))
			if !found {
				return nil, err
			}
		}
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
