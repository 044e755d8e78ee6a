package server

import (
	"cmp"
	"context"
	"strconv"

	"github.com/legion-go/legion"
)

func (s *Server) listAgents(ctx context.Context, x *exchange, _ none) (legion.Page[legion.Summary], error) {
	labels, err := x.labelsInQuery()
	if err != nil {
		return legion.Page[legion.Summary]{}, err
	}
	return x.conversations.List(ctx, legion.Filter{
		Status:    legion.Status(x.query.Get("status")),
		Agent:     x.query.Get("agent"),
		Search:    x.query.Get("search"),
		Tenant:    x.query.Get("tenant"),
		User:      x.query.Get("user"),
		Labels:    labels,
		Asking:    x.boolean("asking"),
		Stalled:   x.boolean("stalled"),
		Root:      x.query.Get("root"),
		SubAgents: x.boolean("sub_agents"),
		Order:     legion.Order(x.query.Get("order")),
		Cursor:    x.query.Get("cursor"),
		Limit:     x.limit(),
	})
}

func (s *Server) getAgent(ctx context.Context, x *exchange, _ none) (legion.State, error) {
	return x.conversations.Show(ctx, x.id())
}

const defaultJournalPage = 100

// journalPageBytes ends a page before its limit.
const journalPageBytes = 4 << 20

// journalPage is part of a journal, oldest first.
type journalPage struct {
	Items []legion.Event `json:"items"`
	Next  string         `json:"next_cursor,omitempty"`
}

func (journalPage) fieldDescriptions() map[string]string {
	return map[string]string{
		"next_cursor": "Pass it as after for the next page. Absent on the last.",
	}
}

func (s *Server) getJournal(ctx context.Context, x *exchange, _ none) (journalPage, error) {
	limit := cmp.Or(x.limit(), defaultJournalPage)
	events, err := x.conversations.Journal(ctx, x.id(), x.number("after"), limit, legion.PageBytes(journalPageBytes))
	page := journalPage{Items: events}
	bytes := 0
	for _, event := range events {
		bytes += len(event.Data)
	}
	// The store counts a few more bytes for each entry than its data has.
	mayBeFull := len(events) == limit || bytes > journalPageBytes/2
	if err != nil || !mayBeFull {
		return page, err
	}
	// The page gets a cursor only if an entry follows it.
	last := events[len(events)-1].Seq
	more, err := x.conversations.Journal(ctx, x.id(), last, 1)
	if len(more) > 0 {
		page.Next = strconv.FormatInt(last, 10)
	}
	return page, err
}

func (s *Server) listDeliveries(ctx context.Context, x *exchange, _ none) (legion.Page[legion.Delivery], error) {
	return s.rt.Deliveries(ctx, legion.DeliveryFilter{
		ID:       x.query.Get("id"),
		AgentID:  x.query.Get("agent_id"),
		Status:   legion.DeliveryStatus(x.query.Get("status")),
		Stalled:  x.boolean("stalled"),
		Retrying: x.boolean("retrying"),
		Cursor:   x.query.Get("cursor"),
		Limit:    x.limit(),
	})
}

type health struct {
	Status string `json:"status" jsonschema:"Always ok."`
	// Faults has only the kinds, since the route asks for no credential.
	Faults []string `json:"faults,omitempty" jsonschema:"From /ready: the kinds of fault met in the last 15 minutes."`
}

func (s *Server) getHealth(context.Context, *exchange, none) (health, error) {
	return health{Status: "ok"}, nil
}

func (s *Server) getReady(ctx context.Context, _ *exchange, _ none) (health, error) {
	answer := health{Status: "ok"}
	err := s.probe(ctx)
	for _, fault := range s.rt.Faults() {
		answer.Faults = append(answer.Faults, fault.Kind)
	}
	return answer, err
}
