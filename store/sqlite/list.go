package sqlite

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// List implements [store.Store]. It takes no lock that a writer would wait for.
func (s *Store) List(ctx context.Context, f store.Filter) ([]store.Head, error) {
	return fetch(ctx, s, reading, func(t *tx) (heads []store.Head, err error) {
		query, args := listQuery(f, t.now)
		agents, err := collect(t, (*agent).fields, query, args...)
		for i := range agents {
			heads = append(heads, agents[i].Head)
		}
		return heads, err
	})
}

func listQuery(f store.Filter, now time.Time) (query string, args []any) {
	var c conditions
	c.addIf(len(f.IDs) > 0, `id IN (SELECT value FROM json_each(?))`, array(f.IDs))
	c.addIf(rootsOnly(f), `parent = ''`)
	c.addIf(f.Root != "", `root = ? AND parent <> ''`, f.Root)
	c.addIf(f.Lineage != 0, `lineage = ?`, f.Lineage)
	c.addIf(len(f.Names) > 0, `name IN (SELECT value FROM json_each(?))`, array(f.Names))
	c.addIf(f.Status != "", `status = ?`, string(f.Status))
	c.addIf(notIdle(f), `status <> 'idle'`) // SQLite cannot infer a partial index's condition.
	c.addIf(f.Search != "", `instr(lower(id), lower(?)) > 0`, f.Search)
	c.addIf(f.Owner != uuid.Nil, `owner = ?`, f.Owner[:])
	c.addIf(f.Unowned, `NOT `+ownerIsLive)
	c.addIf(f.Due, `wake_at <= ?`, micros(now))
	c.addIf(f.Awake, `(wake_at IS NULL OR wake_at <= ?)`, micros(now))
	c.addIf(f.Stalled, `uid IN (`+selectStalled+`)`, micros(now))
	c.addIf(f.HandedOver, `parent = '' AND status = 'running' AND owner IS NULL AND wake_at IS NULL`)
	c.addIf(f.Asking, `requests > 0`)
	c.addIf(!f.UpdatedBefore.IsZero(), `updated_at < ?`, micros(f.UpdatedBefore))

	if f.Tenant != nil {
		c.add(`tenant = ?`, *f.Tenant)
	}
	if f.User != nil {
		c.add(`user_name = ?`, *f.User)
	}
	from, uid := selectAgents+` INDEXED BY `+indexFor(f), `uid`
	wanted := tags.For(f)
	if len(wanted) > 0 && !f.Stalled && indexFor(f) == `legion_agents_uid` {
		// No other index narrows the list, so it follows that of a tag.
		from, uid = selectTagged, `tagged`
		c.add(`tag = ?`, wanted[0])
		wanted = wanted[1:]
	}
	for _, tag := range wanted {
		c.add(`EXISTS (SELECT 1 FROM legion_tags t WHERE t.tag = ? AND t.tagged = uid)`, tag)
	}

	comparison, direction := ` > `, ` ASC`
	if f.Newest {
		comparison, direction = ` < `, ` DESC`
	}
	order := ` ORDER BY ` + uid + direction
	switch {
	case f.ByWait:
		order = ` ORDER BY asking_since_ms` + direction + `, uid` + direction
		c.addIf(f.After != uuid.Nil, `(asking_since_ms, uid)`+comparison+`(?, ?)`, f.AfterSince, f.After[:])
	case f.ByDue:
		order = ` ORDER BY wake_at, uid`
		c.addIf(f.After != uuid.Nil, `(wake_at, uid) > (?, ?)`, f.AfterWake.UnixMicro(), f.After[:])
	default:
		c.addIf(f.After != uuid.Nil, uid+comparison+`?`, f.After[:])
	}
	return from + c.where() + order + limit, append(c.args, bound(f.Limit))
}

// indexFor picks the index, since the planner would rather read every agent in UID order than sort a few.
func indexFor(f store.Filter) string {
	switch {
	case len(f.IDs) > 0:
		return `legion_agents_id`
	case f.Root != "":
		return `legion_agents_root`
	case f.Lineage != 0:
		return `legion_agents_lineage`
	case f.Owner != uuid.Nil:
		return `legion_agents_owner`
	case f.Stalled && !f.ByDue:
		return `legion_agents_uid`
	case f.Due && f.Tenant != nil:
		return `legion_agents_tenant_wake`
	case f.Due:
		return `legion_agents_wake`
	case f.HandedOver:
		return `legion_agents_handed_over`
	case f.Asking:
		return `legion_agents_asking`
	case rootsOnly(f) && notIdle(f):
		return `legion_agents_status`
	}
	return `legion_agents_uid`
}

func rootsOnly(f store.Filter) bool {
	byIdentity := f.Tenant != nil || f.User != nil || len(f.Labels) > 0
	return byIdentity || f.Roots || f.Unowned || f.Awake || f.Due || f.Owner != uuid.Nil
}

func notIdle(f store.Filter) bool { return f.Status != "" && f.Status != store.Idle }

const (
	// selectStalled takes the time as its parameter.
	selectStalled = `
		SELECT uid FROM legion_agents INDEXED BY legion_agents_status
		WHERE parent = '' AND status <> 'idle' AND status = 'running' AND NOT ` + ownerIsLive + `
		UNION
		SELECT uid FROM legion_agents INDEXED BY legion_agents_wake WHERE wake_at <= ? AND NOT ` + ownerIsLive

	countRoots = `SELECT count(*) FROM legion_agents INDEXED BY legion_agents_status
		WHERE parent = '' AND status <> 'idle' AND status = `
	totalsQuery = `SELECT (` + countRoots + `'running'), (` + countRoots + `'waiting'), (` + countRoots + `'failed'),
		(SELECT count(*) FROM (` + selectStalled + `)),
		coalesce(sum(requests), 0), coalesce(sum(in_doubt), 0),
		(SELECT count(*) FROM legion_deliveries WHERE status = 'failed')
		FROM legion_agents INDEXED BY legion_agents_asking WHERE requests > 0`
)

// Totals implements [store.Store].
func (s *Store) Totals(ctx context.Context) (store.Totals, error) {
	return fetch(ctx, s, reading, func(t *tx) (n store.Totals, err error) {
		_, err = t.row(totalsQuery, []any{micros(t.now)},
			&n.Running, &n.Waiting, &n.Failed, &n.Stalled, &n.Needs.Requests, &n.Needs.InDoubt, &n.FailedDeliveries)
		return n, err
	})
}
