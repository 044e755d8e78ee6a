package server

import (
	"context"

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
	Files   int    `json:"files,omitempty" jsonschema:"How many files it has."`
}

func (s *Server) overview(ctx context.Context, x *exchange, _ none) (overview, error) {
	summary, err := s.rt.Lookup(ctx, x.id())
	state := legion.State{Summary: summary, Pending: []agent.Pending{}}
	if err == nil && summary.Status != legion.Idle {
		state, err = s.rt.Show(ctx, summary.AgentID)
	}
	if err != nil {
		return overview{}, err
	}
	state = x.visibleState(state)
	o := overview{Summary: state.Summary, Pending: state.Pending, Queued: []queued{}, QueuedCount: len(state.Queued)}
	for _, q := range state.Queued[:min(len(state.Queued), mostQueued)] {
		o.Queued = append(o.Queued, queued{q.Turn, text.Prefix(q.Content, mostQueuedBytes), len(q.Content) > mostQueuedBytes, len(q.Images), len(q.Files)})
	}
	return o, nil
}

type definitions struct {
	Items []definition `json:"items"`
}

type definition struct {
	Name string `json:"name"`
}

func (s *Server) definitions(context.Context, *exchange, none) (definitions, error) {
	all := definitions{Items: []definition{}}
	for _, name := range s.rt.Agents() {
		all.Items = append(all.Items, definition{name})
	}
	return all, nil
}

func (s *Server) cluster(ctx context.Context, _ *exchange, _ none) (legion.Inspection, error) {
	return s.rt.Inspect(ctx)
}
