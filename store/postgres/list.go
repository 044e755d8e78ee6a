package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// List implements [store.Store].
func (s *Store) List(ctx context.Context, f store.Filter) ([]store.Head, error) {
	var q selection
	q.whereIf(len(f.IDs) > 0, `id = ANY (?)`, onlyText(f.IDs))
	q.whereIf(rootsOnly(f), `parent = ''`)
	q.whereIf(f.Root != "", `root = ? AND parent <> ''`, f.Root)
	q.whereIf(f.Lineage != 0, `lineage = ?`, f.Lineage)
	q.whereIf(len(f.Names) > 0, `name = ANY (?)`, onlyText(f.Names))
	q.whereIf(f.Status != "", `status = ?`, string(f.Status))
	// In another collation, such as Turkish, the lower case of I is not i.
	q.whereIf(f.Search != "", `strpos(lower(id COLLATE "C"), ?) > 0`, strings.ToLower(f.Search))
	if f.Owner != uuid.Nil && f.Due {
		// Written like this, they fit only the index legion_agents_owner_due.
		q.where(`CASE WHEN wake_at IS NOT NULL THEN owner END = ?`, id(f.Owner))
		q.where(`coalesce(wake_at <= statement_timestamp(), false)`)
	} else {
		q.whereIf(f.Owner != uuid.Nil, `owner = ?`, id(f.Owner))
		q.whereIf(f.Due, wakeKey(f, `wake_at`)+` <= `+wakeKey(f, `statement_timestamp()`))
	}
	q.whereIf(f.Unowned, `NOT `+ownerLive)
	q.whereIf(f.Awake, `(wake_at > statement_timestamp()) IS NOT TRUE`)
	q.whereIf(f.Stalled, `uid = ANY (ARRAY(`+selectStalled+`))`)
	q.whereIf(f.HandedOver, `parent = '' AND status = 'running' AND owner IS NULL AND wake_at IS NULL`)
	q.whereIf(f.Asking, `requests > 0`)
	q.whereIf(!f.UpdatedBefore.IsZero(), `updated_at < ?`, instant(f.UpdatedBefore))

	// With stale statistics, the planner would walk the primary key to get the rows in order, and so read
	// every idle agent. Ordering by an expression rules that out, and leaves it the index of the filter.
	order, after := `uid`, `?`
	from := `{schema}.legion_agents head`
	wanted := tags.For(f)
	if hasIndex(f) {
		order, after = `uuid_send(uid)`, `uuid_send(?)`
	} else if len(wanted) > 0 {
		// No other index narrows the list, so it follows that of a tag.
		from, order = taggedAgents, `tagged`
		q.where(`tag = ?`, wanted[0])
		wanted = wanted[1:]
	}
	q.whereBelongs(f, wanted)
	comparison, direction := ` > `, ` ASC`
	if f.Newest {
		comparison, direction = ` < `, ` DESC`
	}
	switch {
	case f.ByWait:
		follows := `(asking_since_ms, ` + order + `)` + comparison + `(?, ` + after + `)`
		q.whereIf(f.After != uuid.Nil, follows, f.AfterSince, id(f.After))
		order = `asking_since_ms` + direction + `, ` + order
	case f.ByDue:
		order = wakeKey(f, `wake_at`) + `, uid`
		follows := `(` + order + `) > (` + wakeKey(f, `?::timestamptz`) + `, ?)`
		q.whereIf(f.After != uuid.Nil, follows, instant(f.AfterWake), id(f.After))
	default:
		q.whereIf(f.After != uuid.Nil, order+comparison+after, id(f.After))
	}

	st := q.statement(`SELECT `+headColumns+` FROM `+from, order+direction, f.Limit)
	return collect(ctx, s, st, func(rows pgx.Rows) (store.Head, error) { return scanHead(rows) })
}

const taggedAgents = `{schema}.legion_tags,
	LATERAL (SELECT * FROM {schema}.legion_agents WHERE uid = tagged OFFSET 0) head`

// whereBelongs adds the conditions of f on identity, and that a root has these tags.
func (q *selection) whereBelongs(f store.Filter, wanted []string) {
	if f.Tenant != nil {
		q.where(`tenant = ?`, *f.Tenant)
	}
	if f.User != nil {
		q.where(`user_name = ?`, *f.User)
	}
	for _, tag := range wanted {
		q.where(`(SELECT true FROM {schema}.legion_tags t WHERE t.tag = ? AND t.tagged = uid)`, tag)
	}
}

// wakeKey returns a time in the form that the index of due roots has: a tenant's own, or that of all.
func wakeKey(f store.Filter, time string) string {
	if f.Tenant != nil {
		return `(` + time + ` AT TIME ZONE 'UTC')`
	}
	return time
}

// rootsOnly reports that the query must exclude descendants. Owner, Due, Stalled and Asking
// are not listed, since no descendant meets those conditions anyway.
func rootsOnly(f store.Filter) bool {
	byIdentity := f.Tenant != nil || f.User != nil || len(f.Labels) > 0
	return byIdentity || f.Roots || f.Unowned || f.Awake
}

// hasIndex reports that an index other than the primary key finds what f selects.
func hasIndex(f store.Filter) bool {
	byID := len(f.IDs) > 0 || f.Root != "" || f.Lineage != 0
	byStatus := rootsOnly(f) && f.Status != "" && f.Status != store.Idle
	return byID || byStatus || f.Owner != uuid.Nil || f.Due || f.Stalled || f.HandedOver || f.Asking
}

// onlyText drops the values that no column can hold.
func onlyText(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(s string) bool { return !isText(s) })
}

const (
	// The two halves share no row. To remove duplicates, PostgreSQL 18 might read the whole primary key in order.
	selectStalled = `
		SELECT uid FROM {schema}.legion_agents head WHERE parent = '' AND status = 'running' AND NOT ` + ownerLive + `
		UNION ALL
		SELECT uid FROM {schema}.legion_agents head
		WHERE wake_at <= statement_timestamp() AND status <> 'running' AND NOT ` + ownerLive

	countRoots = `SELECT count(*) FROM {schema}.legion_agents head WHERE parent = '' AND status = `
	totalsSQL  = `SELECT (` + countRoots + `'running'), (` + countRoots + `'waiting'), (` + countRoots + `'failed'),
		(SELECT count(*) FROM (` + selectStalled + `) stalled),
		coalesce(sum(requests), 0), coalesce(sum(in_doubt), 0),
		(SELECT count(*) FROM {schema}.legion_deliveries WHERE status = 'failed')
		FROM {schema}.legion_agents WHERE requests > 0`
)

// Totals implements [store.Store].
func (s *Store) Totals(ctx context.Context) (n store.Totals, err error) {
	scan := scanInto(
		&n.Running, &n.Waiting, &n.Failed, &n.Stalled, &n.Needs.Requests, &n.Needs.InDoubt, &n.FailedDeliveries)
	err = s.run(ctx, statement{sql: totalsSQL, adHoc: true, row: scan})
	return n, err
}
