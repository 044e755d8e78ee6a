package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
)

const (
	// mostQueued and mostQueuedBytes bound how much of an inbox an overview shows.
	mostQueued      = 20
	mostQueuedBytes = 4000
)

// overview is where an agent stands, without its conversation.
type overview struct {
	legion.Summary
	Pending     []agent.Pending `json:"pending"`
	Queued      []queued        `json:"queued" jsonschema:"The first 20 of the messages that wait for the open turn."`
	QueuedCount int             `json:"queued_count"`
}

type queued struct {
	Turn    int64  `json:"turn"`
	Content string `json:"content"`
	Cut     bool   `json:"cut,omitempty" jsonschema:"The content is only the first 4,000 bytes."`
	Images  int    `json:"images,omitempty" jsonschema:"How many images it has."`
}

func (s *Server) overviewOf(ctx context.Context, summary legion.Summary) (overview, error) {
	o := overview{Summary: summary, Pending: []agent.Pending{}, Queued: []queued{}}
	if summary.Status == legion.Idle {
		return o, nil
	}
	state, err := s.rt.Show(ctx, summary.AgentID)
	if err != nil {
		return o, err
	}
	o.Summary, o.Pending, o.QueuedCount = state.Summary, state.Pending, len(state.Queued)
	for _, q := range state.Queued[:min(len(state.Queued), mostQueued)] {
		o.Queued = append(o.Queued, queued{q.Turn, text.Prefix(q.Content, mostQueuedBytes), len(q.Content) > mostQueuedBytes, len(q.Images)})
	}
	return o, nil
}

func (s *Server) overview(ctx context.Context, x *exchange, _ none) (overview, error) {
	summary, err := s.rt.Lookup(ctx, x.id())
	if err != nil {
		return overview{}, err
	}
	return s.overviewOf(ctx, summary)
}

// attention looks at one page of roots, so its own page may be short or empty and yet have a next.
func (s *Server) attention(ctx context.Context, x *exchange, _ none) (legion.Page[overview], error) {
	status := cmp.Or(legion.Status(x.query.Get("status")), legion.Waiting)
	roots, err := s.rt.List(ctx, legion.Filter{Status: status, Agent: x.query.Get("agent"), Cursor: x.query.Get("cursor"), Limit: x.limit()})
	page := legion.Page[overview]{Items: []overview{}, Next: roots.Next}
	if err != nil {
		return page, err
	}
	for _, root := range roots.Items {
		// Arguments and messages are more than a list tells.
		if err := x.authorize(Access{Read, root.Agent, root.AgentID}); errors.Is(err, legion.ErrUnavailable) {
			return page, err
		} else if err != nil {
			continue
		}
		o, err := s.overviewOf(ctx, root)
		if err != nil && !errors.Is(err, legion.ErrNotFound) {
			return page, err
		}
		if err == nil && o.needsPerson() {
			page.Items = append(page.Items, o)
		}
	}
	return page, nil
}

func (o overview) needsPerson() bool {
	return o.Status == legion.Failed || slices.ContainsFunc(o.Pending, func(p agent.Pending) bool { return p.Kind != agent.WaitTimer })
}

type definitions struct {
	Items []string `json:"items"`
}

func (s *Server) definitions(context.Context, *exchange, none) (definitions, error) {
	return definitions{append([]string{}, s.rt.Agents()...)}, nil
}

func (s *Server) cluster(ctx context.Context, _ *exchange, _ none) (legion.Inspection, error) {
	return s.rt.Inspect(ctx)
}
