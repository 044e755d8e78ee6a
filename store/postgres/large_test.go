package postgres_test

import (
	"runtime"
	"testing"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

// It is not parallel, since it measures the heap.
func TestALargeBodyIsCopiedLittleAndNotKept(t *testing.T) {
	const size = 16 << 20
	for name, url := range map[string]string{"direct": pgtest.URL(t), "pooled": pgtest.Bouncer(t, pgtest.URL(t))} {
		f := open(t, newPool(t, url, oneConnection))
		body := make([]byte, size)
		step, batched := f.start("step", body), f.start("batched", body, nil, nil)
		p := message("posted")
		p.Body = body
		for _, c := range []struct {
			what string
			// The driver makes one copy on the way in. On the way out, it has a buffer of twice the size.
			copies uint64
			work   func()
		}{
			{"a step", 1, func() { ok(t, f.commit(step)[0].Err) }},
			{"a write of three entries", 2, func() { ok(t, f.commit(batched)[0].Err) }},
			{"a post", 2, func() { ok(t, post(t, f, p)[0].Err) }},
			{"a load", 3, func() { ok(t, f.load("posted").Err) }},
			{"a range", 3, func() {
				_, err := f.Entries(t.Context(), store.Range{UID: step.Changes[0].UID})
				ok(t, err)
			}},
		} {
			before := settledHeap()
			c.work()
			after := settledHeap()
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > c.copies*size+size/2 {
				t.Errorf("%s, %s allocated %d MiB", name, c.what, allocated>>20)
			}
			if after.HeapAlloc > before.HeapAlloc+size/2 {
				t.Errorf("%s, %s left %d MiB in use", name, c.what, (after.HeapAlloc-before.HeapAlloc)>>20)
			}
		}
		runtime.KeepAlive(body)
	}
}

// settledHeap collects twice, which empties every sync.Pool.
func settledHeap() (m runtime.MemStats) {
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m
}
