package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// addRoot stores an idle root.
func (s *Store) addRoot(h store.Head, now time.Time) *agent {
	h.Root = h.ID
	if len(h.Labels) == 0 {
		h.Labels = nil
	}
	h.Labels = maps.Clone(h.Labels)
	a := s.add(h, now)
	s.index.tag(a)
	return a
}

func (x *indexes) tag(a *agent) {
	for _, tag := range tags.Of(a.head.Identity, a.head.Labels) {
		x.tagged.move(a, "", tag)
	}
}

func (x *indexes) untag(a *agent) {
	for _, tag := range tags.Of(a.head.Identity, a.head.Labels) {
		x.tagged.move(a, tag, "")
	}
}

// Assign implements [store.Store].
func (s *Store) Assign(ctx context.Context, to store.Assignment) error {
	return s.locked(ctx, func(time.Time) error {
		a := s.byUID[to.UID]
		if a != nil && a.head.Identity != (store.Identity{}) {
			if a.head.Identity != to.Identity {
				return store.ErrOtherIdentity
			}
			return nil
		}
		if err := s.checkFree(a); err != nil {
			return err
		}
		s.index.untag(a)
		s.update(a, a.head.UpdatedAt, func() { a.head.Identity = to.Identity })
		s.index.tag(a)
		return nil
	})
}

// DueTenants implements [store.Store].
func (s *Store) DueTenants(ctx context.Context, r store.TenantRange) (due []store.DueTenant, err error) {
	err = s.locked(ctx, func(now time.Time) error {
		for tenant, alarms := range s.index.tenantAlarms {
			if !alarms[0].at.After(now) && (r.After == nil || tenant > *r.After) {
				due = append(due, store.DueTenant{Tenant: tenant, Running: s.running(tenant)})
			}
		}
		return nil
	})
	slices.SortFunc(due, func(a, b store.DueTenant) int { return cmp.Compare(a.Tenant, b.Tenant) })
	return due[:min(len(due), r.Limit)], err
}

// running counts the roots of a tenant that live processes own.
func (s *Store) running(tenant string) (count int64) {
	for _, m := range s.index.ownedFor[tenant] {
		if s.registered(m.agent.head.Owner) {
			count++
		}
	}
	return count
}

// isFull reports that a's tenant has no place for it under a bound, which may be zero.
func (s *Store) isFull(a *agent, bound int64) bool {
	return bound > 0 && s.running(a.head.Identity.Tenant) >= bound
}

// mustQueue reports that a post may not claim a, since its tenant has no place or others have waited longer.
func (s *Store) mustQueue(a *agent, bound int64, now time.Time) bool {
	tenant := a.head.Identity.Tenant
	if bound == 0 || tenant == "" {
		return false
	}
	for _, alarm := range s.index.tenantAlarms[tenant] {
		if alarm.at.After(now) {
			break
		}
		if alarm.agent != a && alarm.agent.head.Owner == uuid.Nil {
			return true
		}
	}
	return s.isFull(a, bound)
}

// belongsAs reports that a meets the conditions of f on identity and labels.
func (a *agent) belongsAs(f store.Filter) bool {
	for name, value := range f.Labels {
		if own, has := a.head.Labels[name]; !has || own != value {
			return false
		}
	}
	who := a.head.Identity
	return (f.Tenant == nil || *f.Tenant == who.Tenant) && (f.User == nil || *f.User == who.User)
}
