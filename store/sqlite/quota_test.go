package sqlite

import (
	"testing"
	"time"

	"github.com/legion-go/legion/store"
)

func TestTheUseOfCallersWhoNeverReturnIsForgotten(t *testing.T) {
	path := tempPath(t)
	s := opened(t, path)
	post := func(caller string, window time.Duration) {
		p := firstMessage(caller, newID())
		p.Quotas = []store.Quota{
			{Account: store.Account{Caller: caller}, Window: window, Turns: 1},
		}
		_, err := s.Post(t.Context(), []store.Post{p})
		ok(t, err)
	}
	db := outsider(t, path)
	const ageByAnHour = `UPDATE legion_usage SET used_at = used_at - 3600000000`
	post("gone", 90*time.Minute)
	execute(t, db, ageByAnHour)
	post("recent", time.Minute)
	execute(t, db, ageByAnHour)
	post("new", time.Minute)

	var callers string
	ok(t, db.QueryRow(`SELECT group_concat(caller, ' ' ORDER BY used_at) FROM legion_usage`).Scan(&callers))
	if callers != "recent new" {
		t.Errorf("the store has the use of %q, want that of the last two", callers)
	}
}
