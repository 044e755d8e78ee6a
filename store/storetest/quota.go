package storetest

import (
	"errors"
	"strings"
	"time"

	"github.com/legion-go/legion/store"
)

var quotaChecks = []check{
	{"Turns", quotaTurns},
	{"Tokens", quotaTokens},
	{"Running", quotaRunning},
	{"Window", quotaWindow},
	{"TwoWindows", quotaTwoWindows},
	{"WithinABatch", quotaWithinABatch},
	{"Spend", quotaSpend},
	{"Grain", quotaGrain},
	{"TenantAndCaller", quotaOfTenantAndCaller},
	{"Usage", usageOfTenants},
}

func under(q store.Quota, p store.Post) store.Post {
	p.Quotas = append(p.Quotas, q)
	return p
}

func caller(name string) store.Account { return store.Account{Caller: name} }

// overQuota checks that err is a refusal at limit, and returns its RetryAfter.
func (f *fixture) overQuota(err error, limit store.QuotaLimit) time.Duration {
	f.Helper()
	refusal, ok := errors.AsType[*store.QuotaError](err)
	if !ok {
		f.Fatalf("got error %v, want a QuotaError", err)
	}
	equal(f, "the Limit of the QuotaError", refusal.Limit, limit)
	return refusal.RetryAfter
}

// freedBy checks that p is refused until what was used from first to last has left the window.
func (f *fixture) freedBy(p store.Post, limit store.QuotaLimit, first, last time.Time) {
	f.Helper()
	before := f.now()
	wait := f.overQuota(f.tryPost(p).Err, limit)
	spent := f.now().Sub(before) + time.Millisecond
	f.between("the use that RetryAfter waits for", before.Add(wait-p.Quotas[0].Window), first.Add(-spent), last)
}

func quotaTurns(f *fixture) {
	q := store.Quota{Account: caller("日'" + strings.Repeat("x", 252)), Window: time.Hour, Turns: 2}
	start, first := f.now(), under(q, message("a"))
	root := f.post(first).Head
	end := f.tick()
	f.post(under(q, signal(root)))
	f.post(first)
	full := under(q, message("a"))
	full.MaxUnread = 1
	f.is("a message to a full inbox", f.tryPost(full).Err, store.ErrInboxFull)
	f.is("the second turn, since signals, resends and refusals are free", f.tryPost(under(q, message("b"))).Err, nil)

	f.freedBy(under(q, message("c")), store.LimitTurns, start, end)
	f.absent("c")
	f.is("a full inbox past the quota", f.tryPost(full).Err, store.ErrInboxFull)
	f.is("a resend past the quota", f.tryPost(first).Err, nil)
	f.is("a signal past the quota", f.tryPost(under(q, signal(root))).Err, nil)

	f.ok(f.store.Delete(f.ctx, store.Delete{UID: root.UID}))
	f.overQuota(f.tryPost(under(q, message("a"))).Err, store.LimitTurns)
	f.is("no bound", f.tryPost(under(store.Quota{Account: caller(q.Caller), Window: time.Hour}, message("a"))).Err, nil)
	q.Caller = "other"
	f.is("another caller", f.tryPost(under(q, message("a"))).Err, nil)
	for range 3 {
		f.is("no quota", f.tryPost(message("a")).Err, nil)
	}
}

func (r *run) spending(who string, tokens int64) store.Write {
	w := r.step()
	amount := store.Amount{InputTokens: tokens / 2, OutputTokens: tokens - tokens/2}
	w.Uses = []store.Use{{Account: caller(who), Amount: amount}}
	return w
}

