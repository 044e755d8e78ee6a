package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
)

var conditions = map[store.When]string{
	store.Always:        "always",
	store.IfRunning:     "running",
	store.IfInterrupted: "interrupted",
	store.IfDue:         "due",
}

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Claimed, error) {
	return batch[store.Claim, store.Claimed]{
		send: func(run runner, claims []store.Claim, answers []store.Claimed) error {
			return run(claimStatement(claims, answers))
		},
		refuse: func(err error) store.Claimed { return store.Claimed{Err: err} },
	}.run(ctx, s, claims)
}

func claimStatement(claims []store.Claim, answers []store.Claimed) statement {
	function := "legion_v2_claim"
	args := []any{
		column(claims, func(c store.Claim) id { return id(c.UID) }),
		column(claims, func(c store.Claim) id { return id(c.Process) }),
		column(claims, func(c store.Claim) string { return conditions[c.When] }),
	}
	if slices.ContainsFunc(claims, func(c store.Claim) bool { return c.TenantRunning > 0 }) {
		function = "legion_v2_claim_within"
		args = append(args, column(claims, func(c store.Claim) int64 { return c.TenantRunning }))
	}
	return statement{
		sql:    `SELECT i, outcome, ` + headColumns + ` FROM ` + call(function, len(args)),
		args:   args,
		writes: true,
		row: func(rows pgx.Rows) error {
			var i int64
			var outcome string
			head, err := scanHead(rows, &i, &outcome)
			if err == nil {
				answers[i-1] = store.Claimed{Head: head, Err: errorOf(outcome)}
			}
			return err
		},
	}
}
