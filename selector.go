package legion

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// Selector says whose data to export or erase: that which meets every condition that is set. It needs at least one.
//
//	legion.Selector{Tenant: new("acme"), User: &userID}
//
// The names are pointers so that one which is empty by mistake is refused, and is not taken for "any".
type Selector struct {
	Tenant *string `json:"tenant,omitempty"`
	// User with no Tenant is refused if more than one tenant has a user of that name.
	User *string `json:"user,omitempty"`
	// NoTenant, in place of Tenant, narrows the other conditions to what belongs to no tenant.
	NoTenant bool `json:"no_tenant,omitempty"`
	// Labels must all be there. A map that is empty but not nil is refused.
	Labels map[string]string `json:"labels,omitempty"`
}

// Validate returns the mistake, as [ErrInvalid], for which a selector would be refused whatever is stored.
func (s Selector) Validate() error {
	const isEmpty = "the %s is empty, so nothing is selected: name one, or leave it out"
	switch {
	case s.Tenant != nil && *s.Tenant == "":
		return refuse(ErrInvalid, isEmpty, "tenant")
	case s.User != nil && *s.User == "":
		return refuse(ErrInvalid, isEmpty, "user")
	case s.Labels != nil && len(s.Labels) == 0:
		return refuse(ErrInvalid, isEmpty, "set of labels")
	case s.Tenant == nil && s.User == nil && s.Labels == nil:
		return refuse(ErrInvalid, "nothing is selected: name a tenant, a user or a label")
	case s.Tenant != nil && s.NoTenant:
		return refuse(ErrInvalid, "select either a tenant or no tenant, and not both")
	default:
		return cmp.Or(checkIdentity(s.identity()), checkLabels(s.Labels))
	}
}

// identity returns the names that are set.
func (s Selector) identity() Identity {
	none := new("")
	return Identity{Tenant: *cmp.Or(s.Tenant, none), User: *cmp.Or(s.User, none)}
}

func (s Selector) isWholeTenant() bool { return s.Tenant != nil && s.User == nil && s.Labels == nil }

func (s Selector) matches(who Identity, labels map[string]string) bool {
	for name, value := range s.Labels {
		if own, has := labels[name]; !has || own != value {
			return false
		}
	}
	isAnyTenant := s.Tenant == nil && !s.NoTenant
	return (isAnyTenant || s.identity().Tenant == who.Tenant) && (s.User == nil || *s.User == who.User)
}

// roots yields the conversations and workflows that are selected, oldest first.
func (s Selector) roots(ctx context.Context, st store.Store) iter.Seq2[store.Head, error] {
	filter := store.Filter{Roots: true, Tenant: s.Tenant, User: s.User, Labels: s.Labels}
	if s.NoTenant {
		filter.Tenant = new("")
	}
	return func(yield func(store.Head, error) bool) {
		for head, err := range actors.Heads(ctx, st, filter) {
			if err != nil {
				err = actors.Unavailable(ctx, err)
			}
			if !yield(head, err) {
				return
			}
		}
	}
}

// resolveSelector checks a selector. To one that has a user alone, it adds the one tenant that has such a user.
func (rt *Runtime) resolveSelector(ctx context.Context, s Selector) (Selector, error) {
	if rt.closed() {
		return s, ErrClosed
	}
	if err := s.Validate(); err != nil || s.User == nil || s.Tenant != nil || s.NoTenant {
		return s, err
	}
	tenants, err := rt.tenantsOf(ctx, s)
	const mostNamed = 10
	switch {
	case err != nil:
		return s, err
	case len(tenants) > 1:
		return s, refuse(ErrInvalid, "%d tenants have a user %q, and those may be different people: "+
			`name one of %q, or select no tenant for ""`, len(tenants), *s.User, tenants[:min(len(tenants), mostNamed)])
	case len(tenants) == 0 || tenants[0] == "":
		s.NoTenant = true
	default:
		s.Tenant = &tenants[0]
	}
	return s, nil
}

// tenantsOf returns, sorted, the tenants of the roots and the schedules that match. Having none counts as "".
func (rt *Runtime) tenantsOf(ctx context.Context, s Selector) ([]string, error) {
	tenants := map[string]bool{}
	for head, err := range s.roots(ctx, rt.settings.Store) {
		if err != nil {
			return nil, err
		}
		tenants[head.Identity.Tenant] = true
	}
	for each, err := range rt.allSchedules(ctx) {
		if err != nil {
			return nil, err
		}
		if s.matches(identityOf(each.Schedule), each.Labels) {
			tenants[each.Tenant] = true
		}
	}
	return slices.Sorted(maps.Keys(tenants)), nil
}

func (rt *Runtime) allSchedules(ctx context.Context) iter.Seq2[schedule.Status, error] {
	return func(yield func(schedule.Status, error) bool) {
		const size = 200
		for filter := (ScheduleFilter{Limit: size}); ; {
			page, err := rt.Schedules(ctx, filter)
			if err != nil {
				yield(schedule.Status{}, err)
				return
			}
			for _, each := range page.Items {
				if !yield(each, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			filter.Cursor = page.Next
		}
	}
}

// selectedSchedules yields the schedules that match, and those that send to a conversation which does.
func (rt *Runtime) selectedSchedules(ctx context.Context, s Selector) iter.Seq2[schedule.Status, error] {
	return func(yield func(schedule.Status, error) bool) {
		for each, err := range rt.allSchedules(ctx) {
			isSelected := false
			if err == nil {
				isSelected, err = rt.selectsSchedule(ctx, s, each.Schedule)
			}
			if err != nil {
				yield(each, err)
				return
			}
			if isSelected && !yield(each, nil) {
				return
			}
		}
	}
}

func (rt *Runtime) selectsSchedule(ctx context.Context, s Selector, of schedule.Schedule) (bool, error) {
	who := identityOf(of)
	if s.matches(who, of.Labels) {
		return true, nil
	}
	isSomeoneElses := !who.IsZero() && !s.matches(who, s.Labels)
	if of.AgentID == "" || isSomeoneElses {
		return false, nil
	}
	id := of.AgentID
	if !who.IsZero() {
		var err error
		if id, err = rt.storedID(ctx, who, id); err != nil {
			return false, err
		}
	}
	root, err := actors.Find(ctx, rt.settings.Store, id)
	if errors.Is(err, store.ErrNotFound) {
		// The id alone can show whose conversation it was.
		return s.Labels == nil && strings.HasSuffix(id, suffixOf(s.identity())), nil
	}
	return err == nil && s.matches(Identity(root.Identity), root.Labels), err
}

// deliveriesOf yields a root's deliveries, newest first.
func deliveriesOf(ctx context.Context, s store.Store, rootID string) iter.Seq2[store.Delivery, error] {
	return func(yield func(store.Delivery, error) bool) {
		// Pages are small, since each delivery holds a whole reply.
		const size = 16
		for filter := (store.DeliveryFilter{AgentID: rootID, Limit: size}); ; {
			page, err := s.Deliveries(ctx, filter)
			if err != nil {
				yield(store.Delivery{}, actors.Unavailable(ctx, err))
				return
			}
			for _, d := range page {
				if !yield(d, nil) {
					return
				}
				filter.Before = d.N
			}
			if len(page) < size {
				return
			}
		}
	}
}
