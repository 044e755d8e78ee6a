package main

import (
	"context"
	"fmt"
)

// footprint is what one run costs in bytes. It hardly varies, so it is measured once.
type footprint struct {
	contender
	Runs  int     `json:"runs"`
	Bytes float64 `json:"bytes_each"`
}

func (f footprint) String() string { return fmt.Sprintf("%.3f kB", f.Bytes/1000) }

func (b *bench) footprints(ctx context.Context, what string, contenders []contender,
	measure func(context.Context, *database) (footprint, error),
) (all []footprint, err error) {
	samples, err := compete(ctx, b, what, 1, contenders, measure)
	for _, s := range samples {
		all = append(all, s...)
	}
	return all, err
}

func (b *bench) storage(ctx context.Context) (err error) {
	contenders := b.contenders(kindLegion, kindWorkflow, kindDBOS, kindFloor)
	b.results.Storage, err = b.footprints(ctx, "storage", contenders, b.sampleStorage)
	return err
}

// sampleStorage measures how much the tables grow, dead rows and free space included.
func (b *bench) sampleStorage(ctx context.Context, db *database) (footprint, error) {
	var empty int
	w := newWorkload()
	err := withEngine(ctx, db, w, func(e engine) (err error) {
		if empty, err = db.size(ctx); err != nil {
			return err
		}
		return repeat(ctx, b.middleConcurrency(), times(b.storedTurns), newTurns(e, w))
	})
	if err != nil {
		return footprint{}, err
	}
	full, err := db.size(ctx)
	runs := w.begun()
	return footprint{contender: db.contender, Runs: runs, Bytes: float64(full-empty) / float64(runs)}, err
}
