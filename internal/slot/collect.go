package slot

import (
	"context"
	"runtime"
	"runtime/metrics"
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
		}
		for m.Used() >= collectFrom && pace.Sleep(ctx, lookEvery) {
			if readHeap().isWorthCollecting() {
				runtime.GC()
			}
		}
	}
}

type heap struct {
	// objects counts garbage too. live and withPointers are as of the last collection.
	objects, live, withPointers uint64
}

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/total:bytes"},
	}
	metrics.Read(samples)
	return heap{
		objects:      samples[0].Value.Uint64(),
		live:         samples[1].Value.Uint64(),
		withPointers: samples[2].Value.Uint64(),
	}
}

// isWorthCollecting never has a collection cost more, for each byte that it frees, than Go's own pace allows.
func (h heap) isWorthCollecting() bool {
	const leastGrowth = 16 << 20
	return h.objects > h.live+max(h.withPointers, h.live/8, leastGrowth)
}
