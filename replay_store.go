package legion

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// CaseFilter selects stored runs. Set IDs, or else any of the others. The zero value selects every root.
type CaseFilter struct {
	// IDs names roots.
	IDs []string
	// Agent selects the runs of the agent or workflow with this name.
	Agent string
	// Open selects the runs that have work left, as [Config.CheckOpenRuns] does.
	Open bool
	// Latest, unless zero, selects only so many: those that were created last.
	Latest int
}

// StoredCases reads runs from c.Store, one at a time: those of IDs in their order, and others newest first.
// It only reads, so a database role that may only read will do, and it needs none of c's agents.
// A store that is not at this version's format gives a [store.SchemaError].
func (c Config) StoredCases(ctx context.Context, filter CaseFilter) iter.Seq2[*Case, error] {
	return func(yield func(*Case, error) bool) {
		if err := filter.check(c.Store); err != nil {
			yield(nil, err)
			return
		}
		s, err := c.openToRead(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		defer s.Close() // Nothing was written, so nothing can be lost.
		ids, err := filter.selectIDs(ctx, s)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, id := range ids {
			recorded, err := readCase(ctx, s, id)
			wasDeletedSince := errors.Is(err, ErrNotFound) && len(filter.IDs) == 0
			if !wasDeletedSince && (!yield(recorded, err) || err != nil) {
				return
			}
		}
	}
}

// Case reads a root with all its sub-agents, to be saved or replayed.
func (rt *Runtime) Case(ctx context.Context, id string) (*Case, error) {
	s, err := rt.store()
	if err != nil {
		return nil, err
	}
	return readCase(ctx, s, id)
}

func (f CaseFilter) check(s store.Store) error {
	switch {
	case s == nil:
		return refuse(ErrInvalid, "the configuration has no store to read runs from")
	case f.Latest < 0:
		return refuse(ErrInvalid, "Latest is %d, but must not be negative", f.Latest)
	case len(f.IDs) > 0 && (f.Agent != "" || f.Open || f.Latest > 0):
		return refuse(ErrInvalid, "select runs by their ids or by a filter, and not by both")
	}
	return nil
}

func (f CaseFilter) selectIDs(ctx context.Context, s store.Store) (ids []string, err error) {
	if len(f.IDs) > 0 {
		return f.IDs, nil
	}
	for head, err := range f.candidates(ctx, s) {
		if errors.Is(err, ErrUnavailable) {
			return nil, err
		} else if err != nil {
			return nil, actors.Unavailable(ctx, err)
		}
		ids = append(ids, head.ID)
		if len(ids) == f.Latest {
			break
		}
	}
	return ids, nil
}

// candidates yields the roots that meet every condition but Latest, newest first.
func (f CaseFilter) candidates(ctx context.Context, s store.Store) iter.Seq2[store.Head, error] {
	var names []string
	if f.Agent != "" {
		names = []string{f.Agent, journal.WorkflowName(f.Agent)}
	}
	if !f.Open {
		return actors.Heads(ctx, s, store.Filter{Roots: true, Names: names, Newest: true})
	}
	return func(yield func(store.Head, error) bool) {
		heads, err := openRoots(ctx, s, names)
		if err != nil {
			yield(store.Head{}, err)
		}
		for _, head := range slices.Backward(heads) {
			if !yield(head, nil) {
				return
			}
		}
	}
}

// readCase reads the whole journals of a root and of all its descendants. Each is whole as of some moment, which
// is all that a replay needs.
func readCase(ctx context.Context, s store.Store, id string) (*Case, error) {
	if err := checkStoredID(id, mostIDLength); err != nil {
		return nil, err
	}
	loaded, err := actors.LoadOne(ctx, s, store.Load{ID: id})
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, errNotFound(id)
	case err != nil:
		return nil, err
	case loaded.Head.Parent != "":
		return nil, errSubAgent(loaded.Head)
	}
	recorded := &Case{agents: []store.Agent{{Head: loaded.Head}}}
	for head, err := range actors.Heads(ctx, s, store.Filter{Root: id}) {
		if err != nil {
			return nil, actors.Unavailable(ctx, err)
		}
		recorded.agents = append(recorded.agents, store.Agent{Head: head})
	}
	for i := range recorded.agents {
		a := &recorded.agents[i]
		if a.Entries, err = readEntries(ctx, s, a.Head, 0, a.Head.Seq); err != nil {
			return nil, err
		}
	}
	return recorded, nil
}
