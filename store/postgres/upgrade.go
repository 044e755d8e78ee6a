package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/legion-go/legion/store"
)

// upgrade migrates a schema that an older program has used. Two versions never run side by side.
func (m *migration) upgrade(ctx context.Context, found int) error {
	if err := m.checkOwner(ctx, found); err != nil {
		return err
	}
	err := m.excludeOlder(ctx, found)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == lockNotAvailable {
		return fmt.Errorf("cannot upgrade the database while another transaction holds its tables: "+
			"let that end, or find it in pg_stat_activity and end it, then try again: %w", err)
	}
	if err != nil {
		return err
	}
	return m.keepingRights(ctx, func() error { return m.applyAfter(ctx, found) })
}

// checkOwner refuses a role that may use the tables but not change them.
func (m *migration) checkOwner(ctx context.Context, found int) error {
	var owner string
	var actsAsOwner bool
	err := m.each(ctx, scanInto(&owner, &actsAsOwner), `
		SELECT tableowner, pg_has_role(tableowner, 'USAGE') FROM pg_tables
		WHERE schemaname = $1 AND tablename = 'legion_agents'`, m.schema)
	if err != nil || actsAsOwner {
		return err
	}
	old := &store.SchemaError{Found: found, Want: schemaVersion}
	return fmt.Errorf("%w as the role %q, which owns the tables", old, owner)
}

// excludeOlder refuses while the lease of an older process has not ended. Otherwise it waits for
// the transactions that are writing, and keeps out any more until the migration has committed.
func (m *migration) excludeOlder(ctx context.Context, found int) error {
	// This lock holds back renewals but not reads, so a refusal hardly delays the older processes.
	_, err := m.tx.Exec(ctx, m.qualify(`
		SET LOCAL lock_timeout = '10s';
		LOCK TABLE {schema}.legion_processes IN EXCLUSIVE MODE`))
	if err != nil {
		return err
	}
	alive, err := m.liveProcesses(ctx)
	if err != nil {
		return err
	}
	if len(alive) > 0 {
		return &store.InUseError{Found: found, Want: schemaVersion, Processes: alive}
	}
	// A tool's transaction takes legion_results first, and may then send a message.
	_, err = m.tx.Exec(ctx, m.qualify(`
		LOCK TABLE {schema}.legion_results, {schema}.legion_agents, {schema}.legion_deliveries;
		DELETE FROM {schema}.legion_processes`))
	return err
}

func (m *migration) liveProcesses(ctx context.Context) (alive []store.Process, err error) {
	err = m.each(ctx, func(rows pgx.Rows) error {
		var p store.Process
		err := rows.Scan((*id)(&p.ID), &p.Host, &p.PID, &p.ExpiresAt)
		alive = append(alive, p)
		return err
	}, m.qualify(`
		SELECT id, host, pid, expires_at FROM {schema}.legion_processes
		WHERE expires_at > clock_timestamp() ORDER BY host, pid`))
	return alive, err
}
