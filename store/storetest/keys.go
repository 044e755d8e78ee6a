package storetest

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var keyChecks = []check{
	{"Refusals", keyRefusals},
	{"Record", keyRecord},
	{"AfterReaping", keysAfterReaping},
	{"Aliases", keyAliases},
	{"LongNotice", encryptedNotice},
}

func withKeys(writes string, reads ...string) store.Process {
	keys := store.ProcessKeys{Writes: writes, Reads: reads}
	return store.Process{ID: newID(), Host: "host", PID: 7, Lease: time.Hour, Keys: keys}
}

func (f *fixture) keyError(err error) *store.KeyError {
	f.Helper()
	refusal, isRefusal := errors.AsType[*store.KeyError](err)
	if !isRefusal {
		f.Fatalf("got error %v, want a KeyError", err)
	}
	return refusal
}

func (f *fixture) refusedToJoin(p store.Process) *store.KeyError {
	f.Helper()
	session, err := f.store.Join(f.ctx, p)
	if err == nil {
		f.ok(session.Close(f.ctx))
	}
	return f.keyError(err)
}

func (f *fixture) keys() []store.KeyUse {
	f.Helper()
	keys, err := f.store.Keys(f.ctx)
	f.ok(err)
	slices.SortFunc(keys, func(a, b store.KeyUse) int { return cmp.Compare(a.ID, b.ID) })
	return keys
}

func keyRefusals(f *fixture) {
	plain := f.joinAs(withKeys(""))
	refusal := f.refusedToJoin(withKeys("a", "a"))
	equal(f, "who lacks the key", []any{refusal.Key, refusal.Peer.Host, refusal.Peer.PID}, []any{"a", "host", 7})
	equal(f, "the record after a refusal", f.keys(), nil)

	reader := f.joinAs(withKeys("", "b", "a"))
	f.leave(plain)
	f.joinAs(withKeys("a", "a"))
	equal(f, "the processes", len(f.renew(reader).Processes), 2)
	equal(f, "a process with no key", f.refusedToJoin(withKeys("")), &store.KeyError{Key: "a"})
	equal(f, "one with another", f.refusedToJoin(withKeys("", "b")), &store.KeyError{Key: "a"})
	equal(f, "one that is too early", f.refusedToJoin(withKeys("b", "b", "a")).Key, "b")
}

func keyRecord(f *fixture) {
	old := f.joinAs(withKeys("a", "a", "b"))
	next := f.joinAs(withKeys("b", "b", "a"))
	f.ok(f.store.ForgetKey(f.ctx, store.KeyUse{ID: "a"}))
	equal(f, "the keys that are in use", f.keys(), []store.KeyUse{{ID: "a"}, {ID: "b"}})

	before := f.renew(next).Now
	f.leave(old)
	after := f.renew(next).Now
	retired := f.keys()[0]
	f.between("the end of a key's use", retired.Until, before, after)
	f.renew(next)
	equal(f, "the keys", f.keys(), []store.KeyUse{retired, {ID: "b"}})

	old = f.joinAs(withKeys("a", "a", "b"))
	f.ok(f.store.ForgetKey(f.ctx, retired))
	equal(f, "a key that is in use again", f.keys(), []store.KeyUse{{ID: "a"}, {ID: "b"}})
	f.leave(old)
	f.renew(next)
	f.ok(f.store.ForgetKey(f.ctx, f.keys()[0]))
	equal(f, "the keys after one is forgotten", f.keys(), []store.KeyUse{{ID: "b"}})
}

func keysAfterReaping(f *fixture) {
	brief := withKeys("")
	brief.Lease = time.Millisecond
	frozen := f.joinAs(brief)
	peer := f.joinAs(withKeys("", "a"))
	f.await("the process to be reaped", func() bool {
		dead, err := peer.Reap(f.ctx)
		f.ok(err)
		return len(dead) > 0
	})
	f.joinAs(withKeys("a", "a"))
	_, err := frozen.Renew(f.ctx, nil)
	equal(f, "the refusal", f.keyError(err), &store.KeyError{Key: "a"})
	equal(f, "the processes", len(f.renew(peer).Processes), 2)
}

func keyAliases(f *fixture) {
	for _, digest := range []uuid.UUID{uuid.New(), uuid.Nil} {
		first := message("a")
		first.Digest = digest
		n := f.post(first).N
		unseen := store.Receipt{Key: uuid.New(), Digest: uuid.New()}
		resend := message("a")
		resend.Aliases = []store.Receipt{unseen, {Key: first.Key, Digest: digest}}
		answer := f.post(resend)
		equal(f, "the answer to a resend", []any{answer.Duplicate, answer.N}, []any{true, n})

		resend.Aliases[1].Digest = uuid.New()
		f.is("an alias with another digest", f.tryPost(resend).Err, store.ErrKeyReused)
		resend.Aliases = resend.Aliases[:1]
		equal(f, "the number with aliases that are new", f.post(resend).N, n+1)
		other := message("a")
		other.Key = unseen.Key
		equal(f, "the number under a key that was only an alias", f.post(other).N, n+2)
	}
}

func encryptedNotice(f *fixture) {
	from, to := f.join(), f.join()
	if to.Notices() == nil {
		f.Skip("the store carries no notices")
	}
	sent := store.Notice{Kind: "text", ID: "a", Data: "~" + strings.Repeat("A+/", 2*store.MaxNoticeData/3)}
	f.ok(from.Publish(f.ctx, []store.Notice{sent}))
	f.await("the notice", func() bool {
		select {
		case got := <-to.Notices():
			return got == sent
		default:
			return false
		}
	})
}
