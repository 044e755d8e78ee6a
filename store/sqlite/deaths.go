package sqlite

import (
	"context"

	"github.com/legion-go/legion/store"
)

const latestDeathsFirst = ` FROM legion_deaths ORDER BY reaped_at DESC, id`

// recordDeaths records processes that are still registered, and forgets all but the latest deaths.
func (t *tx) recordDeaths(dead []store.Process) error {
	const record = `INSERT OR REPLACE INTO legion_deaths
		SELECT ` + processColumns + `, ? FROM legion_processes WHERE id = ?`
	for _, p := range dead {
		if err := t.exec(record, micros(t.now), p.ID[:]); err != nil {
			return err
		}
	}
	return t.exec(`DELETE FROM legion_deaths WHERE id NOT IN (SELECT id`+latestDeathsFirst+limit+`)`, store.DeathsKept)
}

// Deaths implements [store.Store].
func (s *Store) Deaths(ctx context.Context) ([]store.Death, error) {
	fields := func(d *store.Death) []any { return append(processFields(&d.Process), (*stamp)(&d.ReapedAt)) }
	return fetch(ctx, s, reading, func(t *tx) ([]store.Death, error) {
		return collect(t, fields, `SELECT `+processColumns+`, reaped_at`+latestDeathsFirst)
	})
}
