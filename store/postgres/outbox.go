package postgres

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
)

// deliveryColumns is followed by the body.
const deliveryColumns = `id, channel, n, agent_id, status, version, owner, attempts,
	started_at, due_at, last_error, created_at, updated_at`

func scanDelivery(rows pgx.Rows) (d store.Delivery, err error) {
	err = rows.Scan(
		(*id)(&d.ID), &d.Channel, &d.N, &d.AgentID, (*string)(&d.Status), &d.Version, (*id)(&d.Owner), &d.Attempts,
		(*instant)(&d.StartedAt), &d.DueAt, (*rawText)(&d.LastError), &d.CreatedAt, &d.UpdatedAt, &d.Body)
	return d, err
}

// ClaimDeliveries implements [store.Outbox].
func (s *Store) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) ([]store.Delivery, error) {
	// The claim leaves the bodies out. A server that waits for a frozen process
	// to read a long answer has not committed, and would hold up every other claim.
	claimed, err := collect(ctx, s, statement{
		sql: `SELECT ` + deliveryColumns + `, NULL::bytea
			FROM {schema}.legion_v2_claim_deliveries($1, $2, $3, $4, nullif($5::bigint, 0)) ORDER BY due_at, n`,
		args:   []any{id(c.Process), onlyText(c.Channels), onlyText(c.AgentIDs), column(c.Working, toID), c.Limit},
		writes: true,
	}, scanDelivery)
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	return s.addBodies(ctx, claimed)
}

// addBodies reads the bodies of claimed deliveries. It drops those that were deleted in the meantime.
func (s *Store) addBodies(ctx context.Context, deliveries []store.Delivery) ([]store.Delivery, error) {
	bodies := map[uuid.UUID][]byte{}
	err := s.run(ctx, statement{
		sql:   `SELECT id, body FROM {schema}.legion_deliveries WHERE id = ANY ($1)`,
		args:  []any{column(deliveries, func(d store.Delivery) id { return id(d.ID) })},
		adHoc: true,
		row: func(rows pgx.Rows) error {
			var d store.NewDelivery
			err := rows.Scan((*id)(&d.ID), &d.Body)
			bodies[d.ID] = d.Body
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	for i, d := range deliveries {
		deliveries[i].Body = bodies[d.ID]
	}
	return slices.DeleteFunc(deliveries, func(d store.Delivery) bool { return d.Body == nil }), nil
}

// UpdateDelivery implements [store.Outbox].
func (s *Store) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	return s.perform(ctx, "legion_v2_update_delivery",
		id(u.ID), u.Version, string(u.Status), u.Delay, u.Attempts, []byte(u.LastError))
}

// otherChannelIsOpen is checked once, before any row is read. It hops from each channel to the next.
const otherChannelIsOpen = `EXISTS (
	WITH RECURSIVE open (channel) AS (
		SELECT min(channel) FROM {schema}.legion_deliveries WHERE leads
		UNION ALL
		SELECT (SELECT min(channel) FROM {schema}.legion_deliveries WHERE leads AND channel > open.channel)
		FROM open WHERE channel IS NOT NULL
	) SELECT FROM open WHERE channel <> ALL (?))`

// Deliveries implements [store.Outbox].
func (s *Store) Deliveries(ctx context.Context, f store.DeliveryFilter) ([]store.Delivery, error) {
	var q selection
	q.whereIf(f.ID != uuid.Nil, `id = ?`, id(f.ID))
	q.whereIf(f.AgentID != "", `agent_id = ?`, f.AgentID)
	q.whereIf(f.Status != "", `status = ?`, string(f.Status))
	q.whereIf(f.Open, `open_n IS NOT NULL`)
	q.whereIf(f.Erred, `length(last_error) > 0`)
	q.whereIf(len(f.ExceptChannels) > 0, `channel <> ALL (?)`, onlyText(f.ExceptChannels))
	q.whereIf(f.Open && len(f.ExceptChannels) > 0, otherChannelIsOpen, onlyText(f.ExceptChannels))
	q.whereIf(f.Before != 0, `n < ?`, f.Before)
	order := `n DESC`
	if f.Open {
		order = `open_n DESC` // It equals n, and only the index of open deliveries gives this order.
	}
	st := q.statement(`SELECT `+deliveryColumns+`, body FROM {schema}.legion_deliveries`, order, f.Limit)
	return collect(ctx, s, st, scanDelivery)
}
