package slot

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/pace"
)

// Go lets the heap double between collections, though what a collection costs goes by the pointers in the heap.
// Conversations are mostly text, so a process that holds many would take twice their memory to save little time.
// While a budget is much in use, collections are therefore asked for by the size of what they have to scan.

// collectFrom is how much of a budget must be in use for that.
const collectFrom = 32 << 20

// lookEvery is how often the heap is looked at meanwhile.
const lookEvery = 20 * time.Millisecond

// CollectSooner does that until ctx ends. It changes none of the collector's settings.
func (m *Memory) CollectSooner(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.muchInUse:
			m.watchHeap(ctx)
		}
	}
}

func (m *Memory) watchHeap(ctx context.Context) {
	var collections sync.WaitGroup
	defer collections.Wait()
	collected := readHeap()
	hasAsked := false
	for m.Used() >= collectFrom && pace.Sleep(ctx, lookEvery) {
		switch now := readHeap(); {
		case now.collections > collected.collections:
			collected = now
			hasAsked = false
		case !hasAsked && now.allocated > collected.allocated+collected.allowedGrowth():
			hasAsked = true
			// In a busy process the call returns only long after the collection, when the next may be overdue.
			collections.Go(runtime.GC)
		}
	}
}

type heap struct {
	// collections and allocated count since the process started.
	collections, allocated uint64
	// live and withPointers are as of the last collection.
	live, withPointers uint64
}

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/total:bytes"},
	}
	metrics.Read(samples)
	return heap{
		collections:  samples[0].Value.Uint64(),
		allocated:    samples[1].Value.Uint64(),
		live:         samples[2].Value.Uint64(),
		withPointers: samples[3].Value.Uint64(),
	}
}

// allowedGrowth is Go's own for a heap that is all pointers, so a program whose heap is mostly its own sees no change.
func (h heap) allowedGrowth() uint64 {
	const least = 16 << 20
	return max(h.withPointers, h.live/8, least)
}