func quotaTokens(f *fixture) {
	q := store.Quota{Account: caller("ann"), Window: time.Hour, Tokens: 100}
	r := &run{f, f.post(claiming(under(q, message("a")), f.self())).Head}
	r.commit(r.spending("bob", 1000))
	start, w := f.now(), r.spending("ann", 99)
	r.commit(w)
	r.commit(w)
	w.Epoch++
	f.is("a write of another epoch", f.tryCommit(w).Err, store.ErrFenced)
	end := f.tick()
	f.is("a message after 99 tokens", f.tryPost(under(q, message("b"))).Err, nil)

	r.commit(r.spending("ann", 1))
	f.freedBy(under(q, message("c")), store.LimitTokens, start, end)
	start = f.tick()
	r.commit(r.spending("ann", 100))
	f.freedBy(under(q, message("c")), store.LimitTokens, start, f.tick())
	f.absent("c")
}

func quotaRunning(f *fixture) {
	q := store.Quota{Account: caller("ann"), Window: time.Hour, Running: 2}
	refused := func(id string) {
		f.Helper()
		equal(f, "RetryAfter", f.overQuota(f.tryPost(under(q, message(id))).Err, store.LimitRunningAgents), 0)
	}
	a := &run{f, f.post(claiming(under(q, message("a")), f.self())).Head}
	a.commit(a.step())
	f.post(under(q, message("b")))
	refused("c")
	f.is("a message to a root that counts already", f.tryPost(under(q, message("b"))).Err, nil)
	f.post(message("b"))
	refused("c")

	for _, status := range []store.Status{store.Waiting, store.Failed, store.Idle} {
		a.commit(a.release(status, never))
		c := f.post(under(q, message("c"))).Head
		refused("a")
		f.ok(f.store.Delete(f.ctx, store.Delete{UID: c.UID}))
		a = f.claim(a.UID, f.self())
		refused("c")
	}

	f.post(under(store.Quota{Account: caller("bob"), Window: time.Hour}, message("b")))
	f.is("a message once b is another caller's", f.tryPost(under(q, message("c"))).Err, nil)
	refused("b")
}

func quotaWindow(f *fixture) {
	q := store.Quota{Account: caller("ann"), Window: 20 * time.Millisecond, Turns: 1, Tokens: 1}
	r := &run{f, f.post(claiming(under(q, message("a")), f.self())).Head}
	r.commit(r.spending("ann", 5))
	end := f.tick().Add(q.Window)
	f.await("the window to pass", func() bool { return f.now().After(end) })
	f.is("a message after the window", f.tryPost(under(q, message("a"))).Err, nil)
}

func quotaTwoWindows(f *fixture) {
	long := store.Quota{Account: caller("ann"), Window: time.Hour, Turns: 2}
	short := store.Quota{Account: caller("ann"), Window: time.Millisecond, Turns: 1}
	f.post(under(long, message("a")))
	end := f.tick().Add(short.Window)
	f.await("the short window to pass", func() bool { return f.now().After(end) })
	f.is("a message after the short window", f.tryPost(under(short, message("a"))).Err, nil)
	f.overQuota(f.tryPost(under(long, message("a"))).Err, store.LimitTurns)
}

func quotaWithinABatch(f *fixture) {
	for limit, q := range quotasOf(2) {
		var posts []store.Post
		for _, id := range []string{"a", "b", "c", "d"} {
			posts = append(posts, under(q, message(q.Caller+id)))
		}
		equal(f, "messages accepted under the limit "+string(limit), f.accepted(f.postAll(posts...), limit), 2)
	}
}

// quotasOf returns a quota of n for each limit that posts alone can reach. Each has a caller of its own.
func quotasOf(n int64) map[store.QuotaLimit]store.Quota {
	return map[store.QuotaLimit]store.Quota{
		store.LimitTurns:         {Account: caller("ann"), Window: time.Hour, Turns: n},
		store.LimitRunningAgents: {Account: caller("bob"), Window: time.Hour, Running: n},
	}
}

// accepted counts the posts that were taken, and checks that the rest reached limit.
func (f *fixture) accepted(answers []store.Posted, limit store.QuotaLimit) (n int) {
	f.Helper()
	for _, posted := range answers {
		if posted.Err == nil {
			n++
		} else {
			f.overQuota(posted.Err, limit)
		}
	}
	return n
}
