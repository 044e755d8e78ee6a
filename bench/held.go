package main

import (
	"context"
	"database/sql"
)

// heldSnapshot measures the step rate while another connection has a transaction
// open. The server can then clear away no row version that is newer than that.
func (b *bench) heldSnapshot(ctx context.Context) error {
	atOnce := b.middleConcurrency()
	rateWith := func(hold bool) func(context.Context) (rateSample, error) {
		return func(ctx context.Context) (rateSample, error) {
			return withDatabase(ctx, b.server, contender{Kind: kindLegion}, func(db *database) (rateSample, error) {
				if hold {
					tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
					if err != nil {
						return rateSample{}, err
					}
					defer func() { _ = tx.Rollback() }() // It has written nothing.
					if _, err := tx.ExecContext(ctx, `SELECT txid_current()`); err != nil {
						return rateSample{}, err
					}
				}
				// The rate is that after the dead rows of four rounds have piled up.
				return b.sampleRateAfter(ctx, db, atOnce, 4*b.duration)
			})
		}
	}
	samples, err := interleave(ctx, b, b.rounds, []trial[rateSample]{
		{"no transaction open", rateWith(false)},
		{"a transaction open", rateWith(true)},
	})
	if err != nil {
		return err
	}
	median := func(i int) float64 { return rateOf(contender{}, atOnce, samples[i]).PerSecond.Median }
	b.aim(atLeast("step rate while a transaction is held open, over that without", median(1)/median(0), 0.5))
	return nil
}
