package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// rate is how fast a contender takes steps.
type rate struct {
	contender
	AtOnce    int    `json:"at_once"`
	PerSecond figure `json:"steps_per_second"`
	// P50 and P99 are of the time from a step's return to the next one's start.
	P50 float64 `json:"p50_ms"`
	P99 float64 `json:"p99_ms"`
	// Turns and Gaps count what was timed, in all rounds.
	Turns int `json:"turns"`
	Gaps  int `json:"gaps"`
}

type rateSample struct {
	turns, gaps         int
	perSecond, p50, p99 float64
}

func (s rateSample) String() string { return fmt.Sprintf("%.0f steps/s", s.perSecond) }

func rateOf(c contender, atOnce int, samples []rateSample) rate {
	r := rate{contender: c, AtOnce: atOnce,
		PerSecond: figureOf(samples, func(s rateSample) float64 { return s.perSecond }),
		P50:       figureOf(samples, func(s rateSample) float64 { return s.p50 }).Median,
		P99:       figureOf(samples, func(s rateSample) float64 { return s.p99 }).Median,
	}
	for _, s := range samples {
		r.Turns += s.turns
		r.Gaps += s.gaps
	}
	return r
}

func (b *bench) steps(ctx context.Context) error {
	contenders := b.contenders(kinds...)
	for _, atOnce := range b.concurrency {
		samples, err := compete(ctx, b, fmt.Sprintf("%d at once", atOnce), b.rounds, contenders,
			func(ctx context.Context, db *database) (rateSample, error) { return b.sampleRate(ctx, db, atOnce) })
		if err != nil {
			return err
		}
		for i, c := range contenders {
			b.results.Steps = append(b.results.Steps, rateOf(c, atOnce, samples[i]))
		}
	}
	return nil
}

// sampleRate warms a contender up and times it.
func (b *bench) sampleRate(ctx context.Context, db *database, atOnce int) (rateSample, error) {
	return b.sampleRateAfter(ctx, db, atOnce, b.duration/4)
}

func (b *bench) sampleRateAfter(
	ctx context.Context, db *database, atOnce int, warmUp time.Duration,
) (s rateSample, err error) {
	w := newWorkload()
	err = withEngine(ctx, db, w, func(e engine) error {
		if _, err := timeTurns(ctx, e, w, atOnce, warmUp); err != nil {
			return err
		}
		// No contender pays for another's garbage.
		runtime.GC()
		return b.profiler.record(db.contender, func() (err error) {
			s, err = timeTurns(ctx, e, w, atOnce, b.duration)
			return err
		})
	})
	return s, err
}

// timeTurns starts turns for d, and stops the clock when the last has ended.
// So the time holds whole turns only, each with its start and its end.
func timeTurns(ctx context.Context, e engine, w *workload, atOnce int, d time.Duration) (rateSample, error) {
	before := w.begun()
	start := time.Now()
	err := repeat(ctx, atOnce, func(i int) bool { return i < atOnce || time.Since(start) < d }, newTurns(e, w))
	elapsed := time.Since(start)
	turns := w.begun() - before
	gaps := w.takeGaps()
	if err != nil || len(gaps) == 0 {
		return rateSample{}, err
	}
	slices.Sort(gaps)
	percentile := func(p int) float64 { return gaps[(len(gaps)*p-1)/100].Seconds() * 1000 }
	return rateSample{
		turns:     turns,
		gaps:      len(gaps),
		perSecond: float64(turns*w.steps) / elapsed.Seconds(),
		p50:       percentile(50),
		p99:       percentile(99),
	}, nil
}
