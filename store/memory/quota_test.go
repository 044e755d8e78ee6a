package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

func TestTheUseOfCallersWhoNeverReturnIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New()
		post := func(caller string, window time.Duration) {
			p := store.Post{UID: uuid.New(), ID: caller, Quotas: []store.Quota{
				{Account: store.Account{Caller: caller}, Window: window, Turns: 1},
			}}
			if _, err := s.Post(t.Context(), []store.Post{p}); err != nil {
				t.Fatal(err)
			}
		}
		post("gone", 90*time.Minute)
		time.Sleep(time.Hour)
		post("recent", time.Minute)
		time.Sleep(time.Hour)
		post("new", time.Minute)
		if len(s.meter.uses) != 2 || len(s.meter.callers) != 2 || s.meter.callers[0].Caller != "recent" {
			t.Errorf("the store has the use %v, want that of the last two callers", s.meter.uses)
		}
	})
}
