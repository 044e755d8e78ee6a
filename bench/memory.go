package main

import (
	"context"
	"errors"
	"runtime"
)

// waitersAtOnce is how many waiting runs are being started at a time.
const waitersAtOnce = 64

func (b *bench) memory(ctx context.Context) (err error) {
	contenders := b.contenders(kindLegion, kindWorkflow, kindDBOS)
	b.results.Memory, err = b.footprints(ctx, "memory", contenders, b.sampleMemory)
	return err
}

// sampleMemory uses a new process, since Go keeps what goroutines of earlier parts have left, and reuses it.
func (b *bench) sampleMemory(ctx context.Context, db *database) (footprint, error) {
	runs := b.waiting
	if db.contender.Kind == kindDBOS {
		runs = b.dbosWaiting
	}
	c, err := startChild(ctx, order{Role: roleWaiter, Contender: db.contender, Address: db.address, Runs: runs})
	if err != nil {
		return footprint{}, err
	}
	defer c.kill()
	n, err := c.next()
	if err != nil {
		return footprint{}, err
	}
	each := footprint{contender: db.contender, Runs: runs, Bytes: float64(n.Bytes) / float64(runs)}
	return each, db.expect(ctx, 0, warmUpRuns(runs)+runs)
}

// warmUpRuns is how many runs start waiting before the first reading, so that pools and caches are in both readings.
func warmUpRuns(runs int) int { return runs/20 + 1 }

// serveWaiter tells its parent how much its memory grows as the runs start waiting.
func serveWaiter(ctx context.Context, o order, p parent) error {
	db, err := openDatabase(ctx, o.Contender, o.Address)
	if err != nil {
		return err
	}
	e, err := startEngine(ctx, o.Contender, o.Address, newWorkload())
	if err != nil {
		return err
	}
	waiting := 0
	memoryWith := func(more int) (int64, error) {
		err := repeat(ctx, waitersAtOnce, times(more), func(ctx context.Context, i int) error {
			return e.(waiter).wait(ctx, waiting+i)
		})
		waiting += more
		if err == nil {
			err = db.await(ctx, db.audit.waiting, waiting)
		}
		return liveBytes(), err
	}
	before, err := memoryWith(warmUpRuns(o.Runs))
	if err != nil {
		return err
	}
	after, err := memoryWith(o.Runs)
	// The engine and the database must be in the second reading, as they were in the first.
	runtime.KeepAlive(e)
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	err = p.tell(news{Bytes: after - before})
	// The parent kills it, where a shutdown would log every waiting run.
	<-p.released
	return err
}

// liveBytes returns the size of the heap and the stacks. It takes a collection
// to halve a stack that is too large, and two to empty a sync.Pool.
func liveBytes() int64 {
	for range 4 {
		runtime.GC()
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}
