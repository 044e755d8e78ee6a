package postgres_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

func TestAPostInATransactionSharesItsFate(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		f := open(t, pool)
		tx := f.begin()
		ok(t, post(t, f.Tx(tx), message("a"))[0].Err)
		ok(t, tx.Rollback(t.Context()))
		wantErr(t, f.load("a").Err, store.ErrNotFound)
		_, err := f.Tx(tx).Post(t.Context(), []store.Post{message("a")})
		wantErr(t, err, pgx.ErrTxClosed)

		tx = f.begin()
		ok(t, post(t, f.Tx(tx), message("a"))[0].Err)
		other := message("a")
		other.Name = "other"
		for _, refused := range post(t, f.Tx(tx), other, message("\x00")) {
			equal(t, "refused", refused.Err != nil, true)
		}
		wantErr(t, f.load("a").Err, store.ErrNotFound)
		ok(t, tx.Commit(t.Context()))
		equal(t, "messages", len(f.load("a").Messages), 1)
		equal(t, "it will be woken", f.load("a").Head.WakeAt.IsZero(), false)
	})
}

func TestBatchesDoNotWaitForAnOpenTransaction(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		f := open(t, pool)
		held, free, creator := f.start("held", entry()), f.start("free", entry()), f.start("creator")
		held.Release, held.Changes[0].Status = true, store.Idle
		creator.Changes = append(creator.Changes, store.Change{
			UID: uuid.New(),
			New: &store.NewAgent{ID: "new", Parent: "creator"},
		})
		tx := f.begin()
		post(t, f.Tx(tx), message("held"), message("new"))

		committed := f.commit(held, free, creator)
		wantErr(t, committed[0].Err, store.ErrBusy)
		ok(t, committed[1].Err)
		wantErr(t, committed[2].Err, store.ErrBusy)
		posted := post(t, f, message("held"), claiming("new", uuid.New()), message("free"))
		wantErr(t, posted[0].Err, store.ErrBusy)
		wantErr(t, posted[1].Err, store.ErrBusy)
		ok(t, posted[2].Err)
		claimed, err := f.Claim(bounded(t), []store.Claim{{UID: held.Changes[0].UID, Process: uuid.New()}})
		ok(t, err)
		wantErr(t, claimed[0].Err, store.ErrBusy)

		// The owner lets go without having seen the message, whose wake-up must stay.
		ok(t, tx.Commit(t.Context()))
		equal(t, "answer", f.commit(held)[0], store.Committed{Counts: store.Counts{Messages: 2}})
		equal(t, "it will be woken", f.load("held").Head.WakeAt.IsZero(), false)
	})
}

func TestTransactionsWaitForEachOther(t *testing.T) {
	t.Parallel()
	f := open(t, newPool(t, pgtest.URL(t)))
	for _, want := range []int64{2, 4} { // First the root is being created, then it exists.
		first, second := f.begin(), f.begin()
		post(t, f.Tx(first), message("a"))
		var posted []store.Posted
		var waiting errgroup.Group
		waiting.Go(func() (err error) {
			posted, err = f.Tx(second).Post(t.Context(), []store.Post{message("a")})
			return err
		})
		eventually(t, "the second waits", func() bool { return f.number(lockWaiters) == 1 })
		ok(t, first.Commit(t.Context()))
		ok(t, waiting.Wait())
		ok(t, second.Commit(t.Context()))
		equal(t, "the second message's number", posted[0].N, want)
	}
}
