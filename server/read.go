package server

import (
	"cmp"
	"context"
	"strconv"

	"github.com/legion-go/legion"
)

func (s *Server) list(ctx context.Context, x *exchange, _ none) (legion.Page[legion.Summary], error) {
	q := x.query
	return s.rt.List(ctx, legion.Filter{Status: legion.Status(q.Get("status")), Agent: q.Get("agent"), Search: q.Get("search"),
		Asking: q.Get("asking") == "true", Stalled: q.Get("stalled") == "true", Root: q.Get("root"), SubAgents: q.Get("sub_agents") == "true",
		Cursor: q.Get("cursor"), Limit: x.limit()})
}

func (s *Server) show(ctx context.Context, x *exchange, _ none) (legion.State, error) {
	state, err := s.rt.Show(ctx, x.id())
	return x.visibleState(state), err
}

// journalPage is part of a journal, oldest first.
type journalPage struct {
	Items []legion.Event `json:"items"`
	Next  string         `json:"next_cursor,omitempty" jsonschema:"Pass it as after for the next page. Absent on the last."`
}

func (s *Server) journal(ctx context.Context, x *exchange, _ none) (journalPage, error) {
	limit := cmp.Or(x.limit(), 100)
	events, err := s.rt.Journal(ctx, x.id(), x.number("after"), limit)
	page := journalPage{Items: []legion.Event{}}
	for _, event := range events {
		if seen, ok := x.visibleEvent(event); ok {
			page.Items = append(page.Items, seen)
		}
	}
	if err != nil || len(events) < limit {
		return page, err
	}
	last := events[limit-1].Seq
	more, err := s.rt.Journal(ctx, x.id(), last, 1)
	if len(more) > 0 {
		page.Next = strconv.FormatInt(last, 10)
	}
	return page, err
}

func (s *Server) deliveries(ctx context.Context, x *exchange, _ none) (legion.Page[legion.Delivery], error) {
	q := x.query
	return s.rt.Deliveries(ctx, legion.DeliveryFilter{ID: q.Get("id"), AgentID: q.Get("agent_id"), Status: legion.DeliveryStatus(q.Get("status")),
		Cursor: q.Get("cursor"), Limit: x.limit()})
}

type health struct {
	Status string `json:"status" jsonschema:"Always ok."`
}

func (s *Server) health(context.Context, *exchange, none) (health, error) { return health{"ok"}, nil }

func (s *Server) ready(ctx context.Context, _ *exchange, _ none) (health, error) {
	return health{"ok"}, s.probe(ctx)
}
