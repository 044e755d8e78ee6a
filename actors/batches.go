package actors

import (
	"context"
	"time"

	"github.com/legion-go/legion/actors/internal/batch"
	"github.com/legion-go/legion/store"
)

// loadsPerBatch bounds a batch of loads by count, since their size is not known beforehand.
const loadsPerBatch = 64

// makeBatchers sets up the group commit for the calls that a run's actor makes of the store.
func (h *Host) makeBatchers() {
	postSize := func(p store.Post) int { return len(p.Body) }
	claimSize := func(store.Claim) int { return 0 }
	loadSize := func(store.Load) int { return batch.MostBytes / loadsPerBatch }
	budgetSize := func(store.Quota) int { return 0 }
	rosterSize := func(struct{}) int { return 0 }

	h.posts = batch.New(watchWrites(h, "post", h.Store.Post), postSize, storeTimeout)
	h.claims = batch.New(watchWrites(h, "claim", h.Store.Claim), claimSize, storeTimeout)
	h.commits = batch.New(watchWrites(h, "commit", h.commitAndMeasure), writeSize, storeTimeout)
	h.loads = batch.NewForReads(watch(h, "load", h.loadPlain), loadSize, storeTimeout)
	h.budgets = batch.New(watch(h, "check a budget", h.readEachBalanceOnce), budgetSize, storeTimeout)
	h.rosters = batch.New(watch(h, "read the roster", h.readRosterForAll), rosterSize, storeTimeout)
}

// watch returns call, with its failures reported under a name.
func watch[Request, Answer any](h *Host, name string, call batch.Call[Request, Answer]) batch.Call[Request, Answer] {
	return func(ctx context.Context, requests []Request) ([]Answer, error) {
		answers, err := call(ctx, requests)
		if err != nil {
			h.StoreFailed(ctx, name, err)
		}
		return answers, err
	}
}

// watchWrites is watch for a call that changes the store, and whose failure keeps the host from being ready.
func watchWrites[Request, Answer any](
	h *Host, name string, call batch.Call[Request, Answer],
) batch.Call[Request, Answer] {
	return watch(h, name, func(ctx context.Context, requests []Request) ([]Answer, error) {
		if err := h.Refusal(); err != nil {
			return nil, err
		}
		answers, err := call(ctx, requests)
		h.failedWrites.note(name, err)
		return answers, err
	})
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
