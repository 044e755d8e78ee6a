package sqlite

import (
	"context"
	"fmt"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// labels scans the column of that name.
type labels store.Labels

func (l *labels) Scan(value any) error {
	stored, isText := value.(string)
	if !isText {
		return fmt.Errorf("labels are a %T", value)
	}
	decoded, err := tags.DecodeLabels(stored)
	*l = labels(decoded)
	return err
}

// tag lets a root be found by its identity and its labels.
func (t *tx) tag(a *agent) error {
	return t.forEachTag(a, `INSERT INTO legion_tags (tag, tagged) VALUES (?, ?) ON CONFLICT DO NOTHING`)
}

func (t *tx) untag(a *agent) error {
	return t.forEachTag(a, `DELETE FROM legion_tags WHERE tag = ? AND tagged = ?`)
}

func (t *tx) forEachTag(a *agent, statement string) error {
	for _, tag := range tags.Of(a.Identity, a.Labels) {
		if err := t.exec(statement, tag, a.UID[:]); err != nil {
			return err
		}
	}
	return nil
}

// Assign implements [store.Store].
func (s *Store) Assign(ctx context.Context, to store.Assignment) error {
	return s.transact(ctx, writing, func(t *tx) error {
		a, err := t.existingRoot(to.UID)
		switch {
		case err != nil:
			return err
		case a.Identity == to.Identity:
			return nil
		case a.Identity != store.Identity{}:
			return store.ErrOtherIdentity
		case a.Live:
			return store.ErrOwned
		}
		a.Identity = to.Identity
		const update = `UPDATE legion_agents SET tenant = ?, user_name = ? WHERE ref = ?`
		if err := t.exec(update, a.Identity.Tenant, a.Identity.User, a.ref); err != nil {
			return err
		}
		return t.tag(a)
	})
}

const (
	selectDueTenant = `SELECT tenant FROM legion_agents INDEXED BY legion_agents_tenant_wake WHERE wake_at <= ? AND `
	firstDueTenant  = selectDueTenant + `tenant >= ? ORDER BY tenant LIMIT 1`
	nextDueTenant   = selectDueTenant + `tenant > ? ORDER BY tenant LIMIT 1`

	countRunning = `SELECT count(*) FROM legion_agents INDEXED BY legion_agents_tenant_owned
		WHERE tenant = ? AND tenant <> '' AND owner IS NOT NULL AND ` + ownerIsLive
	selectOtherInLine = `SELECT 1 FROM legion_agents INDEXED BY legion_agents_tenant_wake
		WHERE tenant = ? AND wake_at <= ? AND owner IS NULL AND ref <> ? LIMIT 1`
)

// DueTenants implements [store.Store].
func (s *Store) DueTenants(ctx context.Context, r store.TenantRange) ([]store.DueTenant, error) {
	return fetch(ctx, s, reading, func(t *tx) (due []store.DueTenant, err error) {
		query, last := firstDueTenant, ""
		if r.After != nil {
			query, last = nextDueTenant, *r.After
		}
		for len(due) < r.Limit {
			var next store.DueTenant
			if found, err := t.row(query, []any{micros(t.now), last}, &next.Tenant); !found {
				return due, err
			}
			if _, err := t.row(countRunning, []any{next.Tenant}, &next.Running); err != nil {
				return nil, err
			}
			due = append(due, next)
			query, last = nextDueTenant, next.Tenant
		}
		return due, nil
	})
}

// isFull reports that a's tenant has no place for it under a bound, which may be zero.
func (t *tx) isFull(a *agent, bound int64) (bool, error) {
	if bound == 0 {
		return false, nil
	}
	var running int64
	_, err := t.row(countRunning, []any{a.Identity.Tenant}, &running)
	return running >= bound, err
}

// mustQueue reports that a post may not claim a, since its tenant has no place or others have waited longer.
func (t *tx) mustQueue(a *agent, bound int64) (bool, error) {
	if bound == 0 || a.Identity.Tenant == "" {
		return false, nil
	}
	othersWait, err := t.row(selectOtherInLine, []any{a.Identity.Tenant, micros(t.now), a.ref}, new(int))
	if othersWait || err != nil {
		return othersWait, err
	}
	return t.isFull(a, bound)
}

// queue makes a root due whose tenant has no place for it, and returns the refusal of its claim.
func (t *tx) queue(a *agent) (store.Claimed, error) {
	var err error
	if !a.due(t.now) {
		a.WakeAt = a.UpdatedAt
		err = t.exec(`UPDATE legion_agents SET wake_at = updated_at WHERE ref = ?`, a.ref)
	}
	return store.Claimed{Head: a.Head, Err: store.ErrTenantFull}, err
}
