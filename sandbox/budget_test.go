package sandbox

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// ledger is a budget of 90 whose accounts have names.
type ledger struct {
	*budget
	t        *testing.T
	accounts map[string]*account
	requests map[string]<-chan struct{}
	dropped  []string
}

func newLedger(t *testing.T) *ledger {
	return &ledger{budget: newBudget(90), t: t, accounts: map[string]*account{}, requests: map[string]<-chan struct{}{}}
}

// ask requests room for a new account.
func (l *ledger) ask(name string, limit int64) {
	l.accounts[name] = &account{limit: limit, drop: func() { l.dropped = append(l.dropped, name) }}
	l.askAgain(name)
}

func (l *ledger) askAgain(name string) { l.requests[name] = l.reserve(l.accounts[name]) }

// idle adds an account that has run, and now holds used.
func (l *ledger) idle(name string, limit, used int64) {
	l.t.Helper()
	l.ask(name, limit)
	l.wantWaiting()
	l.rest(l.accounts[name], used)
}

func (l *ledger) end(name string) {
	l.close(l.accounts[name])
	delete(l.requests, name)
}

func (l *ledger) wantWaiting(want ...string) {
	l.t.Helper()
	var waiting []string
	for name, granted := range l.requests {
		select {
		case <-granted:
		default:
			waiting = append(waiting, name)
		}
	}
	slices.Sort(waiting)
	if !slices.Equal(waiting, want) {
		l.t.Fatalf("%v are waiting, want %v", waiting, want)
	}
}

func (l *ledger) wantDropped(want ...string) {
	l.t.Helper()
	if !slices.Equal(l.dropped, want) {
		l.t.Fatalf("%v were dropped, want %v", l.dropped, want)
	}
}

func TestRoomIsGrantedInOrderOfArrival(t *testing.T) {
	l := newLedger(t)
	l.ask("a", 50)
	l.ask("b", 50)
	l.ask("c", 1)
	l.ask("d", 50)
	l.ask("e", 1)
	l.wantWaiting("b", "c", "d", "e")
	l.end("a")
	l.wantWaiting("d", "e")
	l.end("d")
	l.wantWaiting()
}

func TestAnIdleScriptCountsOnlyWhatItUses(t *testing.T) {
	l := newLedger(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		l.idle(name, 50, 10)
	}
	l.askAgain("a")
	l.ask("fits", 10)
	l.ask("too much", 1)
	l.wantWaiting("too much")
	l.wantDropped()
}

func TestAScriptAboveTheBudgetRunsAlone(t *testing.T) {
	l := newLedger(t)
	l.idle("idle", 10, 1)
	l.ask("before", 10)
	l.ask("huge", 1<<63-1)
	l.ask("later", 1)
	l.wantWaiting("huge", "later")
	l.wantDropped()
	l.end("before")
	l.wantWaiting("later")
	l.wantDropped("idle")
}

func TestIdleScriptsAreDroppedOnlyIfTheyCrowdOutRunningOnes(t *testing.T) {
	l := newLedger(t)
	l.idle("a", 30, 30)
	l.idle("b", 30, 30)
	l.ask("endless", 10)
	l.ask("c", 20)
	l.ask("d", 10)
	l.wantWaiting("d")
	l.wantDropped()
	l.rest(l.accounts["c"], 20)
	l.wantWaiting()
	l.wantDropped("a")
}

func TestTheLargestIsDroppedFirstAndThenThoseNeededLast(t *testing.T) {
	l := newLedger(t)
	for _, name := range []string{"next", "last", "old", "new"} {
		l.idle(name, 10, 10)
	}
	l.idle("large", 40, 40)
	l.ask("running", 10)
	l.ask("first", 85)
	l.askAgain("next")
	l.askAgain("last")
	l.wantDropped()
	l.end("running")
	l.wantDropped("large", "old", "new", "last", "next")
	l.wantWaiting("last", "next")
}

func TestAScriptKeepsItsRoomOnlyForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLedger(t)
		l.ask("kept", 60)
		l.keep(l.accounts["kept"], time.Second)
		l.ask("other", 60)
		l.rest(l.accounts["kept"], 50)
		l.askAgain("kept")
		l.rest(l.accounts["kept"], 50)
		l.wantWaiting("other")

		time.Sleep(time.Second)
		synctest.Wait()
		l.wantWaiting()
		l.wantDropped("kept")
	})
}

func TestAClosedAccountHoldsNothing(t *testing.T) {
	l := newLedger(t)
	l.idle("idle", 10, 10)
	l.idle("waiting", 60, 10)
	l.ask("lingering", 10)
	l.keep(l.accounts["lingering"], time.Hour)
	l.rest(l.accounts["lingering"], 20)
	l.ask("running", 40)
	l.askAgain("waiting")
	l.wantWaiting("waiting")
	for _, name := range []string{"waiting", "idle", "lingering", "running"} {
		l.end(name)
		l.rest(l.accounts[name], 10)
		l.end(name)
	}
	l.ask("all", 90)
	l.ask("more", 1)
	l.wantWaiting("more")
	l.wantDropped()
}
