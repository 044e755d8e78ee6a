package slot

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func ignore(*Slot) {}

func TestHoldersAreServedInTurnAndEachInItsOrder(t *testing.T) {
	p := NewPool(1)
	held := p.Try(0)
	var order []string
	for _, name := range []string{"a1", "a2", "a3", "b1", "c1", "b2"} {
		s := p.Ask(Holder{Name: name[:1]}, 0, func(s *Slot) {
			order = append(order, name)
			held = s
		})
		if name == "c1" {
			s.Release()
		}
	}
	for range 6 {
		held.Release()
	}
	if got := strings.Join(order, " "); got != "a1 b1 a2 b2 a3" || p.Taken() != 0 || p.Waiting() != 0 {
		t.Errorf("granted %s, and %d are taken and %d wait", got, p.Taken(), p.Waiting())
	}
}

func TestAWaitThatIsCancelledLeavesTheLine(t *testing.T) {
	p := NewPool(1)
	p.Try(0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Wait(ctx, 0); !errors.Is(err, context.Canceled) || p.Waiting() != 0 {
		t.Errorf("got %v, and %d wait", err, p.Waiting())
	}
}

func TestSmallRunsDoNotOvertakeALargeOne(t *testing.T) {
	runs := NewMemory(1000).Runs(10)
	first := runs.Try(100)
	large := runs.Ask(Holder{}, 5000, ignore)
	if large.IsGranted() || runs.Try(1) != nil {
		t.Fatal("a slot was granted")
	}
	first.Release()
	if !large.IsGranted() {
		t.Error("a run that is larger than the budget does not even run alone")
	}
}

func TestSmallRequestsGetInWhenAllElseIsFull(t *testing.T) {
	m := NewMemory(1e9)
	m.Runs(10).Try(1).Resize(2e9)
	m.Requests(2e6).Try(2e6)
	if !m.IsOverdrawn() || m.Requests(2e6).Try(2e6) != nil || m.IdleRuns(10).Try(1) != nil {
		t.Error("the budget is not full")
	}
	for range 100 {
		if m.Requests(1e5).Try(1e5) == nil {
			t.Fatal("a small request was refused")
		}
	}
}

func TestTheBudgetCountsWhatIsGrantedAndNoLineIsStuck(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m := NewMemory(10_000)
	pools := []*Pool{m.Runs(8), m.Runs(3), m.smallRequests, m.largeRequests}
	var slots []*Slot
	for range 20_000 {
		bytes := random.Int64N(3000)
		switch i := random.IntN(len(slots) + 10); {
		case i >= len(slots):
			holder := []string{"a", "b"}[random.IntN(2)]
			slots = append(slots, pools[random.IntN(len(pools))].Ask(Holder{Name: holder}, bytes, ignore))
		case i%3 == 0:
			slots[i].Resize(bytes)
		default:
			slots[i].Release()
			slots = slices.Delete(slots, i, i+1)
		}
		var granted int64
		for _, s := range slots {
			if s.IsGranted() {
				granted += s.bytes
			} else if s.pool.Taken() == 0 {
				t.Fatal("a slot waits in a pool that has granted none")
			}
		}
		if granted != m.Used() {
			t.Fatalf("%d bytes are granted, but %d are counted", granted, m.Used())
		}
	}
}
