package actors

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/store"
)

const (
	// crowd is how many requests are worth a second call of the store beside one that is out.
	crowd         = 20
	maxBatch      = 256
	maxBatchBytes = 32 << 20
	// loadWeight stands in for a load's size, which is not known beforehand.
	loadWeight = maxBatchBytes / 64
	// storeTimeout bounds one call of the store, so that a dead connection is given up.
	storeTimeout = 30 * time.Second
)

// batcher is the group commit: the requests that are ready together share one
// call of the store. Nothing waits for a batch to fill. Each actor has at most
// one request out, which bounds the queue and keeps an agent from appearing twice.
type batcher[Req, Res any] struct {
	call func(context.Context, []Req) ([]Res, error)
	size func(Req) int
	// bell wakes the sender; crowded, a second one for while the first is out and many wait.
	bell, crowded pace.Bell

	mu    sync.Mutex
	queue batch[Req, Res]
}

// batch is requests, each with the function that takes its answer.
type batch[Req, Res any] struct {
	requests []Req
	done     []func(Res, error)
}

func newBatcher[Req, Res any](call func(context.Context, []Req) ([]Res, error), size func(Req) int) *batcher[Req, Res] {
	return &batcher[Req, Res]{call: call, size: size, bell: pace.NewBell(), crowded: pace.NewBell()}
}

// add queues a request. Done must not block.
func (b *batcher[Req, Res]) add(request Req, done func(Res, error)) {
	b.mu.Lock()
	b.queue.requests, b.queue.done = append(b.queue.requests, request), append(b.queue.done, done)
	crowded := len(b.queue.requests) >= crowd
	b.mu.Unlock()
	if b.bell.Ring(); crowded {
		b.crowded.Ring()
	}
}

func (b *batcher[Req, Res]) serve(ctx context.Context) { b.work(ctx, b.bell, 1) }

// assist overlaps a second batch with the first, so that one can run in the database while the other is on the disk or the wire.
func (b *batcher[Req, Res]) assist(ctx context.Context) { b.work(ctx, b.crowded, crowd) }

func (b *batcher[Req, Res]) work(ctx context.Context, bell pace.Bell, least int) {
	var taken batch[Req, Res]
	for ctx.Err() == nil {
		if b.take(&taken, least); len(taken.requests) > 0 {
			b.send(ctx, taken)
			clear(taken.requests)
			clear(taken.done)
			continue
		}
		select {
		case <-ctx.Done():
		case <-bell:
		}
	}
}

// take moves the next batch from the queue into taken, if so many requests wait.
func (b *batcher[Req, Res]) take(taken *batch[Req, Res], least int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q, n := &b.queue, 0
	for bytes := 0; len(q.requests) >= least && n < min(len(q.requests), maxBatch) && bytes < maxBatchBytes; n++ {
		if b.size != nil {
			bytes += b.size(q.requests[n])
		}
	}
	taken.requests, taken.done = append(taken.requests[:0], q.requests[:n]...), append(taken.done[:0], q.done[:n]...)
	q.requests, q.done = slices.Delete(q.requests, 0, n), slices.Delete(q.done, 0, n)
}

func (b *batcher[Req, Res]) send(ctx context.Context, taken batch[Req, Res]) {
	requests := taken.requests
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var results []Res
	err := panics.Try(func() (err error) {
		if results, err = b.call(ctx, requests); err == nil && len(results) != len(requests) {
			err = fmt.Errorf("the store gave %d answers to %d requests", len(results), len(requests))
		}
		return err
	})
	if err != nil {
		results = make([]Res, len(requests))
	}
	for i, done := range taken.done {
		done(results[i], err)
	}
}

func (h *Host) commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	began := time.Now()
	defer func() { h.Telemetry.GroupCommit(len(writes), time.Since(began)) }()
	return h.Store.Commit(ctx, writes)
}

func writeSize(w store.Write) (size int) {
	for _, change := range w.Changes {
		for _, entry := range change.Entries {
			size += len(entry)
		}
	}
	return size
}
