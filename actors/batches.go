package actors

import (
	"context"
	"time"

	"github.com/legion-go/legion/actors/internal/batch"
	"github.com/legion-go/legion/store"
)

// loadsPerBatch bounds a batch of loads by count, since their size is not known beforehand.
const loadsPerBatch = 64

// makeBatchers sets up the group commit for the four calls that a run's actor makes of the store.
func (h *Host) makeBatchers() {
	postSize := func(p store.Post) int { return len(p.Body) }
	claimSize := func(store.Claim) int { return 0 }
	loadSize := func(store.Load) int { return batch.MostBytes / loadsPerBatch }

	h.posts = batch.New(h.Store.Post, postSize, storeTimeout)
	h.claims = batch.New(h.Store.Claim, claimSize, storeTimeout)
	h.loads = batch.New(h.Store.Load, loadSize, storeTimeout)
	h.commits = batch.New(h.commitAndMeasure, writeSize, storeTimeout)
}

func (h *Host) commitAndMeasure(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	began := time.Now()
	defer func() { h.config.Telemetry.GroupCommit(len(writes), time.Since(began)) }()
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
