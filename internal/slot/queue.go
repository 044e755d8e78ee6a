package slot

import "container/list"

// Holder is who asks for a slot.
type Holder struct {
	// Tenant is empty for all who have none. Together they have one tenant's share.
	Tenant string
	Name   string
}

// queue holds the slots that wait. Its zero value is empty.
type queue struct {
	// shares holds a *tenantShare for each tenant that waits. The first is next.
	shares   list.List
	byTenant map[string]*tenantShare
	byHolder map[Holder]*line
}

// tenantShare holds a *line for each of one tenant's holders that waits. The first is next.
type tenantShare struct {
	lines list.List
	place *list.Element
}

// line is the slots that one holder waits for.
type line struct {
	holder Holder
	share  *tenantShare
	slots  list.List
	place  *list.Element
}

func (q *queue) add(holder Holder, s *Slot) {
	if q.byHolder == nil {
		q.byTenant = map[string]*tenantShare{}
		q.byHolder = map[Holder]*line{}
	}
	share := q.byTenant[holder.Tenant]
	if share == nil {
		share = &tenantShare{}
		share.place = q.shares.PushBack(share)
		q.byTenant[holder.Tenant] = share
	}
	l := q.byHolder[holder]
	if l == nil {
		l = &line{holder: holder, share: share}
		l.place = share.lines.PushBack(l)
		q.byHolder[holder] = l
	}
	s.line = l
	s.place = l.slots.PushBack(s)
}

func (q *queue) remove(s *Slot) {
	l := s.line
	l.slots.Remove(s.place)
	if l.slots.Len() > 0 {
		return
	}
	l.share.lines.Remove(l.place)
	delete(q.byHolder, l.holder)
	if l.share.lines.Len() == 0 {
		q.shares.Remove(l.share.place)
		delete(q.byTenant, l.holder.Tenant)
	}
}

// next returns the slot whose turn it is. The queue must not be empty.
func (q *queue) next() *Slot {
	share := q.shares.Front().Value.(*tenantShare)
	l := share.lines.Front().Value.(*line)
	return l.slots.Front().Value.(*Slot)
}

// endTurnOf sends a slot's tenant, and its holder within that, to the back.
func (q *queue) endTurnOf(s *Slot) {
	share := s.line.share
	share.lines.MoveToBack(s.line.place)
	q.shares.MoveToBack(share.place)
}
