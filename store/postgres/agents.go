package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/legion-go/legion/store"
)

// Load implements [store.Store].
func (s *Store) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	return batch[store.Load, store.Loaded]{
		send: func(run runner, loads []store.Load, answers []store.Loaded) error {
			for i := range answers {
				answers[i] = store.Loaded{Err: store.ErrNotFound}
			}
			return run(loadStatement(loads, answers))
		},
		refuse: func(err error) store.Loaded { return store.Loaded{Err: whyNotLoaded(err)} },
	}.run(ctx, s, loads)
}

// whyNotLoaded explains a load that the server refused. Only an id that it would not take shows that there is
// no such agent. After any other failure the agent may well exist, so the load is to be tried again.
func whyNotLoaded(refusal error) error {
	e, fromServer := errors.AsType[*pgconn.PgError](refusal)
	switch {
	case errors.Is(refusal, store.ErrBusy):
		return refusal
	case fromServer && (e.Code == invalidCharacter || e.Code == untranslatableText):
		return store.ErrNotFound
	default:
		return fmt.Errorf("%w, or the database failed on it: %s", store.ErrBusy, refusal.Error())
	}
}

// loadStatement reads rows of several kinds. Each says which load it answers, counting from 1, and which part it is.
func loadStatement(loads []store.Load, answers []store.Loaded) statement {
	var current *store.Agent // An agent's entries follow its head.
	return statement{
		sql: `SELECT i, part, coalesce(item, 0), content, ` + headColumns + ` FROM ` + call("legion_v2_load", 5),
		args: []any{
			column(loads, func(l store.Load) string { return l.ID }),
			column(loads, func(l store.Load) bool { return l.Journals }),
			column(loads, func(l store.Load) int64 { return l.After }),
			column(loads, func(l store.Load) int64 { return l.ShortThrough }),
			column(loads, func(l store.Load) int64 { return int64(l.Messages) }),
		},
		row: func(rows pgx.Rows) error {
			var i int64
			var part string
			var item store.Item
			head, err := scanHead(rows, &i, &part, &item.N, &item.Body)
			if err != nil {
				return err
			}
			switch answer := &answers[i-1]; part {
			case "agent":
				*answer = store.Loaded{Agent: store.Agent{Head: head}}
				current = &answer.Agent
			case "descendant":
				answer.Descendants = append(answer.Descendants, store.Agent{Head: head})
				current = &answer.Descendants[len(answer.Descendants)-1]
			case "entry":
				current.Entries = append(current.Entries, item.Body)
			case "message":
				answer.Messages = append(answer.Messages, item)
			case "signal":
				answer.Signals = append(answer.Signals, item)
			}
			return nil
		},
	}
}

// Entries implements [store.Store].
func (s *Store) Entries(ctx context.Context, r store.Range) ([][]byte, error) {
	st := statement{
		sql:  `SELECT * FROM {schema}.legion_v2_entries($1, $2, $3, $4)`,
		args: []any{id(r.UID), r.After, max(r.Limit, 0), r.Bytes},
	}
	return collect(ctx, s, st, func(rows pgx.Rows) (body []byte, err error) {
		err = rows.Scan(&body)
		return body, err
	})
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, c store.Create) error {
	if int64(len(c.Entries)) != c.Seq {
		return errGap
	}
	return s.perform(ctx, "legion_v2_create", id(c.UID), c.ID, c.Name, string(c.Status), c.Seq, c.Skip, c.Turn,
		c.Execution, []byte(c.LastError), c.InputTokens, c.OutputTokens, c.CachedTokens,
		c.CacheWriteTokens, c.ReasoningTokens, c.CostNanoUSD, c.Priced, column(c.Entries, notNull),
		asJSON(rootTermsOf(c.Identity, c.Labels)), c.Lineage)
}

// Delete implements [store.Store]. It also removes the results of the root's [Tool] calls.
func (s *Store) Delete(ctx context.Context, d store.Delete) error {
	return s.perform(ctx, "legion_v2_delete", id(d.UID), instant(d.IdleSince))
}
