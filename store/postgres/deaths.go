package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/store"
)

const selectDeaths = `SELECT reaped_at, ` + processColumns + `
	FROM {schema}.legion_deaths process ORDER BY reaped_at DESC LIMIT $1`

// Deaths implements [store.Store].
func (s *Store) Deaths(ctx context.Context) ([]store.Death, error) {
	st := statement{sql: selectDeaths, args: []any{store.DeathsKept}, adHoc: true}
	return collect(ctx, s, st, func(rows pgx.Rows) (d store.Death, err error) {
		d.Process, err = scanProcess(rows, &d.ReapedAt)
		return d, err
	})
}
