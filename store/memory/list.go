package memory

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// List implements [store.Store].
func (s *Store) List(ctx context.Context, f store.Filter) (heads []store.Head, err error) {
	err = s.locked(ctx, func(now time.Time) error {
		for _, m := range s.inOrder(f, now) {
			if !m.agent.matches(f) || !s.matchesAsRoot(m.agent, f, now) {
				continue
			}
			heads = append(heads, s.head(m.agent))
			if len(heads) == f.Limit {
				break
			}
		}
		return nil
	})
	return heads, err
}

// inOrder yields the candidates for f in its order, from where it continues.
func (s *Store) inOrder(f store.Filter, now time.Time) iter.Seq2[int, member] {
	if !f.ByDue {
		return s.candidates(f, now).inOrderOf(f)
	}
	alarms := s.index.alarms
	if f.Tenant != nil {
		alarms = s.index.tenantAlarms[*f.Tenant]
	}
	return func(yield func(int, member) bool) {
		for i, alarm := range alarms.after(f.AfterWake, f.After) {
			if alarm.at.After(now) {
				return
			}
			named := len(f.IDs) == 0 || slices.Contains(f.IDs, alarm.agent.head.ID)
			// Only roots have alarms, and f.Root selects none of those.
			if named && f.Root == "" && !yield(i, alarm.member) {
				return
			}
		}
	}
}

// candidates returns a small set that holds every agent that f selects. All of
// them meet f.IDs and f.Root, and the caller must check the other conditions.
func (s *Store) candidates(f store.Filter, now time.Time) set {
	var found set
	wanted := tags.For(f)
	switch {
	case len(f.IDs) > 0:
		for _, id := range f.IDs {
			if a := s.byID[id]; a != nil && (f.Root == "" || placeOf(a).root == f.Root) {
				found = append(found, memberOf(a))
			}
		}
	case f.Root != "":
		return s.index.descendants[f.Root]
	case f.Lineage != 0:
		return s.index.lineage[f.Lineage]
	case f.Owner != uuid.Nil:
		return s.index.owner[f.Owner]
	case f.Due:
		found = s.dueRoots(now)
	case f.Stalled:
		found = slices.Concat(s.dueRoots(now), s.index.status[store.Running])
	case f.HandedOver:
		return s.index.handedOver[true]
	case f.Asking:
		return s.index.asking[true]
	case rootsOnly(f) && f.Status != "" && f.Status != store.Idle:
		return s.index.status[f.Status]
	case len(wanted) > 0:
		return s.index.tagged[wanted[0]]
	default:
		return s.index.stored[true]
	}
	slices.SortFunc(found, func(a, b member) int { return compareIDs(a.uid, b.uid) })
	return slices.Compact(found)
}

// dueRoots returns them in the order of their wake-up times.
func (s *Store) dueRoots(now time.Time) (due set) {
	for _, alarm := range s.index.alarms {
		if alarm.at.After(now) {
			break
		}
		due = append(due, alarm.member)
	}
	return due
}

func (s *Store) isStalled(a *agent, now time.Time) bool {
	return !s.registered(a.head.Owner) && (a.head.Status == store.Running || a.due(now))
}

// inOrderOf yields the members as f orders them, from where f continues.
func (s set) inOrderOf(f store.Filter) iter.Seq2[int, member] {
	if !f.ByWait {
		return s.from(f.After, f.Newest)
	}
	compare := func(m member, since int64, uid uuid.UUID) int {
		order := cmp.Or(cmp.Compare(m.agent.head.Needs.Since, since), compareIDs(m.uid, uid))
		if f.Newest {
			return -order
		}
		return order
	}
	rest := slices.DeleteFunc(slices.Clone(s), func(m member) bool {
		return f.After != uuid.Nil && compare(m, f.AfterSince, f.After) <= 0
	})
	slices.SortFunc(rest, func(a, b member) int { return compare(a, b.agent.head.Needs.Since, b.uid) })
	return slices.All(rest)
}

// from yields the members that follow after, or all if that is zero.
func (s set) from(after uuid.UUID, backward bool) iter.Seq2[int, member] {
	i, found := s.search(after)
	switch {
	case backward && after == uuid.Nil:
		return slices.Backward(s)
	case backward:
		return slices.Backward(s[:i])
	case found:
		i++
	}
	return slices.All(s[i:])
}

func rootsOnly(f store.Filter) bool {
	byIdentity := f.Tenant != nil || f.User != nil || len(f.Labels) > 0
	return byIdentity || f.Roots || f.Owner != uuid.Nil || f.Unowned || f.Due || f.Awake || f.Stalled
}

func (a *agent) matches(f store.Filter) bool {
	h := &a.head
	switch {
	case len(f.Names) > 0 && !slices.Contains(f.Names, h.Name):
		return false
	case f.Lineage != 0 && a.lineage != f.Lineage:
		return false
	case f.Status != "" && h.Status != f.Status:
		return false
	case !f.UpdatedBefore.IsZero() && !h.UpdatedAt.Before(f.UpdatedBefore):
		return false
	}
	return f.Search == "" || strings.Contains(strings.ToLower(h.ID), strings.ToLower(f.Search))
}

// matchesAsRoot checks the conditions of f that only a root can meet.
func (s *Store) matchesAsRoot(a *agent, f store.Filter, now time.Time) bool {
	switch {
	case rootsOnly(f) && !a.isRoot():
		return false
	case f.Owner != uuid.Nil && a.head.Owner != f.Owner:
		return false
	case f.Unowned && s.registered(a.head.Owner):
		return false
	case f.Due && !a.due(now):
		return false
	case f.Awake && !a.awake(now):
		return false
	case f.Stalled && !s.isStalled(a, now):
		return false
	case f.HandedOver && !placeOf(a).handedOver:
		return false
	case f.Asking && a.head.Needs.Requests <= 0:
		return false
	}
	return a.belongsAs(f)
}

// Totals implements [store.Store].
func (s *Store) Totals(ctx context.Context) (t store.Totals, err error) {
	err = s.locked(ctx, func(now time.Time) error {
		count := func(status store.Status) int64 { return int64(len(s.index.status[status])) }
		t = store.Totals{
			Running:          count(store.Running),
			Waiting:          count(store.Waiting),
			Failed:           count(store.Failed),
			FailedDeliveries: int64(len(s.outbox.failed)),
		}
		for _, m := range s.candidates(store.Filter{Stalled: true}, now) {
			if s.isStalled(m.agent, now) {
				t.Stalled++
			}
		}
		for _, m := range s.index.asking[true] {
			t.Needs.Requests += m.agent.head.Needs.Requests
			t.Needs.InDoubt += m.agent.head.Needs.InDoubt
		}
		return nil
	})
	return t, err
}
