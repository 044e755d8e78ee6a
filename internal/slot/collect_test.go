package slot

import (
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

var garbage []byte

func TestGarbageIsCollectedSoonerOnlyWhileMuchOfABudgetIsInUse(t *testing.T) {
	const never = -1
	defer debug.SetGCPercent(debug.SetGCPercent(never))
	synctest.Test(t, func(t *testing.T) {
		m := NewMemory(1e9)
		go m.CollectSooner(t.Context())
		run := m.Runs(1).Try(0)
		for _, c := range []struct {
			used, garbage int64
			collections   uint64
		}{
			{collectFrom - 1, 40e6, 0},
			{collectFrom, 1e6, 0},
			{collectFrom, 40e6, 1},
			{0, 40e6, 0},
		} {
			run.Resize(c.used)
			time.Sleep(time.Second)
			before := readHeap().collections
			garbage = make([]byte, c.garbage)
			time.Sleep(time.Second)
			if got := readHeap().collections - before; got != c.collections {
				t.Errorf("%d bytes in use, and %d of garbage: %d collections", c.used, len(garbage), got)
			}
		}
	})
}
