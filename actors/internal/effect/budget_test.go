package effect

import "testing"

func TestACostThatIsStoredWhileTheStoreIsAskedStillCounts(t *testing.T) {
	var all Reservations
	first, second := all.begin("acme"), all.begin("acme")
	lastDollar := Room{Left: 1, Cost: 1}
	if isReserved, err := first.try(func() (Room, error) { return lastDollar, nil }); !isReserved || err != nil {
		t.Fatalf("the first call got %v and %v", isReserved, err)
	}
	isReserved, err := second.try(func() (Room, error) {
		defer first.end()
		return lastDollar, nil
	})
	if isReserved || err != nil {
		t.Errorf("the second call got %v and %v, from an answer that lacks the cost of the first", isReserved, err)
	}
}

func TestACallThatIsStoppedWhileTheStoreIsAskedLeavesNothingReserved(t *testing.T) {
	var all Reservations
	stopped, next := all.begin("acme"), all.begin("acme")
	lastDollar := Room{Left: 1, Cost: 1}
	_, err := stopped.try(func() (Room, error) {
		stopped.end()
		return lastDollar, nil
	})
	if err == nil {
		t.Error("the call that was stopped may still be made")
	}
	if isReserved, _ := next.try(func() (Room, error) { return lastDollar, nil }); !isReserved {
		t.Error("the next call finds no room")
	}
	stopped.end()
	next.end()
	if len(all.accounts) > 0 {
		t.Errorf("%d accounts are left", len(all.accounts))
	}
}
