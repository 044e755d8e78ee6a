package slot

import (
	"testing"
	"testing/synctest"
	"time"
)

func lastDollar() (Room, error) { return Room{Left: 1, Cost: 1}, nil }

func TestACostThatIsStoredWhileTheStoreIsAskedStillCounts(t *testing.T) {
	b := NewBudget()
	first, _, _ := b.Reserve(lastDollar)
	_, fits, _ := b.Reserve(func() (Room, error) {
		defer b.Settle(first)
		return lastDollar()
	})
	if fits {
		t.Error("a second call fits, by an answer that lacks the cost of the first")
	}
	if b.Try(0) == nil {
		t.Error("it may not try again at once")
	}
}

func TestCallsTryAgainOneAtATimeWhenACostIsStoredOrAMomentHasPassed(t *testing.T) {
	for name, c := range map[string]struct {
		release func(*Budget, Reserved)
		wait    time.Duration
	}{
		"settled":   {(*Budget).Settle, 0},
		"forgotten": {(*Budget).Forget, budgetPause},
		"under way": {func(*Budget, Reserved) {}, budgetPause},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := NewBudget()
				first, _, _ := b.Reserve(lastDollar)
				if _, fits, _ := b.Reserve(lastDollar); fits {
					t.Fatal("two calls fit into the last dollar")
				}
				granted := make(chan *Slot, 2)
				b.Ask(Holder{}, 0, func(s *Slot) { granted <- s })
				b.Ask(Holder{}, 0, func(s *Slot) { granted <- s })
				began := time.Now()
				c.release(b, first)
				<-granted
				if waited := time.Since(began); waited != c.wait || b.Waiting() != 1 {
					t.Errorf("a call tries after %v, and %d wait", waited, b.Waiting())
				}
			})
		})
	}
}
