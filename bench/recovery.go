package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// killedStep is the step that every run is inside when its process is killed.
const killedStep = 11

// recoveryTime runs from the start of a process until all killed runs have ended.
type recoveryTime struct {
	contender
	Runs    int    `json:"runs"`
	Seconds figure `json:"seconds"`
	// Steps counts those that ran after a kill, in all rounds.
	Steps int `json:"steps"`
}

type recoverySample struct {
	elapsed time.Duration
	steps   int
}

func (s recoverySample) String() string { return fmt.Sprintf("%.2f s", s.elapsed.Seconds()) }

func (b *bench) recovery(ctx context.Context) error {
	contenders := b.contenders(kindLegion, kindWorkflow, kindDBOS)
	samples, err := compete(ctx, b, "recovery", b.rounds, contenders, b.sampleRecovery)
	if err != nil {
		return err
	}
	for i, c := range contenders {
		seconds := figureOf(samples[i], func(s recoverySample) float64 { return s.elapsed.Seconds() })
		r := recoveryTime{contender: c, Runs: b.killed, Seconds: seconds}
		for _, s := range samples[i] {
			r.Steps += s.steps
		}
		b.results.Recovery = append(b.results.Recovery, r)
	}
	return nil
}

func (b *bench) sampleRecovery(ctx context.Context, db *database) (s recoverySample, err error) {
	if err := interrupt(ctx, db, b.killed); err != nil {
		return s, err
	}
	start := time.Now()
	successor, err := startChild(ctx, order{
		Role:      roleSuccessor,
		Contender: db.contender,
		Address:   db.address,
		Runs:      b.killed,
		Profile:   b.profiler.covers(db.contender),
	})
	if err != nil {
		return s, err
	}
	defer successor.kill()
	// The database is polled only once every run is at its last step, so that polling slows nobody.
	if _, err := successor.next(); err != nil {
		return s, err
	}
	if err := db.await(ctx, db.audit.finished, b.killed); err != nil {
		return s, err
	}
	s.elapsed = time.Since(start)
	last, err := successor.release()
	if err != nil {
		return s, err
	}
	s.steps = last.Steps
	return s, errors.Join(db.expect(ctx, b.killed, b.killed*turnSteps), b.profiler.add(last.Profile))
}

// interrupt leaves in db this many runs whose process was killed.
func interrupt(ctx context.Context, db *database, runs int) error {
	victim, err := startChild(ctx, order{Role: roleVictim, Contender: db.contender, Address: db.address, Runs: runs})
	if err != nil {
		return err
	}
	defer victim.kill()
	if _, err := victim.next(); err != nil {
		return err
	}
	return db.expect(ctx, 0, runs*(killedStep-1))
}

// tally counts a workload's steps, and closes reached when all runs are inside one of them.
type tally struct {
	runs, step   int
	reached      chan struct{}
	all, arrived atomic.Int64
}

func newTally(runs, step int) *tally {
	return &tally{runs: runs, step: step, reached: make(chan struct{})}
}

func (t *tally) count(step int) {
	t.all.Add(1)
	if step != t.step {
		return
	}
	if arrived := t.arrived.Add(1); arrived == int64(t.runs) {
		close(t.reached)
	}
}

func (t *tally) news() news { return news{Steps: int(t.all.Load())} }

// serveVictim starts the runs, and tells its parent when all are inside killedStep, where they stay.
func serveVictim(ctx context.Context, o order, p parent) error {
	w, t := newWorkload(), newTally(o.Runs, killedStep)
	w.inside = func(step int) {
		t.count(step)
		if step == killedStep {
			select {}
		}
	}
	e, err := startEngine(ctx, o.Contender, o.Address, w)
	if err != nil {
		return err
	}
	failed := make(chan error, o.Runs)
	for range o.Runs {
		go func() { failed <- e.turn(ctx, w.begin(0)) }()
	}
	select {
	case <-t.reached:
		err = p.tell(t.news())
		<-p.released
	case err = <-failed:
	case <-p.released:
	}
	return err
}

// serveSuccessor only boots its contender. It tells its parent when all runs are at
// their last step and, once released, again if no finished step ran a second time.
func serveSuccessor(ctx context.Context, o order, p parent) error {
	w, t := newWorkload(), newTally(o.Runs, turnSteps)
	w.inside = t.count
	for range o.Runs {
		w.begin(killedStep - 1)
	}
	profile, err := profileIf(o.Profile, func() error {
		e, err := startEngine(ctx, o.Contender, o.Address, w)
		if err != nil {
			return err
		}
		select {
		case <-t.reached:
			err = p.tell(t.news())
			<-p.released
		case <-p.released:
		}
		return errors.Join(err, e.close(), w.check())
	})
	if err != nil {
		return err
	}
	last := t.news()
	last.Profile = profile
	return p.tell(last)
}
