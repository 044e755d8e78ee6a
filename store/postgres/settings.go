package postgres

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// selectUnsafeSettings names what is off and only the server's owner can turn on.
// synchronous_commit is not among them, since a trigger turns it on for each of our transactions.
const selectUnsafeSettings = `
	SELECT name FROM unnest(ARRAY['fsync', 'full_page_writes']) name WHERE current_setting(name) = 'off'`

// logUnsafeSettings warns of each setting with which the server can lose what it has committed.
func (s *Store) logUnsafeSettings(ctx context.Context, pool *pgxpool.Pool, log *slog.Logger) error {
	log = cmp.Or(log, slog.Default())
	return statement{sql: selectUnsafeSettings, adHoc: true, row: func(rows pgx.Rows) error {
		var name string
		if err := rows.Scan(&name); err != nil {
			return err
		}
		log.Warn("a PostgreSQL setting is off, so a power cut can lose or corrupt accepted work",
			"store", s.String(), "setting", name)
		return nil
	}}.runOnPool(ctx, pool)
}
