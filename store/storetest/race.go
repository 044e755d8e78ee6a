package storetest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var raceChecks = []check{
	{"PostAndRelease", racePostAndRelease},
	{"Posts", racePosts},
	{"Claims", raceClaims},
	{"Quota", raceQuota},
	{"LoadAndCommit", raceLoadAndCommit},
	{"Deliveries", raceDeliveries},
	{"AddingAndClosingDeliveries", raceAddingAndClosing},
}

// together runs n calls at once and returns their results.
func together[T any](n int, call func(i int) T) []T {
	results, start := make([]T, n), make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	wg.Wait()
	return results
}

func racePostAndRelease(f *fixture) {
	r := f.start("a", f.self())
	for round := range 25 {
		release := r.release(store.Idle, never)
		for _, err := range together(2, func(i int) error {
			if i == round%2 {
				return f.tryPost(message("a")).Err
			}
			return f.tryCommit(release).Err
		}) {
			f.ok(err)
		}
		if l := f.load("a"); l.Head.WakeAt.IsZero() || l.Head.Owner != uuid.Nil || len(l.Messages) != 1 {
			f.Fatalf("want an unowned root that wakes for one message, got %+v", l)
		}
		r = f.claim(r.UID, f.self())
	}
}

func racePosts(f *fixture) {
	self, shared := f.self(), message("same")
	var fresh, claims int
	for _, posted := range together(8, func(int) store.Posted {
		p := claiming(shared, self)
		p.UID = newID()
		return f.tryPost(p)
	}) {
		f.ok(posted.Err)
		equal(f, "the number of a message with one key", posted.N, 1)
		if !posted.Duplicate {
			fresh++
		}
	}
	equal(f, "posts with one key that were not duplicates", fresh, 1)
	equal(f, "messages with one key", f.head("same").Messages, 1)

	var got []int64
	for _, posted := range together(8, func(int) store.Posted { return f.tryPost(claiming(message("new"), self)) }) {
		f.ok(posted.Err)
		equal(f, "the UID", posted.Head.UID, f.head("new").UID)
		got = append(got, posted.N)
		if posted.Claimed {
			claims++
		}
	}
	slices.Sort(got)
	equal(f, "numbers", got, []int64{1, 2, 3, 4, 5, 6, 7, 8})
	equal(f, "stored messages", numbers(f.load("new").Messages), got)
	equal(f, "posts that claimed", claims, 1)
}

func raceClaims(f *fixture) {
	rivals, dead := []*process{f.self(), f.join(), f.join()}, f.join()
	var roots []uuid.UUID
	for i := range 5 {
		roots = append(roots, f.start(fmt.Sprint("orphan", i), dead).UID)
		roots = append(roots, f.post(message(fmt.Sprint("new", i))).Head.UID)
	}
	f.leave(dead)

	winners := map[uuid.UUID]uuid.UUID{}
	for rival, answers := range together(len(rivals), func(i int) []store.Claimed {
		var claims []store.Claim
		for _, uid := range roots {
			claims = append(claims, store.Claim{UID: uid, Process: rivals[i].id})
		}
		if i == 1 {
			slices.Reverse(claims)
		}
		return f.claimAll(claims...)
	}) {
		for _, claimed := range answers {
			if claimed.Err != nil {
				f.is("a claim that lost", claimed.Err, store.ErrOwned)
				continue
			}
			equal(f, "another winner of "+claimed.Head.ID, winners[claimed.Head.UID], uuid.Nil)
			winners[claimed.Head.UID] = rivals[rival].id
		}
	}
	equal(f, "roots that were won", len(winners), len(roots))
	for _, h := range f.list(store.Filter{}) {
		equal(f, "the owner of "+h.ID, h.Owner, winners[h.UID])
	}
}

func raceQuota(f *fixture) {
	for limit, q := range quotasOf(3) {
		answers := together(8, func(i int) store.Posted {
			return f.tryPost(under(q, message(fmt.Sprint(q.Caller, i))))
		})
		equal(f, "messages accepted under the limit "+string(limit), f.accepted(answers, limit), 3)
	}
}

// raceLoadAndCommit keeps the journals of a root and its child the same length.
func raceLoadAndCommit(f *fixture) {
	const steps = 30
	r, sub := f.start("a", f.self()), child("a.1", "a", "x")
	r.commit(with(r.step("x"), sub))
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		sub.New = nil
		for sub.Seq < steps && !f.Failed() {
			sub.Seq++
			w := with(r.step("x"), sub)
			f.is("a write", f.tryCommit(w).Err, nil)
			r.Seq, r.Writes = sub.Seq, w.N
		}
	})
	f.await("the last write", func() bool {
		l := f.load("a")
		equal(f, "descendants", len(l.Descendants), 1)
		for _, a := range append(l.Descendants, l.Agent) {
			equal(f, "the Seq of "+a.Head.ID, a.Head.Seq, l.Head.Seq)
			equal(f, "the number of entries of "+a.Head.ID, int64(len(a.Entries)), l.Head.Seq)
		}
		return l.Head.Seq == steps || f.Failed()
	})
}

func raceDeliveries(f *fixture) {
	rivals := []*process{f.self(), f.join(), f.join()}
	want, got := map[uuid.UUID]int{}, map[uuid.UUID]int{}
	var working []uuid.UUID
	for i := range 6 {
		ids := f.start(fmt.Sprint("a", i), f.self()).deliver("ops", "mail", "ops")
		want[ids[0]], want[ids[1]] = 1, 1
		working = append(working, ids...)
	}
	f.await("the deliveries to be taken", func() bool {
		for _, taken := range together(len(rivals), func(i int) []store.Delivery {
			c := deliveryClaim(rivals[i], working...)
			c.Limit = 3
			taken, err := f.store.ClaimDeliveries(f.ctx, c)
			f.is("ClaimDeliveries", err, nil)
			return taken
		}) {
			for _, d := range taken {
				got[d.ID]++
			}
		}
		return len(got) >= len(want) || f.Failed()
	})
	equal(f, "how often each delivery was taken", got, want)
}

// raceAddingAndClosing adds a delivery just as all those ahead of it are closed, which must not leave it waiting.
func raceAddingAndClosing(f *fixture) {
	r := f.start("a", f.self())
	for range 20 {
		ahead := r.deliver("ops", "ops")
		var updates []store.DeliveryUpdate
		for _, id := range ahead {
			update := store.DeliveryUpdate{ID: id, Version: f.delivery(id).Version, Status: store.DeliveryDiscarded}
			updates = append(updates, update)
		}
		w := delivering(r.step(), "ops")
		for _, err := range together(len(ahead)+1, func(i int) error {
			if i == len(ahead) {
				return f.tryCommit(w).Err
			}
			return f.store.UpdateDelivery(f.ctx, updates[i])
		}) {
			f.ok(err)
		}
		r.commit(w)
		f.takes("once those ahead are closed", deliveryClaim(f.self()), w.Deliveries[0].ID)
		f.setStatus(w.Deliveries[0].ID, store.DeliverySent, 0)
	}
}
