package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience bounds one measurement, beyond its -duration, so that a stuck contender is an error.
const patience = 5 * time.Minute

// trial is one measurement, which can be repeated.
type trial[T fmt.Stringer] struct {
	name    string
	measure func(context.Context) (T, error)
}

// interleave repeats the trials, in an order that rotates from round to round,
// and returns the samples of each.
func interleave[T fmt.Stringer](ctx context.Context, b *bench, rounds int, trials []trial[T]) ([][]T, error) {
	samples := make([][]T, len(trials))
	for round := range rounds {
		for place := range trials {
			i := (place + round) % len(trials)
			ctx, cancel := context.WithTimeout(ctx, patience+2*b.duration)
			sample, err := trials[i].measure(ctx)
			cancel()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", trials[i].name, err)
			}
			fmt.Fprintf(b.progress, "%d/%d  %-40s %s\n", round+1, rounds, trials[i].name, sample)
			samples[i] = append(samples[i], sample)
		}
	}
	return samples, nil
}

// compete interleaves a measurement of each contender, every time on a fresh database.
func compete[T fmt.Stringer](ctx context.Context, b *bench, what string, rounds int, contenders []contender,
	measure func(context.Context, *database) (T, error),
) ([][]T, error) {
	var trials []trial[T]
	for _, c := range contenders {
		onFreshDatabase := func(ctx context.Context) (T, error) {
			return withDatabase(ctx, b.server, c, func(db *database) (T, error) { return measure(ctx, db) })
		}
		trials = append(trials, trial[T]{name: what + ": " + c.name(), measure: onFreshDatabase})
	}
	return interleave(ctx, b, rounds, trials)
}

// figure is the median of some rounds, and their range.
type figure struct {
	Median float64 `json:"median"`
	Least  float64 `json:"least"`
	Most   float64 `json:"most"`
}

func figureOf[T any](samples []T, value func(T) float64) figure {
	var v []float64
	for _, s := range samples {
		v = append(v, value(s))
	}
	slices.Sort(v)
	n := len(v)
	return figure{Median: (v[(n-1)/2] + v[n/2]) / 2, Least: v[0], Most: v[n-1]}
}

// repeat calls job with 0, 1, 2… from this many goroutines, for as long as more says.
func repeat(ctx context.Context, atOnce int, more func(i int) bool, job func(context.Context, int) error) error {
	var next atomic.Int64
	group, running := errgroup.WithContext(ctx)
	for range atOnce {
		group.Go(func() error {
			for running.Err() == nil {
				i := int(next.Add(1) - 1)
				if !more(i) {
					return nil
				}
				if err := job(running, i); err != nil {
					return err
				}
			}
			return running.Err()
		})
	}
	return group.Wait()
}

func times(n int) func(int) bool { return func(i int) bool { return i < n } }

// newTurns is a job for repeat that runs a new turn each time.
func newTurns(e engine, w *workload) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error { return e.turn(ctx, w.begin(0)) }
}
