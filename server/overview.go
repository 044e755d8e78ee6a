package server

import (
	"context"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
)

const (
	// mostQueued is how many queued messages an overview shows.
	mostQueued = 20
	// mostQueuedBytes is how much it shows of each.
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

func (s *Server) getOverview(ctx context.Context, x *exchange, _ none) (overview, error) {
	summary, err := s.rt.Lookup(ctx, x.id())
	if err != nil {
		return overview{}, err
	}
	// Show reads the journal. An idle agent has nothing pending or queued, so it is spared that.
	state := legion.State{Summary: summary, Pending: []agent.Pending{}}
	if summary.Status != legion.Idle {
		if state, err = s.rt.Show(ctx, summary.AgentID); err != nil {
			return overview{}, err
		}
	}
	state = x.visibleState(state)
	return overview{
		Summary:     state.Summary,
		Pending:     state.Pending,
		Queued:      previewQueue(state.Queued),
		QueuedCount: len(state.Queued),
	}, nil
}

// previewQueue returns the beginnings of the first messages.
func previewQueue(messages []legion.Queued) []queued {
	previews := []queued{}
	for _, message := range messages[:min(len(messages), mostQueued)] {
		previews = append(previews, queued{
			Turn:    message.Turn,
			Content: text.Prefix(message.Content, mostQueuedBytes),
			Cut:     len(message.Content) > mostQueuedBytes,
			Images:  len(message.Images),
			Files:   len(message.Files),
		})
	}
	return previews
}

type definitions struct {
	Items []definition `json:"items"`
}

type definition struct {
	Name string `json:"name"`
}

func (s *Server) listDefinitions(context.Context, *exchange, none) (definitions, error) {
	all := definitions{Items: []definition{}}
	for _, name := range s.rt.Agents() {
		all.Items = append(all.Items, definition{Name: name})
	}
	return all, nil
}

func (s *Server) getCluster(ctx context.Context, _ *exchange, _ none) (legion.Inspection, error) {
	return s.rt.Inspect(ctx)
}

func (s *Server) getTotals(ctx context.Context, _ *exchange, _ none) (legion.Totals, error) {
	return s.rt.Totals(ctx)
}
