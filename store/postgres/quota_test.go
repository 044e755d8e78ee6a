package postgres_test

import (
	"testing"
	"time"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

func limited(caller string, window time.Duration) store.Post {
	p := message(caller)
	p.Quotas = []store.Quota{
		{Account: store.Account{Caller: caller}, Window: window, Turns: 1},
	}
	return p
}

const ageByAnHour = `UPDATE legion_usage SET used_at = used_at - interval '1 hour'`

func TestTheUseOfCallersWhoNeverReturnIsForgotten(t *testing.T) {
	t.Parallel()
	f := open(t, newPool(t, pgtest.URL(t)))
	post(t, f, limited("gone", 90*time.Minute))
	f.exec(ageByAnHour)
	post(t, f, limited("recent", time.Minute))
	f.exec(ageByAnHour)
	post(t, f, limited("new", time.Minute))
	equal(t, "uses", f.number(`SELECT count(*) FROM legion_usage`), 2)
	equal(t, "uses of the first caller", f.number(`SELECT count(*) FROM legion_usage WHERE caller = 'gone'`), 0)
}

func TestForgettingAnotherCallersUseFailsNoSerializableTransaction(t *testing.T) {
	t.Parallel()
	f := open(t, newPool(t, pgtest.URL(t), serializable))
	post(t, f, limited("gone", time.Minute))
	f.exec(ageByAnHour)
	tx := f.begin()
	_, err := tx.Exec(t.Context(), `SELECT FROM legion_usage`)
	ok(t, err)
	post(t, f, limited("ann", time.Minute))
	ok(t, post(t, f.Tx(tx), limited("bob", time.Minute))[0].Err)
	ok(t, tx.Commit(t.Context()))
}
